"""Records in, predictions out: what `Extractor`, the pipeline, every command and validation run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from hf_relx.data.errors import InputError
from hf_relx.data.normalize import is_one_input, normalize_records
from hf_relx.data.record import Record, without_mentions
from hf_relx.data.schema import Calibration, Screening
from hf_relx.extraction.backend import Backend, in_chunks
from hf_relx.extraction.decision import Proposals, accept, direction_of_decision, propose, with_relations
from hf_relx.extraction.mentions import MentionFinder
from hf_relx.extraction.pairs import PairScorer, ScoredPairs
from hf_relx.extraction.taggers import Tagger
from hf_relx.features.batch import Batch
from hf_relx.features.featurizer import Featurizer
from hf_relx.text.candidates import Candidates
from hf_relx.text.entities import with_facts
from hf_relx.text.layout import sentences_of
from hf_relx.text.reading import Reading


class SentenceScreen(Protocol):
    screening: Screening | None

    def mark_unread(self, records: Sequence[Record], reach: int) -> None: ...


class HeadPredictor:
    """One head of a model, with a way to find mentions and a rule for which relations to keep."""

    def __init__(
        self,
        featurizer: Featurizer,
        backend: Backend,
        *,
        schema: str | None = None,
        tagger: Tagger | None = None,
        screen: SentenceScreen | None = None,
        threshold: float | None = None,
        min_precision: float | None = None,
    ) -> None:
        """Without a `tagger`, the model's mention head finds the mentions of records that have none."""
        for name, value in (("threshold", threshold), ("min_precision", min_precision)):
            if value is not None and not (isinstance(value, int | float) and 0 <= value <= 1):
                raise InputError(f"{name} must be from 0 to 1, not {value!r}")
        if threshold is not None and min_precision is not None:
            raise InputError("min_precision chooses a threshold, so give only one of the two")
        self.featurizer, self.backend, self.settings = featurizer, backend, featurizer.settings
        self.index = self.settings.head_index(schema)
        self.head = self.settings.heads[self.index]
        self.tagger, self.screen, self.threshold, self.min_precision = tagger, screen, threshold, min_precision
        self.finder = MentionFinder(featurizer, backend, self.index) if self.head.schema.mentions else None
        self._score = PairScorer(featurizer, backend, self.index)

    @property
    def reads_raw_text(self) -> bool:
        return bool(self.tagger or self.finder) and not self.head.provenance.needs_pairs

    def predict(self, inputs: object) -> Record | list[Record] | Iterator[Record]:
        """Predictions for what a caller passes: one input gives one, a collection a list, and a stream a stream."""
        if is_one_input(inputs):
            return next(self._stream([inputs]))
        predictions = self._stream(inputs)  # type: ignore[arg-type]
        is_collection = hasattr(inputs, "__len__") and hasattr(inputs, "__iter__")
        return list(predictions) if is_collection else predictions

    def __call__(self, records: Sequence[Record]) -> list[Record]:
        """Predictions for a chunk of normalised records. Those without `entities` get them from the model."""
        predictions = list(records)
        for raw_text in (False, True):
            chosen = [index for index, record in enumerate(records) if ("entities" not in record) == raw_text]
            if not chosen:
                continue
            calibration = self.calibration(raw_text=raw_text)
            completed = [records[index].copy() for index in chosen]
            for record in completed if raw_text else ():
                record.pop("unread_sentences", None)
            if self.screen and raw_text:
                self.screen.mark_unread(completed, self.head.max_sentence_gap)
            accepted = Proposals.joined(accept(some, calibration) for some in self.proposals(completed, calibration))
            for index, prediction in zip(chosen, with_relations(completed, accepted, self.head.schema), strict=True):
                predictions[index] = with_facts(prediction, self.settings.language)
        return predictions

    def calibration(self, *, raw_text: bool) -> Calibration:
        """The calibration for given mentions or for found ones, under this predictor's threshold."""
        calibration = self.head.calibration
        if raw_text and (self.tagger is None or self.tagger.is_saved_with_model):
            calibration = self.head.raw_text_calibration or calibration
        if self.min_precision is not None:
            inputs = "on raw text" if calibration is self.head.raw_text_calibration else "with given mentions"
            return replace(calibration, threshold=calibration.point_reaching(self.min_precision, inputs).threshold)
        if self.threshold is not None:
            return replace(calibration, margin=None, threshold=self.threshold)
        return calibration

    def proposals(self, records: list[Record], calibration: Calibration) -> Iterator[Proposals]:
        """Fill in the records' sentences and mentions, and yield the relations to consider, a batch at a time.

        Either all of the records have `entities` or none has.
        """
        self._refuse_unlisted_pairs(records)
        raw_text = bool(records) and "entities" not in records[0]
        joint_finder = self.finder if raw_text and self.settings.joint_encoder and not self.tagger else None
        for scored in self._in_one_pass(records, joint_finder) if joint_finder else self._in_turn(records, raw_text):
            # A relation is right only if both of its mentions are.
            certainty = _scores_of_both_mentions(records, scored.origins) if raw_text else None
            yield propose(scored, self.head.schema, calibration, certainty)

    def explain(self, record: Record, head: int, tail: int) -> list[tuple[int, int, float]]:
        """Character spans, each with its push toward the decision on one pair; empty if the family cannot say.

        A relation is measured against no relation, and no relation against the likeliest relation.
        """
        judged = record.copy()
        judged["pairs"] = [[head, tail]]
        for example in self.featurizer.analyser.examples([judged], self.index):
            rows = list(self.featurizer.pair_rows(example, self.index))
            related = any({relation["head"], relation["tail"]} == {head, tail} for relation in record["relations"])
            direction = direction_of_decision(self._score.score_batch(rows).logits[0], related=related)
            inputs = self.featurizer.passage_inputs(Batch(rows)) | self.featurizer.pair_inputs(Batch(rows))
            if (weights := self.backend.explain(inputs, direction)) is not None:
                weighted = zip(example.passage.offsets, weights.tolist(), strict=True)
                reading = Reading(record)
                return [(*reading.written(span), weight) for span, weight in weighted if weight]
        return []

    def _stream(self, inputs: Iterable[object]) -> Iterator[Record]:
        records = normalize_records(inputs, needs_entities=False)
        if self.tagger and self.tagger.was_asked_for:
            # An empty list says that a record has no mentions, unless the caller has asked for a tagger.
            records = (record if record.get("entities") else without_mentions(record) for record in records)
        for chunk in in_chunks(records):
            yield from self(chunk)

    def _in_turn(self, records: list[Record], raw_text: bool) -> Iterator[ScoredPairs]:
        """Find any mentions that are wanted, and then score the pairs."""
        for record in records:
            record["sentences"] = sentences_of(record, self.settings.language)
        if raw_text:
            if not (find := self.tagger or self.finder):
                raise InputError(
                    f"record {records[0]['id']!r} has no 'entities', and this model cannot find mentions: it was "
                    "trained without --find_mentions and has no tagger. Give the mentions, or pass tagger= (--tagger "
                    "on the command line), such as dslim/bert-base-NER or en_core_web_sm"
                )
            for record, entities in zip(records, find(records), strict=True):
                record["entities"] = entities
        typed = list(map(self.with_types, records))
        return self._score(self.featurizer.analyser.examples(typed, self.index, were_found=raw_text))

    def _in_one_pass(self, records: list[Record], finder: MentionFinder) -> Iterator[ScoredPairs]:
        """Score each section's pairs while the states that found its mentions are at hand."""
        analyser = self.featurizer.analyser
        layouts = [finder.layout(record, number) for number, record in enumerate(records)]
        candidates = [Candidates(layout, were_found=True) for layout in layouts]
        for record, layout in zip(records, layouts, strict=True):
            record["sentences"], record["entities"] = layout.sentences, []
        for section in finder.sections(layouts):
            for number, mentions in section.mentions.items():
                records[number]["entities"] += mentions
                candidates[number].add_mentions(mentions)
            examples = (e for number, blocks in section.blocks.items() for e in candidates[number].examples(blocks))
            yield from self._score(analyser.completed(examples), section.encoded)
        for each in candidates:
            analyser.notices.of_candidates(each)

    def with_types(self, record: Record) -> Record:
        """A model that only saw typed mentions is lost without types, so it supplies them itself or refuses.

        A missing type is filled in for the caller too. One that the model does not know is replaced only for scoring.
        """
        if self.head.provenance.saw_untyped:
            return record
        analyser, entities = self.featurizer.analyser, record["entities"]
        own_types = analyser.entity_types[self.index]
        lacking = [i for i, entity in enumerate(entities) if not analyser.known_type(entity.get("type"), self.index)]
        if not lacking or len(entities) < 2:
            return record
        if self.finder is None:
            if untyped := [index for index in lacking if not entities[index].get("type")]:
                raise InputError(
                    f"record {record['id']!r}: entities[{untyped[0]}] has no 'type'. This model learnt from typed "
                    f"mentions and cannot tell types itself, so give one of {', '.join(own_types)}"
                )
            return record
        record["entities"], for_scoring = list(entities), record.copy()
        for_scoring["entities"] = list(entities)
        for index, kind in zip(lacking, self.finder.types_of(record, [entities[i] for i in lacking]), strict=True):
            typed = for_scoring["entities"][index] = entities[index].copy()
            typed["type"] = kind
            if given := entities[index].get("type"):
                analyser.notices.of_unknown_type(given, own_types, "the type that fits best")
            elif kind:
                record["entities"][index] = typed
        return for_scoring

    def _refuse_unlisted_pairs(self, records: Sequence[Record]) -> None:
        for record in records if self.head.provenance.needs_pairs else ():
            if "pairs" not in record:
                raise InputError(
                    f"record {record['id']!r} has no 'pairs'. The schema {self.head.schema.name!r} was trained on too "
                    "few unrelated pairs and would relate any two mentions, so it labels only the pairs that you list"
                )


def _scores_of_both_mentions(records: Sequence[Record], origins: np.ndarray) -> np.ndarray:
    """A mention that has no score counts as certain."""
    sides = ((records[record]["entities"], earlier, later) for record, earlier, later in origins.tolist())
    return np.array([own[earlier].get("score", 1.0) * own[later].get("score", 1.0) for own, earlier, later in sides])

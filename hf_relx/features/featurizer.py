"""From examples to rows, and from rows to a model's inputs as NumPy arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hf_relx.data.record import Record
from hf_relx.data.schema import IGNORED, NO_RELATION
from hf_relx.features.analysis import Analyser
from hf_relx.features.batch import Batch, Column, Row, starts_of
from hf_relx.features.encoding import Arrays, Encoding
from hf_relx.features.families import ENCODINGS
from hf_relx.features.pieces import WordPieces
from hf_relx.features.settings import ModelSettings
from hf_relx.features.spans import SpanEncoding
from hf_relx.text.candidates import Candidates
from hf_relx.text.passage import Example, Mention, Passage, Range, Targets
from hf_relx.text.windows import Budget
from hf_relx.text.wordnet import LEXICON_FILE

MAX_ROW_PAIRS = 512
# Pairs times words: what bounds the memory of a family that reads a passage once for each pair.
MAX_ROW_POSITIONS = 32_768
# The same bound for a model that finds mentions, which learns best from a passage's pairs all at once.
_MAX_SHARED_ROW_POSITIONS = 1_000_000


@dataclass
class ModelInputs:
    """A batch for a model, with its gold labels. A part is empty if no row has anything for it."""

    # For the model's own encoder and its pair heads, and for its mention head if that shares the pass.
    main: Arrays = field(default_factory=dict)
    # For a separate mention finder.
    finder: Arrays = field(default_factory=dict)
    labels: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def arguments(self) -> dict[str, object]:
        """Under the names that a model's `forward` takes."""
        arguments: dict[str, object] = {"inputs": self.main, "labels": self.labels}
        if self.finder:
            arguments["finder_inputs"] = self.finder
        return arguments


def asset_names(settings: ModelSettings) -> list[str]:
    """The files that a featurizer for these settings needs."""
    names = [ENCODINGS[member.family].tokenizer_file for member in settings.encoders]
    if settings.entity_tags == "wordnet":
        names.append(LEXICON_FILE)
    return list(dict.fromkeys(filter(None, names)))


def row_weight(row: Row) -> int:
    """What a row counts for in a loss and in a step's size: its words if it teaches mentions, else its pairs."""
    return int(row["length"][0]) if "owned" in row else len(row["labels"])


class Featurizer:
    def __init__(self, settings: ModelSettings, assets: Mapping[str, str]) -> None:
        """`assets` holds the text of each file in `asset_names(settings)`."""
        self.settings, self.assets = settings, dict(assets)
        self.tokenizers = {name: WordPieces(text) for name, text in assets.items() if name != LEXICON_FILE}
        # Two members with one encoding, such as fcm and lrfcm, read the same inputs.
        members = {ENCODINGS[member.family]: member for member in settings.members}
        self.encodings: list[Encoding] = [
            encoding(member, settings, self.tokenizers) for encoding, member in members.items()
        ]
        needs: set[str] = {need for encoding in self.encodings for need in encoding.needs}
        if settings.entity_tags == "spacy":
            needs.add("entities")
        budget = next((encoding.budget for encoding in self.encodings if encoding.budget), None) or Budget()
        self.analyser = Analyser(settings, budget, needs, assets.get(LEXICON_FILE, "{}"))
        self._type_ids = {None: 0} | {name: index for index, name in enumerate(settings.entity_types, start=1)}

    @cached_property
    def mention_encoding(self) -> SpanEncoding:
        """The encoding of the encoder that finds mentions."""
        finder = self.settings.finder
        encoding = ENCODINGS[finder.family](finder, self.settings, self.tokenizers) if finder else self.encodings[0]
        assert isinstance(encoding, SpanEncoding)
        return encoding

    def pair_rows(
        self, example: Example, head: int, max_pairs: int = MAX_ROW_PAIRS, encoded: Row | None = None
    ) -> Iterator[dict[str, Column]]:
        """Encode an example, in even parts if it has many pairs. `encoded` is its passage's row, if there is one."""
        passage, targets = example
        targets = targets._replace(mentions=[self._with_known_type(mention, head) for mention in targets.mentions])
        shared = {
            **(encoded or self._passage_row(passage, head, self.encodings)),
            "entities": [mention.entity for mention in targets.mentions],
            "mentions": [n for m in targets.mentions for n in (m.core_start, m.end, m.head, self._type_ids[m.type])],
        }
        count = len(targets.pairs)
        max_positions = _MAX_SHARED_ROW_POSITIONS if self.settings.shares_pass else MAX_ROW_POSITIONS
        parts = max(-(-count // min(max_pairs, max_positions // len(passage.words))), 1)
        for part in range(parts):
            some = targets._replace(pairs=targets.pairs[count * part // parts : count * (part + 1) // parts])
            row = {**shared, "pairs": [side for pair in some.pairs for side in pair], **self._labels(some, head)}
            for encoding in self.encodings:
                row |= encoding.encode_pairs(passage, some)
            yield row

    def mention_row(self, passage: Passage, head: int, owned: Range) -> dict[str, Column]:
        """A row for finding the mentions that start in the `owned` words of a passage."""
        return {**self._passage_row(passage, head, [self.mention_encoding]), "owned": owned}

    def mention_training_rows(self, records: Sequence[Record], head: int, max_pairs: int) -> Iterator[Row]:
        """Rows that teach mentions. Where the pass is shared, the same rows teach the pairs."""
        for number, record in enumerate(records):
            candidates = Candidates(self.analyser.mention_layout(record, head, number))
            yield from self._training_rows_of(candidates, head, max_pairs)
            self.analyser.notices.of_candidates(candidates)

    def collate(self, rows: Sequence[Row]) -> ModelInputs:
        inputs = ModelInputs()
        if pair_rows := [row for row in rows if "pairs" in row]:
            batch = Batch(pair_rows)
            inputs.main = self.passage_inputs(batch) | self.pair_inputs(batch) | self._loss_inputs(batch)
            inputs.labels = batch.values("labels")
        if finder_rows := [row for row in rows if "pairs" not in row]:
            batch = Batch(finder_rows)
            inputs.finder = self.mention_encoding.collate_passages(batch) | self._loss_inputs(batch)
        return inputs

    def passage_inputs(self, batch: Batch) -> Arrays:
        return {name: value for encoding in self.encodings for name, value in encoding.collate_passages(batch).items()}

    def pair_inputs(self, batch: Batch) -> Arrays:
        schemas = batch.values("schema")
        inputs: Arrays = {"schema": schemas[batch.passage_of_pair], "schemas_present": sorted(set(schemas.tolist()))}
        for encoding in self.encodings:
            inputs |= encoding.collate_pairs(batch)
        return inputs

    def _loss_inputs(self, batch: Batch) -> Arrays:
        totals = [0] * len(self.settings.heads)
        for row in batch.rows:
            totals[row["schema"][0]] += row_weight(row)
        inputs: Arrays = {"loss_totals": totals}
        if "pairs" in batch.rows[0]:
            further = batch.values("further_labels").reshape(-1, 2)  # a pair and one more label of its
            further[:, 0] += starts_of(batch.sizes("labels"))[batch.rows_of("further_labels", 2)]
            inputs |= {"further_labels": further, "pair_counts": batch.sizes("labels").tolist()}
        if "owned" in batch.rows[0]:
            encoding = self.mention_encoding
            spans = encoding.candidate_spans(batch)
            inputs["span_labels"] = labels = encoding.span_labels(batch, spans)
            inputs |= encoding.collate_spans(batch, spans) | encoding.edge_targets(batch, spans, labels)
        return inputs

    def _training_rows_of(self, candidates: Candidates, head: int, max_pairs: int) -> Iterator[Row]:
        layout, shares_pass = candidates.layout, self.settings.shares_pass
        # Where only some pairs were judged, the other mentions are not marked, and must not be learnt as absent.
        marks_every_mention = self.settings.heads[head].schema.mentions and "pairs" not in layout.record
        untaught: dict[tuple[int, int], dict[str, Column]] = {}
        for block in layout.blocks if marks_every_mention else ():
            for window, (first, after) in layout.reading_windows(block):
                passage = layout.passage(window)
                row = self.mention_row(passage, head, (first - window[0], after - window[0]))
                row["gold_mentions"] = self._gold_mentions(candidates, window, head)
                if not shares_pass:
                    yield row
                elif untaught.setdefault(passage.span, row) is not row:
                    yield self._without_pairs(row)
        if not shares_pass:
            return
        no_mentions: dict[str, Column] = {"owned": (0, 0), "gold_mentions": ()}
        for example in self.analyser.completed(candidates.examples()):
            taught = untaught.pop(example.passage.span, None)
            first_part, *other_parts = self.pair_rows(example, head, max_pairs, taught)
            yield no_mentions | first_part
            yield from (part | no_mentions for part in other_parts)
        yield from map(self._without_pairs, untaught.values())

    def _gold_mentions(self, candidates: Candidates, window: Range, head: int) -> list[int]:
        """The start, end and label of each mention in a window."""
        schema = self.settings.heads[head].schema.mentions
        assert schema is not None
        columns: list[int] = []
        for mention in candidates.mentions_in(*window):
            if (kind := mention.type or "") in schema.types:
                # A mention is found whole, though pairs go by its head span.
                start, end = candidates.extents[mention.entity]
                columns += (start - window[0], end - window[0], schema.types.index(kind) + 1)
        return columns

    def _passage_row(self, passage: Passage, head: int, encodings: Sequence[Encoding]) -> dict[str, Column]:
        row: dict[str, Column] = {
            "record": (passage.record,),
            "schema": (head,),
            "length": (len(passage.words),),
            "sentence_starts": passage.sentence_starts,
        }
        for encoding in encodings:
            row |= encoding.encode_passage(passage)
        return row

    def _without_pairs(self, row: Row) -> Row:
        return {**row, **dict.fromkeys(("entities", "mentions", "pairs", "labels", "further_labels"), ())}

    def _labels(self, targets: Targets, head: int) -> dict[str, Column]:
        """Each pair's first gold label, and any further ones."""
        schema = self.settings.heads[head].schema
        labels = [NO_RELATION] * len(targets.pairs)
        further: list[int] = []
        for position, pair in enumerate(targets.pairs if targets.labels else ()):
            if gold := targets.labels.get(pair):
                known = [index for index in map(schema.index_of, gold) if index != IGNORED]
                labels[position] = known[0] if known else IGNORED
                further += (number for index in known[1:] for number in (position, index))
        return {"labels": labels, "further_labels": further}

    def _with_known_type(self, mention: Mention, head: int) -> Mention:
        if mention.type is None or (known := self.analyser.known_type(mention.type, head)) == mention.type:
            return mention
        if known is None:
            self.analyser.notices.of_unknown_type(mention.type, self.analyser.entity_types[head])
        return mention._replace(type=known)

    def __reduce__(self) -> tuple[type, tuple[ModelSettings, dict[str, str]]]:
        return type(self), (self.settings, self.assets)

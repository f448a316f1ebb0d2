"""From examples to rows, and from rows to a model's inputs as NumPy arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

import numpy as np

from hf_relx.data.record import Record, Span
from hf_relx.data.schema import IGNORED, NO_RELATION, Label
from hf_relx.features.analysis import Analyser
from hf_relx.features.batch import TYPE, Batch, Column, PairQuestion, Row, SpanQuestion, joined, starts_of
from hf_relx.features.cnn import CnnEncoding
from hf_relx.features.encoding import Arrays, Encoding
from hf_relx.features.fcm import FcmEncoding
from hf_relx.features.gru import GruEncoding
from hf_relx.features.loglinear import LoglinearEncoding
from hf_relx.features.pieces import WordPieces
from hf_relx.features.settings import ModelSettings
from hf_relx.features.spans import SpanEncoding, rivalries
from hf_relx.features.transformer import TransformerEncoding
from hf_relx.text.candidates import PAIRS_IN_A_BAG, Candidates
from hf_relx.text.layout import Budget
from hf_relx.text.passage import Example, Mention, Pair, Passage, Targets
from hf_relx.text.wordnet import LEXICON_FILE

# A saved model gets this table with its own families alone.
ENCODINGS: dict[str, type[Encoding]] = {
    "lrfcm": FcmEncoding,
    "fcm": FcmEncoding,
    "loglinear": LoglinearEncoding,
    "gru": GruEncoding,
    "cnn": CnnEncoding,
    "transformer": TransformerEncoding,
}


MAX_ROW_PAIRS = 512
# Pairs times words: what bounds the memory of a family that reads a passage once for each pair.
MAX_ROW_POSITIONS = 32_768
# The same bound for a joint encoder, which learns best from a passage's pairs all at once.
_MAX_JOINT_ROW_POSITIONS = 1_000_000
_MAX_DOCUMENT_PAIRS = 2048


@dataclass
class ModelInputs:
    """A batch for a model, with its gold labels. A part is empty if no row has anything for it."""

    # For the model's own encoder and its pair heads, and for its mention head if the encoder is joint.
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
        self._type_ids = {None: 0} | dict(zip(settings.entity_types, settings.type_rows(), strict=True))

    @cached_property
    def mention_encoding(self) -> SpanEncoding:
        """The encoding of the encoder that finds mentions."""
        finder = self.settings.finder
        encoding = ENCODINGS[finder.family](finder, self.settings, self.tokenizers) if finder else self.encodings[0]
        assert isinstance(encoding, SpanEncoding)
        return encoding

    @cached_property
    def plausible_labels(self) -> list[np.ndarray]:
        """For each head, [earlier mention's type, later one's, labels]. A mention with no type fits any relation."""
        tables = []
        for head in self.settings.heads:
            table = np.zeros((len(self._type_ids), len(self._type_ids), len(head.schema.labels)), dtype=bool)
            for name in head.schema.types:
                sides = head.schema.argument_types.get(name, (self._type_ids, self._type_ids))
                rows = ([0, *(self._type_ids.get(kind, 0) for kind in side)] for side in sides)
                heads, tails = (np.isin(range(len(table)), each) for each in rows)
                table[:, :, head.schema.index_of(Label(name, backwards=False))] |= np.outer(heads, tails)
                table[:, :, head.schema.index_of(Label(name, backwards=True))] |= np.outer(tails, heads)
            tables.append(table)
        return tables

    @cached_property
    def _relatable(self) -> np.ndarray:
        """[heads, earlier mention's type, later one's]"""
        return np.array([table.any(2) for table in self.plausible_labels])

    @cached_property
    def _relatable_types(self) -> list[list[list[bool]]]:
        return self._relatable.tolist()

    def pair_rows(
        self,
        example: Example,
        head_index: int,
        max_pairs: int = MAX_ROW_PAIRS,
        encoded: Row | None = None,
        relatable_only: bool = False,
    ) -> Iterator[Row]:
        """Encode an example, in even parts if it has many pairs. `encoded` is its passage's row, if there is one.

        `relatable_only` leaves out the pairs whose types allow no relation.
        """
        passage, (mentions, pairs, labels, are_listed) = example
        mentions = [self._with_known_type(mention, head_index) for mention in mentions]
        if relatable_only:
            allowed, types = self._relatable_types[head_index], [self._type_ids[mention.type] for mention in mentions]
            if not (pairs := [(first, second) for first, second in pairs if allowed[types[first]][types[second]]]):
                return
        row = encoded or self._passage_row(passage, head_index, self.encodings)
        entities = [mention.entity for mention in mentions]
        described = [n for m in mentions for n in (m.core_start, m.end, m.head_word, self._type_ids[m.type], m.group)]
        count = len(pairs)
        max_positions = _MAX_JOINT_ROW_POSITIONS if self.settings.joint_encoder else MAX_ROW_POSITIONS
        if self.settings.heads[head_index].relates_entities:
            # A document has hundreds of pairs, and each part of it would be encoded again.
            max_pairs, max_positions = _MAX_DOCUMENT_PAIRS, _MAX_JOINT_ROW_POSITIONS
        parts = max(-(-count // min(max_pairs, max_positions // row.length)), 1)
        for part in range(parts):
            some = Targets(mentions, pairs[count * part // parts : count * (part + 1) // parts], labels)
            sides = [side for pair in some.pairs for side in pair]
            columns = dict(row.columns)
            for encoding in self.encodings:
                columns |= encoding.encode_pairs(passage, some)
            asked = PairQuestion(entities, described, sides, *self._labels(some, head_index))
            # Past a row's worth of pairs, a part has enough rivals of its own, and more would take much memory.
            if self.settings.weighs_rivals and (are_listed or (parts > 1 and count <= MAX_ROW_PAIRS)):
                asked = asked._replace(rivals=_rivals_of(some.pairs, example.targets))
            yield row._replace(columns=columns, pairs=asked)

    def span_row(self, passage: Passage, head_index: int, asked: SpanQuestion) -> Row:
        return self._passage_row(passage, head_index, [self.mention_encoding], asked)

    def span_training_rows(self, records: Sequence[Record], head_index: int, max_pairs: int) -> Iterator[Row]:
        """Rows that teach mentions. For a joint encoder the same rows teach the pairs."""
        for number, record in enumerate(records):
            candidates = Candidates(self.analyser.mention_layout(record, head_index, number))
            rows = self._gold_span_rows(candidates, head_index)
            if self.settings.joint_encoder:
                yield from self._with_pairs(rows, candidates, head_index, max_pairs)
            else:
                yield from (row for _, row in rows)
            self.analyser.notices.of_candidates(candidates)

    def collate(self, rows: Sequence[Row]) -> ModelInputs:
        inputs = ModelInputs()
        if pair_rows := [row for row in rows if row.pairs]:
            batch = Batch(pair_rows)
            inputs.main = self.passage_inputs(batch) | self.pair_inputs(batch) | self._loss_inputs(batch)
            inputs.labels = joined([asked.labels for asked in batch.pair_questions])
        if finder_rows := [row for row in rows if not row.pairs]:
            batch = Batch(finder_rows)
            inputs.finder = self.mention_encoding.collate_passages(batch) | self._loss_inputs(batch)
        return inputs

    def passage_inputs(self, batch: Batch) -> Arrays:
        return {name: value for encoding in self.encodings for name, value in encoding.collate_passages(batch).items()}

    def pair_inputs(self, batch: Batch) -> Arrays:
        schemas = batch.head_indexes
        inputs: Arrays = {"schema": schemas[batch.passage_of_pair], "schemas_present": sorted(set(schemas.tolist()))}
        if any(len(asked.rivals) for asked in batch.pair_questions):
            batch, inputs["asked_pairs"] = batch.with_rivals()
        for encoding in self.encodings:
            inputs |= encoding.collate_pairs(batch)
        if self.settings.weighs_rivals:
            relatable = self._relatable[schemas[batch.passage_of_pair], *batch.pair_mentions[:, :, TYPE].T]
            inputs["pair_rivalries"] = rivalries(batch.pairs, relatable)
        return inputs

    def bag_inputs(self, batch: Batch) -> Arrays:
        """[pairs, PAIRS_IN_A_BAG]: each pair's bag, and which pairs in that are the other way round from it."""
        heads = self.settings.heads
        if not any(head.relates_entities for head in heads):
            return {}
        bags, is_reversed = batch.bags(np.array([head.relates_entities for head in heads]))
        sizes = np.bincount(bags)
        places = np.arange(PAIRS_IN_A_BAG)
        # A bag with fewer pairs is filled up with its first.
        in_bag = places < sizes[bags, None]
        members = starts_of(sizes)[bags, None] + places * in_bag
        width = max(len(head.schema.labels) for head in heads)
        reversed_labels = np.array([[*(own := head.schema.reversed_labels), *range(len(own), width)] for head in heads])
        return {
            "bag_members": members,
            "in_bag": in_bag,
            "is_reversed": is_reversed[members] != is_reversed[:, None],
            "reversed_labels": reversed_labels[batch.head_indexes[batch.passage_of_pair]],
        }

    def _loss_inputs(self, batch: Batch) -> Arrays:
        totals = [0] * len(self.settings.heads)
        for row in batch.rows:
            totals[row.head_index] += row.weight
        inputs: Arrays = {"loss_totals": totals}
        if batch.pair_questions:
            columns = [asked.further_labels for asked in batch.pair_questions]
            further = joined(columns).reshape(-1, 2)
            further[:, 0] += np.repeat(starts_of(batch.pair_counts), [len(column) // 2 for column in columns])
            inputs |= {"further_labels": further, "pair_counts": batch.pair_counts.tolist(), **self.bag_inputs(batch)}
        if batch.span_questions:
            encoding = self.mention_encoding
            spans = encoding.candidate_spans(batch)
            inputs["span_labels"] = labels = encoding.span_labels(batch, spans)
            inputs |= encoding.collate_spans(batch, spans) | encoding.edge_targets(batch, spans, labels)
        return inputs

    def _gold_span_rows(self, candidates: Candidates, head_index: int) -> Iterator[tuple[Span, Row]]:
        """Each with its passage's span of characters."""
        layout, schema = candidates.layout, self.settings.heads[head_index].schema.mentions
        # Where only some pairs were judged, the other mentions are not marked, and must not be learnt as absent.
        if schema is None or "pairs" in layout.record:
            return
        for window, (first, after) in layout.fitting_blocks():
            passage, shift = layout.passage(window), window[0]
            gold: list[int] = []
            for mention in candidates.mentions_in(*window):
                if (kind := mention.type or "") in schema.types:
                    # A mention is found whole, though pairs go by its head span.
                    start, end = candidates.extents[mention.entity]
                    gold += (start - shift, end - shift, schema.types.index(kind) + 1)
            yield passage.span, self.span_row(passage, head_index, SpanQuestion((first - shift, after - shift), gold))

    def _with_pairs(
        self, span_rows: Iterable[tuple[Span, Row]], candidates: Candidates, head_index: int, max_pairs: int
    ) -> Iterator[Row]:
        """Rows that ask both questions. A passage that has both is encoded once, and asks of its spans once."""
        unpaired: dict[Span, Row] = {}
        for span, row in span_rows:
            if unpaired.setdefault(span, row) is not row:
                yield row._replace(pairs=PairQuestion())
        for example in self.analyser.completed(candidates.examples()):
            encoded = unpaired.pop(example.passage.span, None)
            for part, row in enumerate(self.pair_rows(example, head_index, max_pairs, encoded)):
                yield row if encoded and not part else row._replace(spans=SpanQuestion())
        yield from (row._replace(pairs=PairQuestion()) for row in unpaired.values())

    def _passage_row(
        self, passage: Passage, head_index: int, encodings: Sequence[Encoding], spans: SpanQuestion | None = None
    ) -> Row:
        columns: dict[str, Column] = {}
        for encoding in encodings:
            columns |= encoding.encode_passage(passage)
        return Row(passage.record, head_index, len(passage.words), passage.sentence_starts, columns, spans=spans)

    def _labels(self, targets: Targets, head_index: int) -> tuple[Column, Column]:
        """Each pair's first gold label, and any further ones."""
        schema = self.settings.heads[head_index].schema
        labels = [NO_RELATION] * len(targets.pairs)
        further: list[int] = []
        for position, pair in enumerate(targets.pairs if targets.labels else ()):
            if gold := targets.labels.get(pair):
                known = [index for index in map(schema.index_of, gold) if index != IGNORED]
                labels[position] = known[0] if known else IGNORED
                further += (number for index in known[1:] for number in (position, index))
        return labels, further

    def _with_known_type(self, mention: Mention, head_index: int) -> Mention:
        if mention.type is None or (known := self.analyser.known_type(mention.type, head_index)) == mention.type:
            return mention
        if known is None:
            self.analyser.notices.of_unknown_type(mention.type, self.analyser.entity_types[head_index])
        return mention._replace(type=known)

    def __reduce__(self) -> tuple[type, tuple[ModelSettings, dict[str, str]]]:
        return type(self), (self.settings, self.assets)


def _rivals_of(asked: list[Pair], targets: Targets) -> Column:
    """The passage's other candidates that share a mention with these, up to two rows' worth."""
    sides, taken, mentions = dict.fromkeys(chain.from_iterable(asked)), set(asked), range(len(targets.mentions))
    if targets.are_listed:
        sharing = ((min(side, other), max(side, other)) for side in sides for other in mentions if other != side)
    else:
        sharing = (pair for pair in targets.pairs if pair[0] in sides or pair[1] in sides)
    rivals = dict.fromkeys(islice((pair for pair in sharing if pair not in taken), 2 * MAX_ROW_PAIRS))
    return list(chain.from_iterable(rivals))

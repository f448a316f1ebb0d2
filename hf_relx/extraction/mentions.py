"""Find mentions with a model's mention head."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from hf_relx.data.record import Entity, Record, Span, span_of
from hf_relx.extraction.backend import Backend, in_groups, pause, scoring_batches
from hf_relx.extraction.decision import likeliest_types
from hf_relx.features.batch import Batch, Row, SpanQuestion
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.spans import CandidateSpans, within_spans
from hf_relx.text.layout import Block, Layout
from hf_relx.text.passage import Passage
from hf_relx.text.sentences import is_abbreviated

# A mention under even odds is kept, since a relation's score counts its mentions' against it.
LOWEST_MENTION_SCORE = 0.3
# A mention that overlaps a likelier one is more often its rival than a second mention.
_LOWEST_OVERLAPPING_SCORE = 0.5
# About one chance in 150.
_LOWEST_EDGE_LOGIT = -5.0
_SECTION_WORDS = 10_000
_EXTENT = attrgetter("start", "end")


class Window(NamedTuple):
    """A block that fits the budget, encoded."""

    block: Block
    passage: Passage
    row: Row


class _Found(NamedTuple):
    score: float
    start: int
    end: int
    type: int


@dataclass
class Section:
    """Consecutive blocks of one record or several, with what one pass of the encoder made of them."""

    blocks: dict[int, list[Block]] = field(default_factory=lambda: defaultdict(list))
    # By record, in reading order.
    mentions: dict[int, list[Entity]] = field(default_factory=dict)
    # The row of each block, with its states, by its record and its span of characters.
    encoded: dict[tuple[int, Span], Row] = field(default_factory=dict)


class MentionFinder:
    def __init__(self, featurizer: Featurizer, backend: Backend, head_index: int) -> None:
        schema = featurizer.settings.heads[head_index].schema.mentions
        assert schema is not None
        self.featurizer, self.backend, self.head_index, self.schema = featurizer, backend, head_index, schema
        self.lowest_score = LOWEST_MENTION_SCORE

    def __call__(self, records: Sequence[Record]) -> list[list[Entity]]:
        """The mentions of records that have none."""
        layouts = [self.layout(record, number) for number, record in enumerate(records)]
        found: list[list[Entity]] = [[] for _ in records]
        for section in self.sections(layouts):
            for number, mentions in section.mentions.items():
                found[number] += mentions
        return found

    def layout(self, record: Record, number: int = 0) -> Layout:
        return self.featurizer.analyser.mention_layout(record, self.head_index, number)

    def sections(self, layouts: Sequence[Layout]) -> Iterator[Section]:
        """Read the records a section at a time, so that a long one takes no more memory than a short one."""
        blocks = ((layout, block) for layout in layouts for block in layout.fitting_blocks())
        by_number = {layout.number: layout for layout in layouts}
        for group in in_groups(blocks, lambda item: item[1].words[1] - item[1].words[0], _SECTION_WORDS):
            section = Section()
            windows: list[Window] = []
            for layout, block in group:
                section.blocks[layout.number].append(block)
                windows.append(self._window(layout, block))
            found = self._find_in(windows, section)
            section.mentions = {number: self._choose(by_number[number], found[number]) for number in section.blocks}
            yield section

    def types_of(self, record: Record, entities: Sequence[Entity]) -> list[str]:
        """The likeliest type of each of some given mentions, judged by the candidate span that is most like it."""
        layout = self.layout(record)
        wanted: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for index, entity in enumerate(entities):
            start, end = layout.words_under(span_of(entity))
            wanted[start].append((index, end - start))
        blocks = [block for block in layout.fitting_blocks() if not wanted.keys().isdisjoint(range(*block.own))]
        types = [""] * len(entities)
        for windows, batch, states in self._encoded(self._window(layout, block) for block in blocks):
            asked = [
                (index, first_word + word - window.block.words[0], length)
                for window, first_word in zip(windows, batch.first_words.tolist(), strict=True)
                for word in range(*window.block.own)
                for index, length in wanted.get(word, ())
            ]
            indexes, words, lengths = np.array(asked).T
            spans = self.featurizer.mention_encoding.candidate_spans(batch)
            firsts, counts = spans.starting_at(words)
            likeliest, _ = self._classify(batch, states, spans.where(firsts + np.minimum(lengths, counts) - 1))
            for index, kind in zip(indexes.tolist(), likeliest.tolist(), strict=True):
                types[index] = self.schema.types[kind]
        return types

    def _window(self, layout: Layout, block: Block) -> Window:
        passage, shift = layout.passage(block.words), block.words[0]
        asked = SpanQuestion((block.own[0] - shift, block.own[1] - shift))
        return Window(block, passage, self.featurizer.span_row(passage, self.head_index, asked))

    def _encoded(self, windows: Iterable[Window]) -> Iterator[tuple[list[Window], Batch, np.ndarray]]:
        """For each batch: its windows, their rows and their states."""
        by_row = {id(window.row): window for window in windows}
        for rows in scoring_batches([window.row for window in by_row.values()], self.backend.batch_words):
            pause()
            batch = Batch(rows)
            states = self.backend.encode(self.featurizer.mention_encoding.collate_passages(batch))
            yield [by_row[id(row)] for row in rows], batch, states

    def _plausible_spans(self, batch: Batch, states: np.ndarray) -> CandidateSpans:
        """Most spans begin or end with a word that no mention could, and need no score."""
        encoding = self.featurizer.mention_encoding
        logits = self.backend.score_edges(states)[encoding.edge_positions(batch), (0, 1)]
        may_start, may_end = (logits > _LOWEST_EDGE_LOGIT).T  # [words] each
        spans = encoding.candidate_spans(batch, may_start)
        return spans.where(may_end[spans.last_words])

    def _classify(self, batch: Batch, states: np.ndarray, spans: CandidateSpans) -> tuple[np.ndarray, np.ndarray]:
        """Each span's likeliest type, and the probability of that."""
        if not len(spans.starts):
            return np.zeros(0, dtype=int), np.zeros(0)
        states, inputs = within_spans(states, self.featurizer.mention_encoding.collate_spans(batch, spans))
        return likeliest_types(self.backend.score_spans(states, inputs, self.head_index))

    def _find_in(self, windows: list[Window], section: Section) -> dict[int, list[_Found]]:
        """The likely spans of each record, in its words. States that pairs can use are left in the section."""
        found: dict[int, list[_Found]] = defaultdict(list)
        for some, batch, states in self._encoded(windows):
            spans = self._plausible_spans(batch, states)
            types, scores = self._classify(batch, states, spans)
            likely = np.flatnonzero(scores >= self.lowest_score)
            rows = np.searchsorted(batch.first_words, spans.starts[likely], side="right") - 1
            starts = spans.starts[likely] - batch.first_words[rows]
            columns = rows, starts, spans.lengths[likely], types[likely], scores[likely]
            for row, start, length, kind, score in zip(*(column.tolist() for column in columns), strict=True):
                start += some[row].block.words[0]
                found[some[row].passage.record].append(_Found(score, start, start + length, kind))
            if self.featurizer.settings.joint_encoder:
                edges = np.cumsum(self.featurizer.mention_encoding.position_counts(batch)).tolist()
                for (_, passage, row), start, end in zip(some, [0, *edges], edges, strict=False):
                    section.encoded[passage.record, passage.span] = row._replace(states=states[start:end])
        return found

    def _choose(self, layout: Layout, found: list[_Found]) -> list[Entity]:
        """Take spans from the likeliest down, passing over those that overlap in a way the training data never did."""
        found = [self._without_full_stop(layout, span) if layout.words[span.end - 1] == "." else span for span in found]
        covering: dict[int, list[_Found]] = defaultdict(list)
        chosen = []
        for span in sorted(found, reverse=True):
            rivals = {rival for word in range(span.start, span.end) for rival in covering[word]}
            if all(self._may_overlap(span, rival) for rival in rivals):
                chosen.append(span)
                for word in range(span.start, span.end):
                    covering[word].append(span)
        return [self._entity(layout, span) for span in sorted(chosen, key=_EXTENT)]

    def _without_full_stop(self, layout: Layout, span: _Found) -> _Found:
        """Corpora have names such as "Oslo." at the end of a sentence, and a model copies them."""
        if span.end - span.start < 2:
            return span
        start, stop = layout.offsets[span.start][0], layout.offsets[span.end - 1][0]
        tokens, written_stop = layout.record.get("tokens", []), layout.characters_of(span.end - 1, span.end)[0]
        # Whoever gives tokens has said where a name can end.
        token = bisect_right(tokens, written_stop, key=itemgetter(1))
        in_token = token < len(tokens) and tokens[token][0] < written_stop
        if in_token or is_abbreviated(layout.reading.text[start:stop], self.featurizer.settings.language_code):
            return span
        return span._replace(end=span.end - 1)

    def _may_overlap(self, span: _Found, likelier: _Found) -> bool:
        if (
            self.schema.overlap == "none"
            or span.score < _LOWEST_OVERLAPPING_SCORE
            or _EXTENT(span) == _EXTENT(likelier)
        ):
            return False
        is_nested = (span.start - likelier.start) * (span.end - likelier.end) <= 0
        return is_nested or self.schema.overlap == "any"

    def _entity(self, layout: Layout, span: _Found) -> Entity:
        start, end = layout.characters_of(span.start, span.end)
        entity = Entity(start=start, end=end)
        if kind := self.schema.types[span.type]:
            entity["type"] = kind
        entity["text"], entity["score"] = layout.record["text"][start:end], round(span.score, 6)
        return entity

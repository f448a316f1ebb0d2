"""Find a record's candidate pairs and group them into passages."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from hf_relx.data.errors import InputError
from hf_relx.data.labels import gold_relations
from hf_relx.data.record import MAX_PAIRS, Record
from hf_relx.text.passage import Mention, Pair, Passage
from hf_relx.text.segmentation import sentence_edges, words_of
from hf_relx.text.windows import Budget, Range, Windows

EntityPair = tuple[int, int]


class Candidates(NamedTuple):
    passages: list[Passage]
    # Pairs that no window holds, and judged pairs that are read without the words midway.
    too_long: list[EntityPair]
    abridged: list[EntityPair]


def find_candidates(record: Record, budget: Budget, number: int = 0) -> Candidates:
    """`number` is the record's place among those being processed; its passages carry it."""
    found = Candidates([], [], [])
    if len(record["entities"]) < 2 or ("pairs" in record and not record["pairs"]):
        return found
    layout = _Layout(record)
    windows = Windows(layout.words, budget)
    grouped: dict[tuple[Range, ...], list[EntityPair]] = defaultdict(list)
    for pair in layout.pairs():
        first, second = layout.extents[pair[0]], layout.extents[pair[1]]
        needed = min(first[0], second[0]), max(first[1], second[1])
        bounds = layout.sentences_holding(needed)
        if window := windows.around(needed, bounds):
            grouped[window,].append(pair)
        elif "pairs" in record and (halves := windows.around_each(first, second, bounds)):
            grouped[halves].append(pair)
            found.abridged.append(pair)
        else:
            found.too_long.append(pair)
    found.passages.extend(layout.passage(number, ranges, pairs) for ranges, pairs in grouped.items())
    return found


class _Layout:
    """A record in words: its sentences, and its mentions in reading order."""

    def __init__(self, record: Record) -> None:
        self.record = record
        text, entities = record["text"], record["entities"]
        spans = [(entity["start"], entity["end"]) for entity in entities]
        cores = [tuple(entity.get("head_span", span)) for entity, span in zip(entities, spans, strict=True)]
        self.offsets = words_of(record, {*spans, *cores})
        self.words = [text[start:end] for start, end in self.offsets]
        self._word_starts = [start for start, _ in self.offsets]
        self._word_ends = [end for _, end in self.offsets]
        self.sentence_edges = sentence_edges(record, self.offsets, spans)

        self.mentions, self.extents = [], []
        for index, entity in enumerate(entities):
            (start, end), (core_start, core_end) = self._cover(index, spans[index]), self._cover(index, cores[index])
            start, level = min(start, core_start), entity.get("level") and str(entity["level"])
            self.extents.append((start, max(end, core_end)))
            self.mentions.append(
                Mention(index, start, core_start, core_end, core_end - 1, entity.get("type") or None, level)
            )
        self.order = sorted(range(len(entities)), key=lambda i: (cores[i], spans[i], self.mentions[i].type or ""))
        self._rank = {entity: rank for rank, entity in enumerate(self.order)}
        self._core_starts = [self.mentions[entity].core_start for entity in self.order]
        self._gold: dict[EntityPair, tuple[str, bool]] = {}
        for relation in gold_relations(record):
            pair = self._in_reading_order(relation["head"], relation["tail"])
            self._gold.setdefault(pair, (relation["type"], relation["head"] != pair[0]))

    def pairs(self) -> Iterator[EntityPair]:
        if "pairs" in self.record:
            yield from dict.fromkeys(self._in_reading_order(i, j) for i, j in self.record["pairs"] if i != j)
            return
        by_sentence: dict[int, list[int]] = defaultdict(list)
        count = 0
        for entity in self.order:
            start, end = self.extents[entity]
            for sentence in range(bisect_right(self.sentence_edges, start), bisect_left(self.sentence_edges, end) + 1):
                count += len(by_sentence[sentence])
                by_sentence[sentence].append(entity)
            if count > MAX_PAIRS:
                raise InputError(
                    f"record {self.record['id']!r} has more than the limit of {MAX_PAIRS:,} candidate pairs; "
                    "split it into records, or give its 'sentences' or 'pairs'"
                )
        yield from dict.fromkeys(pair for group in by_sentence.values() for pair in combinations(group, 2))

    def sentences_holding(self, words: Range) -> Range:
        edges = self.sentence_edges
        return edges[bisect_right(edges, words[0]) - 1], edges[bisect_left(edges, words[1])]

    def passage(self, number: int, ranges: tuple[Range, ...], pairs: list[EntityPair]) -> Passage:
        passage = Passage(number, [], [], [], [], [])
        for low, high in ranges:
            shift = len(passage.words) - low
            inner_edges = slice(bisect_right(self.sentence_edges, low), bisect_left(self.sentence_edges, high))
            passage.sentence_starts.extend(edge + shift for edge in (low, *self.sentence_edges[inner_edges]))
            passage.words.extend(self.words[low:high])
            passage.offsets.extend(self.offsets[low:high])
            for entity in self.order[bisect_left(self._core_starts, low) : bisect_left(self._core_starts, high)]:
                _, start, core_start, end, head, kind, level = self.mentions[entity]
                if start >= low and end <= high:
                    passage.mentions.append(
                        Mention(entity, start + shift, core_start + shift, end + shift, head + shift, kind, level)
                    )
        place = {mention.entity: index for index, mention in enumerate(passage.mentions)}
        passage.pairs.extend(Pair(place[i], place[j], *self._gold.get((i, j), (None, False))) for i, j in pairs)
        return passage

    def _in_reading_order(self, first: int, second: int) -> EntityPair:
        return (first, second) if self._rank[first] <= self._rank[second] else (second, first)

    def _cover(self, entity: int, span: tuple[int, ...]) -> Range:
        """The words that a character span overlaps."""
        start, end = bisect_right(self._word_ends, span[0]), bisect_left(self._word_starts, span[1])
        if start >= end:
            raise InputError(
                f"record {self.record['id']!r}: entities[{entity}] at {span[0]}..{span[1]} overlaps none of the tokens"
            )
        return start, end

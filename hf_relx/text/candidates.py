"""Choose a record's candidate pairs, and the passage in which each is judged."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hf_relx.data.errors import InputError
from hf_relx.data.record import MAX_PAIRS, Entity, span_of
from hf_relx.data.schema import Label
from hf_relx.text.layout import Block, Layout
from hf_relx.text.passage import Example, Mention, Pair, Range, Targets


class Candidates:
    """The record's `pairs` if it lists them, and otherwise every two mentions within the layout's sentence gap.

    Pairs here hold indexes into the record's entities, and positions count the record's words.
    """

    def __init__(self, layout: Layout, limit: int | None = MAX_PAIRS) -> None:
        """`limit` bounds the pairs inside sentences, among the mentions that the record has now."""
        self.layout = layout
        # Pairs that no window holds, and listed pairs that are read without the words midway.
        self.too_long = self.abridged = 0
        self._mentions: list[Mention] = []
        self.extents: list[Range] = []
        self._reading_order: list[int] = []
        self._core_starts: list[int] = []
        self._rank: dict[int, int] = {}
        self._by_sentence: dict[int, list[int]] = defaultdict(list)
        self._last_sentence: dict[int, int] = {}
        self._labels: dict[Pair, list[Label]] = defaultdict(list)
        self.add_mentions(layout.record.get("entities", []), limit)
        for relation in layout.record["relations"]:
            pair = self._in_reading_order(relation["head"], relation["tail"])
            self._labels[pair].append(Label(relation["type"], backwards=relation["head"] != pair[0]))

    def add_mentions(self, entities: list[Entity], limit: int | None = None) -> None:
        """Take in mentions that all stand after those taken before. `limit` bounds the pairs inside sentences."""
        keys = {}
        for index, entity in enumerate(entities, start=len(self._mentions)):
            self._locate(index, entity)
            keys[index] = tuple(entity.get("head_span", span_of(entity))), span_of(entity), entity.get("type", "")
        pairs = 0
        for index in sorted(keys, key=keys.__getitem__):
            self._rank[index] = len(self._reading_order)
            self._reading_order.append(index)
            self._core_starts.append(self._mentions[index].core_start)
            if "pairs" in self.layout.record:
                continue
            for sentence in self.layout.sentences_under(self.extents[index]):
                pairs += len(self._by_sentence[sentence])
                self._by_sentence[sentence].append(index)
                self._last_sentence[index] = sentence
            if limit and pairs > limit:
                raise InputError(
                    f"record {self.layout.record['id']!r} has more than the limit of {limit:,} candidate pairs; "
                    "split it into records, or give its 'sentences' or 'pairs'"
                )

    def examples(self, blocks: Iterable[Block] | None = None) -> Iterator[Example]:
        """The passages that hold candidate pairs, in all of the record or in some of its blocks."""
        if (listed := self.layout.record.get("pairs")) is not None:
            pairs = dict.fromkeys(self._in_reading_order(first, second) for first, second in listed if first != second)
            yield from self._grouped(pairs, None)
            return
        for block in self.layout.blocks if blocks is None else blocks:
            pairs_in_block = (pair for sentence in block.own for pair in self._pairs_of(sentence))
            yield from self._grouped(pairs_in_block, block.words if self.layout.windows.fits(*block.words) else None)

    def mentions_in(self, start: int, end: int, *, moved_to: int = 0) -> list[Mention]:
        """The mentions inside a range of words, in reading order, as if the range began at `moved_to`."""
        starting = self._reading_order[bisect_left(self._core_starts, start) : bisect_left(self._core_starts, end)]
        mentions = (self._mentions[index] for index in starting)
        return [
            mention.moved(moved_to - start) for mention in mentions if mention.start >= start and mention.end <= end
        ]

    def _locate(self, index: int, entity: Entity) -> None:
        start, end = core_start, core_end = self._words_of(index, span_of(entity))
        if "head_span" in entity:
            core_start, core_end = self._words_of(index, entity["head_span"])
        start, level = min(start, core_start), entity.get("level") and str(entity["level"])
        kind, has_head_span = entity.get("type") or None, "head_span" in entity
        self.extents.append((start, max(end, core_end)))
        self._mentions.append(Mention(index, start, core_start, core_end, core_end - 1, kind, level, has_head_span))

    def _words_of(self, index: int, span: tuple[int, int] | list[int]) -> Range:
        start, end = self.layout.words_under(span)
        if start >= end:
            raise InputError(
                f"record {self.layout.record['id']!r}: entities[{index}] at {span[0]}..{span[1]} "
                "overlaps none of the tokens"
            )
        return start, end

    def _in_reading_order(self, first: int, second: int) -> Pair:
        return (first, second) if self._rank[first] <= self._rank[second] else (second, first)

    def _pairs_of(self, sentence: int) -> Iterator[Pair]:
        """The pairs that this sentence is the first to complete."""
        layout = self.layout
        present = self._by_sentence.get(sentence, [])
        opening = [index for index in present if self.extents[index][0] >= layout.edges[sentence]]
        if not opening:
            return
        before = range(max(sentence - layout.gap, 0), sentence)
        # A mention that runs over a sentence break is listed in several sentences, and must be taken once.
        near = [index for s in before for index in self._by_sentence.get(s, ()) if self._last_sentence[index] == s]
        near = sorted([*near, *present], key=self._rank.__getitem__)
        is_new = set(opening)
        starts = [self._mentions[index].core_start for index in near]
        new_before = 0
        for position, first in enumerate(near):
            # Looking no further than a window keeps one endless sentence from costing the square of its mentions.
            reach = bisect_right(starts, starts[position] + layout.windows.size)
            seconds = near[position + 1 : reach]
            if first in is_new:
                new_before += 1
                self.too_long += len(near) - reach
            else:
                seconds = [second for second in seconds if second in is_new]
                self.too_long += len(opening) - new_before - len(seconds)
            yield from ((first, second) for second in seconds)

    def _grouped(self, pairs: Iterable[Pair], block: Range | None) -> Iterator[Example]:
        """A pair is judged in its block if that holds it, and otherwise in its sentences or a window of them."""
        layout = self.layout
        grouped: dict[tuple[Range, ...], list[Pair]] = defaultdict(list)
        for pair in pairs:
            first, second = self.extents[pair[0]], self.extents[pair[1]]
            needed = min(first[0], second[0]), max(first[1], second[1])
            if block and block[0] <= needed[0] and needed[1] <= block[1]:
                grouped[block,].append(pair)
                continue
            bounds = layout.words_of(layout.sentences_under(needed))
            if window := layout.windows.around(needed, bounds):
                grouped[window,].append(pair)
            elif "pairs" in layout.record and (halves := layout.windows.around_each(first, second, bounds)):
                grouped[halves].append(pair)
                self.abridged += 1
            else:
                self.too_long += 1
        for parts, its_pairs in grouped.items():
            yield Example(layout.passage(*parts), self._targets(parts, its_pairs))

    def _targets(self, parts: tuple[Range, ...], pairs: list[Pair]) -> Targets:
        mentions, length = [], 0
        for start, end in parts:
            mentions += self.mentions_in(start, end, moved_to=length)
            length += end - start
        position = {mention.entity: index for index, mention in enumerate(mentions)}
        labels = {(position[i], position[j]): self._labels[i, j] for i, j in pairs if (i, j) in self._labels}
        return Targets(mentions, [(position[i], position[j]) for i, j in pairs], labels)

"""Choose a record's candidate pairs, and the passage in which each is judged."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise

from hf_relx.data.errors import InputError
from hf_relx.data.record import MAX_PAIRS, Entity, span_of
from hf_relx.data.schema import ANY_GAP, Label
from hf_relx.text.entities import entity_values
from hf_relx.text.layout import Block, Layout
from hf_relx.text.passage import Example, Mention, Pair, Range, Targets

# So many mentions in reach of each other are a list if few other words stand between them, and four times as many are.
_SHORTEST_LIST = 16
_NEIGHBOURS_IN_A_LIST = 3
# Two entities are judged by this many of their pairs of mentions, the nearest.
PAIRS_IN_A_BAG = 3


class Candidates:
    """The record's `pairs` if it lists them, and otherwise every two mentions within the layout's sentence gap.

    Pairs here hold indexes into the record's entities, and positions count the record's words.
    """

    def __init__(self, layout: Layout, *, were_found: bool = False) -> None:
        """Given mentions with too many pairs are refused. Of those that `were_found`, lists are thinned instead."""
        self.layout, self._were_found = layout, were_found
        # Pairs that no window holds, that lie apart in a list, and that are read without the words midway.
        self.too_long = self.in_lists = self.abridged = 0
        self._mentions: list[Mention] = []
        self.extents: list[Range] = []
        # The mentions in reading order, which goes by their head spans, and in the order of their first words.
        self._reading_order: list[int] = []
        self._core_starts: list[int] = []
        self._rank: dict[int, int] = {}
        self._start_order: list[int] = []
        self._starts: list[int] = []
        # The places in `_start_order` of the mentions that run into each sentence from the one before.
        self._running_into: dict[int, list[int]] = defaultdict(list)
        # By two mentions or, for a head that relates entities, by two groups, in either order.
        self._labels: dict[Pair, list[Label]] = defaultdict(list)
        self._groups: dict[Hashable, int] = {}
        self.add_mentions(layout.record.get("entities", []))
        if not were_found and "pairs" not in layout.record:
            self._refuse_too_many_pairs()
        for head, tail, name in self._gold():
            self._labels[head, tail].append(Label(name, backwards=False))
            if tail != head:
                self._labels[tail, head].append(Label(name, backwards=True))

    def add_mentions(self, entities: list[Entity]) -> None:
        """Take in mentions that all stand after those taken before."""
        if not entities:
            return
        keys = {}
        for index, entity in enumerate(entities, start=len(self._mentions)):
            self._locate(index, entity)
            keys[index] = tuple(entity.get("head_span", span_of(entity))), span_of(entity), entity.get("type", "")
        in_order = sorted(keys, key=keys.__getitem__)
        if self.layout.relates_entities and entities:
            self._group(entities, in_order)
        for index in in_order:
            self._rank[index] = len(self._reading_order)
            self._reading_order.append(index)
            self._core_starts.append(self._mentions[index].core_start)
        for index in sorted(in_order, key=lambda index: self.extents[index][0]):
            for sentence in self.layout.sentences_under(self.extents[index])[1:]:
                self._running_into[sentence].append(len(self._starts))
            self._start_order.append(index)
            self._starts.append(self.extents[index][0])

    def examples(self, blocks: Iterable[Block] | None = None) -> Iterator[Example]:
        """The passages that hold candidate pairs, in all of the record or in some of its blocks."""
        if (listed := self.layout.record.get("pairs")) is not None:
            pairs = dict.fromkeys(self._in_reading_order(first, second) for first, second in listed if first != second)
            yield from self._grouped(pairs, None)
            return
        if len(self._mentions) < 2:
            return
        if blocks is None:
            blocks = self.layout.fitting_blocks() if self._were_found else self.layout.blocks
        for block in blocks:
            sentences = self.layout.sentences_under(block.own)
            pairs_in_block: Iterable[Pair] = (pair for each in sentences for pair in self._pairs_of(each, block))
            if self.layout.relates_entities:
                pairs_in_block = self._in_bags(pairs_in_block)
            yield from self._grouped(pairs_in_block, block.words if self.layout.windows.fits(*block.words) else None)

    def groups(self) -> list[int]:
        return [mention.group for mention in self._mentions]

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

    def _refuse_too_many_pairs(self) -> None:
        counts = Counter(sentence for extent in self.extents for sentence in self.layout.sentences_under(extent))
        if sum(math.comb(count, 2) for count in counts.values()) > MAX_PAIRS:
            raise InputError(
                f"record {self.layout.record['id']!r} has more than the limit of {MAX_PAIRS:,} candidate pairs; "
                "split it into records, or give its 'sentences' or 'pairs'"
            )

    def _group(self, entities: list[Entity], in_order: list[int]) -> None:
        """Mentions that are taken in together are merged together."""
        values = entity_values(self.layout.record["text"], entities, self.layout.language)
        first = len(self._mentions) - len(entities)
        for index in in_order:
            group = self._groups.setdefault((first, values[index - first]), len(self._groups))
            self._mentions[index] = self._mentions[index]._replace(group=group)

    def _gold(self) -> Iterator[tuple[int, int, str]]:
        record = self.layout.record
        if not self.layout.relates_entities:
            yield from ((relation["head"], relation["tail"], relation["type"]) for relation in record["relations"])
        elif "facts" in record:
            for fact in record["facts"]:
                if (0, fact["head"]) in self._groups and (0, fact["tail"]) in self._groups:
                    yield self._groups[0, fact["head"]], self._groups[0, fact["tail"]], fact["type"]
        else:
            for relation in record["relations"]:
                yield self._mentions[relation["head"]].group, self._mentions[relation["tail"]].group, relation["type"]

    def _in_bags(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """A bag after another. A bag is the nearest pairs of mentions of two entities."""
        bags: dict[frozenset[int], list[Pair]] = defaultdict(list)
        for first, second in pairs:
            if len(groups := frozenset((self._mentions[first].group, self._mentions[second].group))) == 2:
                bags[groups].append((first, second))
        for bag in bags.values():
            yield from sorted(bag, key=lambda pair: self.extents[pair[1]][0] - self.extents[pair[0]][1])[
                :PAIRS_IN_A_BAG
            ]

    def _pairs_of(self, sentence: int, block: Block) -> Iterator[Pair]:
        """The pairs whose later mention starts both in this sentence and in the block's own words."""
        layout, starts, order, size = self.layout, self._starts, self._start_order, self.layout.windows.size
        first_new = bisect_left(starts, max(layout.edges[sentence], block.own[0]))
        after = bisect_left(starts, min(layout.edges[sentence + 1], block.own[1]))
        if first_new == after:
            return
        earliest = max(sentence - layout.gap, 0)
        first_near = bisect_left(starts, block.words[0] if layout.gap == ANY_GAP else layout.edges[earliest])
        # Looking no further than a window keeps one endless sentence from costing the square of its mentions.
        first_in_reach = bisect_left(starts, starts[first_new] - size, first_near)
        self.too_long += (first_in_reach - first_near) * (after - first_new)
        rank, is_list = self._rank, self._were_found and self._is_list(order[first_in_reach:after])
        for first in (*self._running_into.get(earliest, ()), *range(first_in_reach, after - 1)):
            begin = max(first + 1, first_new)
            end = bisect_right(starts, starts[first] + size, begin, after)
            self.too_long += after - end
            seconds = order[begin : min(end, first + 1 + _NEIGHBOURS_IN_A_LIST) if is_list else end]
            self.in_lists += end - begin - len(seconds)
            one = order[first]
            yield from [(one, other) if rank[one] < rank[other] else (other, one) for other in seconds]

    def _is_list(self, mentions: list[int]) -> bool:
        if len(mentions) <= _SHORTEST_LIST:
            return False
        gaps = pairwise(self.extents[index] for index in mentions)
        between = {word for (_, end), (start, _) in gaps for word in self.layout.words[end:start]}
        return 4 * len(between) < len(mentions) or len(mentions) > 4 * _SHORTEST_LIST * (1 + min(self.layout.gap, 2))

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
            if block and self._were_found and layout.windows.is_endless(*bounds):
                # Nearly every such pair would need a window of its own.
                self.too_long += 1
            elif window := layout.windows.around(needed, bounds):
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
        placed, labels = [(position[i], position[j]) for i, j in pairs], {}
        for pair, (i, j) in zip(pairs, placed, strict=True) if self._labels else ():
            if gold := self._labels.get(
                (mentions[i].group, mentions[j].group) if self.layout.relates_entities else pair
            ):
                labels[i, j] = gold
        return Targets(mentions, placed, labels, "pairs" in self.layout.record)

"""A record in words and sentences, and the blocks and windows of them that a model reads at once."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import regex

from hf_relx.data.record import Record, Span, span_of
from hf_relx.data.schema import ANY_GAP
from hf_relx.text.passage import Passage, Range
from hf_relx.text.reading import Reading
from hf_relx.text.sentences import split_sentences
from hf_relx.text.words import plain_words

MAX_WORDS = 256


class Budget(NamedTuple):
    """How much a model reads at once, and what each word takes of it."""

    size: int = MAX_WORDS
    cost: Callable[[str], int] | None = None


class Windows:
    """Word ranges of one record that fit a budget."""

    def __init__(self, words: Sequence[str], budget: Budget) -> None:
        self.size = budget.size
        self.spent = list(accumulate(map(budget.cost, words), initial=0)) if budget.cost else range(len(words) + 1)

    def fits(self, start: int, end: int) -> bool:
        return self.spent[end] - self.spent[start] <= self.size

    def is_endless(self, start: int, end: int) -> bool:
        """Too long to be prose."""
        return self.spent[end] - self.spent[start] > 2 * self.size

    def sliding(self, words: Range, bounds: Range) -> Iterator[tuple[Range, Range]]:
        """Windows inside `bounds`, each with its own part of `words`. Every word belongs to one, and has context."""
        start = words[0]
        while start < words[1]:
            end = bisect_right(self.spent, self.spent[start] + self.size // 3) - 1
            end = min(max(end, start + 1), words[1])
            # A single word can be over the budget, and is then not read.
            if window := self.around((start, end), bounds):
                yield window, (start, end)
            start = end

    def around(self, needed: Range, bounds: Range, size: int | None = None) -> Range | None:
        """The widest range inside `bounds` that holds `needed` near its middle, or None if that does not fit."""
        size = size or self.size
        low, high = self.spent[needed[0]], self.spent[needed[1]]
        if high - low > size:
            return None
        # Starts fall on a grid so that neighbouring pairs share a window.
        grid = max(size // 4, 1)
        start = round((low + high - size) / 2 / grid) * grid
        start = max(min(start, low, self.spent[bounds[1]] - size), high - size, self.spent[bounds[0]])
        first = bisect_left(self.spent, start)
        return first, min(bisect_right(self.spent, self.spent[first] + size) - 1, bounds[1])

    def around_each(self, first: Range, second: Range, bounds: Range) -> tuple[Range, Range] | None:
        """Half a window round each of two distant mentions; the words midway are not read."""
        first, second = sorted((first, second))
        if first[1] > second[0]:
            return None
        middle = (first[1] + second[0]) // 2
        left = self.around(first, (bounds[0], middle), self.size // 2)
        right = self.around(second, (middle, bounds[1]), self.size // 2)
        return (left, right) if left and right else None


class Block(NamedTuple):
    """Words that are read together. Those before its `own` are repeated from the block before, for pairs that cross."""

    words: Range
    own: Range


def sentences_of(record: Record, language: str, reading: Reading | None = None) -> list[list[int]]:
    """The record's own sentences, or else new ones that break no mention of its."""
    if given := record.get("sentences"):
        return given
    reading, text = reading or Reading(record), record["text"]
    mentions = (reading.read(span_of(entity)) for entity in record.get("entities", ()))
    sentences = [list(reading.written(span)) for span in split_sentences(reading.text, mentions, language)]
    if reading.text is not text:
        # A sentence takes in the marks that the reading drops at its edges.
        for before, after in pairwise([[0, 0], *sentences, [len(text), len(text)]]):
            # Both can have a part of one written character, such as an ellipsis.
            before[1] = min(before[1], after[0])
            parts = re.split(r"\s", text[before[1] : after[0]])
            closing = parts.pop(0) if before[1] else ""
            before[1] += len(closing)
            after[0] -= len(parts[-1]) if parts else 0
    return [[start, end] for start, end in sentences if start < end]


class Layout:
    """With no sentence gap, each sentence is a block. With one, blocks fill the budget and overlap by the gap, so
    any two sentences within the gap share a block, and a document's cost is linear in its length.

    `words` and their `offsets` are those of the record's reading. Every other offset counts the text as written.
    """

    def __init__(
        self,
        record: Record,
        find_words: Callable[[Record], list[Span]] = plain_words,
        *,
        budget: Budget = Budget(),  # noqa: B008 (a tuple)
        gap: int = 0,
        language: str = "en",
        lowers_capitals: bool = False,
        relates_entities: bool = False,
        number: int = 0,
    ) -> None:
        """`number` is the record's position among those being processed."""
        self.record, self.reading, self.gap, self.number = record, Reading(record), gap, number
        self.language, self.relates_entities = language, relates_entities
        text, self.offsets = self.reading.text, find_words(self.reading.of(record))
        self.words = [text[start:end] for start, end in self.offsets]
        self._word_starts = [start for start, _ in self.offsets]
        self._word_ends = [end for _, end in self.offsets]
        self.sentences = sentences_of(record, language, self.reading)
        # Sentence i has the words from edge i up to edge i + 1.
        self.edges = sorted({0, len(self.words)}.union(*map(self.words_under, self.sentences)))
        for first, after in pairwise(self.edges) if lowers_capitals else ():
            if _is_in_capitals(text[self._word_starts[first] : self._word_ends[after - 1]]):
                self.words[first:after] = map(str.lower, self.words[first:after])
        self.windows = Windows(self.words, budget)
        self.blocks = [block for run in self._runs_to_read() for block in self._blocks_in(*run)]

    def words_under(self, span: Sequence[int]) -> Range:
        """The words that a span of characters overlaps."""
        start, end = self.reading.read(span)
        return bisect_right(self._word_ends, start), bisect_left(self._word_starts, end)

    def characters_of(self, first: int, after: int) -> Span:
        return self.reading.written((self._word_starts[first], self._word_ends[after - 1]))

    def sentences_under(self, words: Range) -> range:
        return range(bisect_right(self.edges, words[0]) - 1, bisect_left(self.edges, words[1]))

    def words_of(self, sentences: range) -> Range:
        return self.edges[sentences.start], self.edges[sentences.stop]

    def passage(self, *parts: Range) -> Passage:
        """The words of one range, or of several joined."""
        passage = Passage(self.number, [], [], [])
        for start, end in parts:
            inner_edges = self.edges[bisect_right(self.edges, start) : bisect_left(self.edges, end)]
            shift = len(passage.words) - start
            passage.sentence_starts.extend(edge + shift for edge in (start, *inner_edges))
            passage.words.extend(self.words[start:end])
            passage.offsets.extend(self.offsets[start:end])
        return passage

    def fitting_blocks(self) -> Iterator[Block]:
        """The blocks, with each that is over the budget cut into windows."""
        for block in self.blocks:
            if self.windows.fits(*block.words):
                yield block
            else:
                yield from starmap(Block, self.windows.sliding(block.own, block.words))

    def _runs_to_read(self) -> Iterable[tuple[int, int]]:
        """The ranges between the sentences that a screen skipped, unless somebody has since marked a mention there."""
        unread: set[int] = set()
        for index in self.record.get("unread_sentences", ()):
            unread.update(self.sentences_under(self.words_under(self.sentences[index])))
        for entity in self.record.get("entities", ()) if unread else ():
            unread.difference_update(self.sentences_under(self.words_under(span_of(entity))))
        return ((before + 1, after) for before, after in pairwise([-1, *sorted(unread), len(self.edges) - 1]))

    def _blocks_in(self, first: int, end: int) -> list[Block]:
        blocks, lowest = [], first
        while first < end:
            earliest, after = max(first - self.gap, lowest), first + 1
            if self.gap == ANY_GAP:
                # Blocks overlap by half, so that the cost stays linear.
                half_before = self.windows.spent[self.edges[first]] - self.windows.size // 2
                earliest = bisect_left(self.edges, half_before, earliest, first, key=self.windows.spent.__getitem__)
            start = self.edges[earliest]
            while self.gap and after < end and self.windows.fits(start, self.edges[after + 1]):
                after += 1
            blocks.append(Block((start, self.edges[after]), (self.edges[first], self.edges[after])))
            first = after
        return blocks


def _is_in_capitals(sentence: str) -> bool:
    """Not so a sentence in a script without case that holds an abbreviation."""
    return sentence.isupper() and not regex.search(r"\p{Lo}", sentence)

"""A record in words and sentences, and the blocks of sentences that a model reads together."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from hf_relx.data.record import Record, Span, span_of
from hf_relx.text.passage import Passage, Range
from hf_relx.text.sentences import split_sentences
from hf_relx.text.windows import Budget, Windows


class Block(NamedTuple):
    """Consecutive sentences. Those before its `own` are repeated from the block before, for pairs that cross."""

    words: Range
    own: range  # sentences


def sentences_of(record: Record, language: str) -> list[list[int]]:
    """The record's own sentences, or else new ones that break no mention of its."""
    if given := record.get("sentences"):
        return given
    mentions = map(span_of, record.get("entities", ()))
    return [[start, end] for start, end in split_sentences(record["text"], mentions, language)]


class Layout:
    """With no sentence gap, each sentence is a block. With one, blocks fill the budget and overlap by the gap, so
    any two sentences within the gap share a block, and a document's cost is linear in its length.
    """

    def __init__(
        self,
        record: Record,
        offsets: list[Span],
        *,
        budget: Budget,
        gap: int = 0,
        language: str = "en",
        number: int = 0,
    ) -> None:
        """`offsets` are the words. `number` is the record's position among those being processed."""
        self.record, self.offsets, self.gap, self.number = record, offsets, gap, number
        text = record["text"]
        self.words = [text[start:end] for start, end in offsets]
        self.windows = Windows(self.words, budget)
        self._word_starts = [start for start, _ in offsets]
        self._word_ends = [end for _, end in offsets]
        self.sentences = sentences_of(record, language)
        # Sentence i has the words from edge i up to edge i + 1.
        self.edges = sorted({0, len(offsets)}.union(*map(self.words_under, self.sentences)))
        self.blocks = self._find_blocks()

    def words_under(self, span: Sequence[int]) -> Range:
        """The words that a span of characters overlaps."""
        return bisect_right(self._word_ends, span[0]), bisect_left(self._word_starts, span[1])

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

    def reading_windows(self, block: Block) -> list[tuple[Range, Range]]:
        """What to read to find a block's mentions: each window, and the words that its mentions may start at."""
        own_words = self.words_of(block.own)
        if self.windows.fits(*block.words):
            return [(block.words, own_words)]
        return list(self.windows.sliding(own_words, block.words))

    def _find_blocks(self) -> list[Block]:
        blocks = []
        count, first = len(self.edges) - 1, 0
        while first < count:
            start, after = self.edges[max(first - self.gap, 0)], first + 1
            while self.gap and after < count and self.windows.fits(start, self.edges[after + 1]):
                after += 1
            blocks.append(Block((start, self.edges[after]), range(first, after)))
            first = after
        return blocks

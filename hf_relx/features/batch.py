"""A row is one passage as lists of integers. A batch lays rows end to end."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

Column = Sequence[int] | np.ndarray
Row = Mapping[str, Column]

# The columns of `Batch.mentions`.
START, END, HEAD, TYPE = range(4)


class Batch:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    def values(self, column: str) -> np.ndarray:
        parts = [row[column] for row in self.rows]
        if isinstance(parts[0], np.ndarray):
            return np.concatenate(parts, dtype=np.int64, casting="unsafe")
        # Making an array of each short list would take several times as long.
        return np.fromiter(chain.from_iterable(parts), np.int64)

    def sizes(self, column: str) -> np.ndarray:
        return np.array([len(row[column]) for row in self.rows])

    def rows_of(self, column: str, width: int = 1) -> np.ndarray:
        """The row that each item of a column comes from, where an item is `width` values."""
        return np.repeat(np.arange(len(self.rows)), self.sizes(column) // width)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Words in each passage."""
        return self.values("length")

    @cached_property
    def first_words(self) -> np.ndarray:
        """Where each passage begins among the batch's words."""
        return starts_of(self.lengths)

    @cached_property
    def passage_of_pair(self) -> np.ndarray:
        return self.rows_of("labels")

    @cached_property
    def pairs(self) -> np.ndarray:
        """[pairs, 2]: the earlier and the later mention, among the batch's."""
        first_mentions = starts_of(self.sizes("entities"))
        return self.values("pairs").reshape(-1, 2) + first_mentions[self.passage_of_pair, None]

    @cached_property
    def mentions(self) -> np.ndarray:
        """[mentions, 4]: each one's START, END, HEAD and TYPE, in its passage's words."""
        return self.values("mentions").reshape(-1, 4)

    @cached_property
    def pair_mentions(self) -> np.ndarray:
        """[pairs, 2, 4]"""
        return self.mentions[self.pairs]

    @cached_property
    def sentence_edges(self) -> np.ndarray:
        """Where each sentence begins among the batch's words, and where the last one ends."""
        starts = self.values("sentence_starts") + self.first_words[self.rows_of("sentence_starts")]
        return np.append(starts, self.lengths.sum())

    def sentence_of(self, words: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sentence_edges, words, side="right") - 1

    @cached_property
    def sentences_apart(self) -> np.ndarray:
        """[pairs]: how many sentence breaks lie between each pair's mentions."""
        sentences = self.sentence_of(self.pair_mentions[:, :, START] + self.first_words[self.passage_of_pair, None])
        return np.abs(sentences[:, 1] - sentences[:, 0])

    @cached_property
    def pair_contexts(self) -> np.ndarray:
        """[pairs, 2]: where the sentences that hold each pair start and end, in its passage's words."""
        shift = self.first_words[self.passage_of_pair]
        first = self.sentence_of(self.pair_mentions[:, :, START].min(1) + shift)
        last = self.sentence_of(self.pair_mentions[:, :, END].max(1) - 1 + shift)
        return np.column_stack([self.sentence_edges[first], self.sentence_edges[last + 1]]) - shift[:, None]


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs begins: sizes [2, 3, 1] start at [0, 2, 5]."""
    return np.cumsum(sizes) - sizes


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Ranges end to end: starts [4, 9] and sizes [2, 3] give [4, 5, 9, 10, 11]."""
    return np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum())

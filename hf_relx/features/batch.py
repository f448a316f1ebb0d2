"""A row is one passage as integers, with what a model is asked about it. A batch lays rows end to end."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from hf_relx.text.passage import Range

Column = Sequence[int] | np.ndarray

# The columns of `Batch.mentions`.
START, END, HEAD_WORD, TYPE, GROUP = range(5)


class PairQuestion(NamedTuple):
    """Which of a passage's mentions are related, and how?"""

    entities: Column = ()  # each mention's index in its record
    mentions: Column = ()  # each one's START, END, HEAD_WORD, TYPE and GROUP
    pairs: Column = ()  # each pair's earlier mention and its later one
    labels: Column = ()  # each pair's first gold label
    further_labels: Column = ()  # a pair and one more label of its
    rivals: Column = ()  # as `pairs`, but only to be weighed against those


class SpanQuestion(NamedTuple):
    """Which of the spans that start in the `owned` words are mentions?"""

    owned: Range = (0, 0)
    gold: Column = ()  # each gold mention's start, end and label


class Row(NamedTuple):
    record: int
    head_index: int
    length: int  # in words
    sentence_starts: Column
    # What the families' encodings made of the words and the pairs, under names of their own.
    columns: Mapping[str, Column]
    pairs: PairQuestion | None = None
    spans: SpanQuestion | None = None
    # The encoder's, if finding mentions has already made them.
    states: np.ndarray | None = None

    @property
    def pair_count(self) -> int:
        return len(self.pairs.labels) if self.pairs else 0

    @property
    def weight(self) -> int:
        """What it counts for in a loss and in a step's size: its words if it teaches mentions, else its pairs."""
        return self.length if self.spans else self.pair_count


class Batch:
    """Its rows all ask the same kinds of question."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.pair_questions = [row.pairs for row in rows if row.pairs]
        self.span_questions = [row.spans for row in rows if row.spans]

    def with_rivals(self) -> tuple["Batch", np.ndarray]:
        """The batch that also asks about its rivals, and where this one's pairs stand in that."""
        rows = []
        for row, asked in zip(self.rows, self.pair_questions, strict=True):
            pairs = [*asked.pairs, *asked.rivals]
            rows.append(row._replace(pairs=asked._replace(pairs=pairs, labels=[0] * (len(pairs) // 2), rivals=())))
        whole = Batch(rows)
        return whole, ranges(starts_of(whole.pair_counts), self.pair_counts)

    def values(self, column: str) -> np.ndarray:
        return joined([row.columns[column] for row in self.rows])

    def sizes(self, column: str) -> np.ndarray:
        return np.array([len(row.columns[column]) for row in self.rows])

    @cached_property
    def head_indexes(self) -> np.ndarray:
        return np.array([row.head_index for row in self.rows], dtype=np.int64)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Words in each passage."""
        return np.array([row.length for row in self.rows], dtype=np.int64)

    @cached_property
    def first_words(self) -> np.ndarray:
        """Where each passage begins among the batch's words."""
        return starts_of(self.lengths)

    @cached_property
    def pair_counts(self) -> np.ndarray:
        return np.array([len(asked.labels) for asked in self.pair_questions])

    @cached_property
    def mention_counts(self) -> np.ndarray:
        return np.array([len(asked.entities) for asked in self.pair_questions])

    @cached_property
    def passage_of_pair(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.rows)), self.pair_counts)

    @cached_property
    def pairs(self) -> np.ndarray:
        """[pairs, 2]: the earlier and the later mention, among the batch's."""
        pairs = joined([asked.pairs for asked in self.pair_questions]).reshape(-1, 2)
        return pairs + starts_of(self.mention_counts)[self.passage_of_pair, None]

    @cached_property
    def mentions(self) -> np.ndarray:
        """[mentions, 5]: each one's START, END, HEAD_WORD, TYPE and GROUP, in its passage's words."""
        return joined([asked.mentions for asked in self.pair_questions]).reshape(-1, 5)

    @cached_property
    def pair_mentions(self) -> np.ndarray:
        """[pairs, 2, 5]"""
        return self.mentions[self.pairs]

    def bags(self, relates_entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's bag, and whether the pair has its entities the other way round from the bag's first pair.

        A bag's pairs are neighbours. `relates_entities` is by head; under any other head each pair is alone in its bag.
        """
        groups, passages = self.pair_mentions[:, :, GROUP], self.passage_of_pair
        keys = np.column_stack([passages, np.sort(groups, axis=1)])
        opens_bag = (np.diff(keys, axis=0, prepend=-1) != 0).any(1) | ~relates_entities[self.head_indexes[passages]]
        bags = opens_bag.cumsum() - 1
        return bags, groups[:, 0] != groups[opens_bag, 0][bags]

    @cached_property
    def sentence_edges(self) -> np.ndarray:
        """Where each sentence begins among the batch's words, and where the last one ends."""
        columns = [row.sentence_starts for row in self.rows]
        starts = joined(columns) + self.first_words.repeat(list(map(len, columns)))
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


def joined(columns: Sequence[Column]) -> np.ndarray:
    if isinstance(columns[0], np.ndarray):
        return np.concatenate(columns, dtype=np.int64, casting="unsafe")
    # Making an array of each short list would take several times as long.
    return np.fromiter(chain.from_iterable(columns), np.int64)


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs begins: sizes [2, 3, 1] start at [0, 2, 5]."""
    return sizes.cumsum() - sizes


def ranges(starts: np.ndarray | int, sizes: np.ndarray) -> np.ndarray:
    """Ranges end to end: starts [4, 9] and sizes [2, 3] give [4, 5, 9, 10, 11]."""
    shifts = (starts - starts_of(sizes)).repeat(sizes)
    return shifts + np.arange(len(shifts))

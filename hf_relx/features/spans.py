"""Inputs for the heads that read mentions and pairs off an encoder's states.

The states of a batch lie end to end, one a position. A position is a word, or one of a word's pieces.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hf_relx.data.schema import NO_MENTION
from hf_relx.features.batch import END, GROUP, START, TYPE, Batch, joined, ranges, starts_of
from hf_relx.features.encoding import Arrays, Encoding
from hf_relx.features.family_settings import SpanSettings
from hf_relx.features.shapes import word_shapes

DISTANCE_BUCKETS = (1, 2, 3, 4, 5, 7, 10, 15, 23, 35)
# Spans pooled for a pair: both mentions, the words between them, and the words just outside.
POOLED_SPANS = 5
# Mentions between a pair's two are counted up to these: all, those of the first's type, and those of the second's.
COUNT_LIMITS = (4, 2, 2)
_FIRST_COUNT_ROWS = starts_of(np.add(COUNT_LIMITS, 1))
MOST_SENTENCES_APART = 3
# For how many entities come before one, and how many more mentions it has.
STANDING_BUCKETS = (1, 2, 3, 5, 8, 13)
# Where mentions are shown, the first so many entities of a text each have a mark of their own.
GROUP_MARKS = 48
_OUTSIDE_WORDS = 3

Own = TypeVar("Own", bound=SpanSettings)


class CandidateSpans(NamedTuple):
    """Every span that may be a mention, by first word and then by length. Words count from the batch's first."""

    starts: np.ndarray
    lengths: np.ndarray

    @property
    def last_words(self) -> np.ndarray:
        return self.starts + self.lengths - 1

    def where(self, chosen: np.ndarray) -> "CandidateSpans":
        return CandidateSpans(self.starts[chosen], self.lengths[chosen])

    def starting_at(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the index of the first span that starts there, and how many do."""
        firsts = np.searchsorted(self.starts, words)
        return firsts, np.searchsorted(self.starts, words, side="right") - firsts


class SpanEncoding(Encoding[Own]):
    treebank_words = False

    def word_shapes(self, batch: Batch, cases: np.ndarray) -> np.ndarray:
        # Only the passes that teach mentions vary the case.
        return word_shapes(batch, cases, marks_caseless=self.settings.reads_any_case and self.own.finds_mentions)

    def word_positions(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Where each word's states start and end."""
        raise NotImplementedError

    def position_counts(self, batch: Batch) -> np.ndarray:
        """How many states each passage has."""
        raise NotImplementedError

    def candidate_spans(self, batch: Batch, may_start: np.ndarray | None = None) -> CandidateSpans:
        """Spans that start in the words that their row owns, and stay inside a sentence. `may_start` is by word."""
        schemas = [head.schema.mentions for head in self.settings.heads]
        longest = np.array([schema.longest if schema else 0 for schema in schemas])[batch.head_indexes]
        firsts, afters = joined([asked.owned for asked in batch.span_questions]).reshape(-1, 2).T
        words = ranges(batch.first_words + firsts, afters - firsts)
        words = words if may_start is None else words[may_start[words]]
        room = batch.sentence_edges[batch.sentence_of(words) + 1] - words
        counts = np.minimum(room, longest.repeat(batch.lengths)[words])
        return CandidateSpans(words.repeat(counts), ranges(1, counts))

    def collate_spans(self, batch: Batch, spans: CandidateSpans) -> Arrays:
        starts, ends = self.word_positions(batch)
        return {
            "span_starts": starts[spans.starts],
            "span_ends": ends[spans.last_words],
            "span_lengths": spans.lengths,
            "span_schema": np.repeat(batch.head_indexes, batch.lengths)[spans.starts],
        }

    def span_labels(self, batch: Batch, spans: CandidateSpans) -> np.ndarray:
        gold = [asked.gold for asked in batch.span_questions]
        starts, ends, types = joined(gold).reshape(-1, 3).T
        words = starts + np.repeat(batch.first_words, [len(column) // 3 for column in gold])
        lengths = ends - starts
        firsts, counts = spans.starting_at(words)
        reached = lengths <= counts
        labels = np.full(len(spans.starts), NO_MENTION)
        labels[(firsts + lengths - 1)[reached]] = types[reached]
        return labels

    def edge_positions(self, batch: Batch) -> np.ndarray:
        """[words, 2]: the position that says whether a mention starts with each word, and whether one ends with it."""
        starts, ends = self.word_positions(batch)
        return np.column_stack([starts, ends - 1])

    def edge_targets(self, batch: Batch, spans: CandidateSpans, labels: np.ndarray) -> Arrays:
        """For each word that a span starts with, whether a gold mention starts there and whether one ends there."""
        mentions, words = spans.where(labels != NO_MENTION), spans.starts[spans.lengths == 1]
        return {
            "edge_positions": self.edge_positions(batch)[words],
            "edge_labels": np.column_stack([np.isin(words, mentions.starts), np.isin(words, mentions.last_words)]),
        }

    def collate_pairs(self, batch: Batch) -> Arrays:
        mentions = batch.pair_mentions  # [pairs, 2, 5]
        (start1, start2), (end1, end2) = mentions[:, :, START].T, mentions[:, :, END].T
        last = np.maximum(end1, end2)
        before = np.maximum(start1 - _OUTSIDE_WORDS, 0)
        after = np.minimum(last + _OUTSIDE_WORDS, batch.lengths[batch.passage_of_pair])
        shift = batch.first_words[batch.passage_of_pair, None]
        starts = np.column_stack([start1, start2, end1, before, last]) + shift  # [pairs, POOLED_SPANS]
        ends = np.column_stack([end1, end2, start2, start1, after]) + shift
        positions, counts = self.positions_in(batch, starts.ravel(), ends.ravel())
        return {
            **(self._entity_inputs(batch) if self.own.pools_entities else {}),
            "pooled_positions": positions,
            "pooled_starts": starts_of(counts),
            "pair_types": mentions[:, :, TYPE],
            "pair_distance": np.where(start2 < end1, 0, 1 + np.digitize(start2 - end1, DISTANCE_BUCKETS)),
            "pair_sentences_apart": np.minimum(batch.sentences_apart, MOST_SENTENCES_APART),
            "pair_counts_between": _counts_between(batch),
        }

    def _entity_inputs(self, batch: Batch) -> Arrays:
        """The positions of each entity of each passage, and how early and how often it is mentioned."""
        passages = np.repeat(np.arange(len(batch.rows)), batch.mention_counts)
        mentions = batch.mentions
        keys = passages * (mentions[:, GROUP].max(initial=0) + 1) + mentions[:, GROUP]
        _, firsts, entity_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        order = np.argsort(entity_of, kind="stable")
        starts, ends = (mentions[order, edge] + batch.first_words[passages[order]] for edge in (START, END))
        positions, counts = self.positions_in(batch, starts, ends)
        standing = [np.digitize(mentions[firsts, GROUP], STANDING_BUCKETS), np.digitize(sizes - 1, STANDING_BUCKETS)]
        return {
            "entity_positions": positions,
            "entity_starts": starts_of(counts)[starts_of(sizes)],
            "entity_standing": np.column_stack(standing) + np.array([0, len(STANDING_BUCKETS) + 1]),
            "pair_entities": entity_of[batch.pairs],
        }

    def mention_marks(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the mentions and a mark for each: two an entity type, for a first position and the rest.

        An encoder that pools entities gets each position again, with the mark of its entity.
        """
        mentions = batch.mentions.copy()
        mentions[:, :TYPE] += np.repeat(batch.first_words, batch.mention_counts)[:, None]
        mentions = np.unique(mentions, axis=0)
        positions, counts = self.positions_in(batch, mentions[:, START], mentions[:, END])
        marks = 2 * np.repeat(mentions[:, TYPE], counts)
        marks[starts_of(counts)] += 1
        if self.own.pools_entities:
            numbers = 2 * self.settings.type_count + np.repeat(mentions[:, GROUP] % GROUP_MARKS, counts)
            return np.tile(positions, 2), np.concatenate([marks, numbers])
        return positions, marks

    def positions_in(self, batch: Batch, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of some ranges of words, end to end, and how many each range has."""
        word_starts, word_ends = self.word_positions(batch)
        firsts = word_starts[np.minimum(starts, len(word_starts) - 1)]
        counts = np.where(ends > starts, word_ends[ends - 1] - firsts, 0)
        return ranges(firsts, counts), counts


def within_spans(states: np.ndarray, inputs: Arrays) -> tuple[np.ndarray, Arrays]:
    """The states that some span holds, and what `collate_spans` gave with its positions counted among those."""
    starts, ends = np.asarray(inputs["span_starts"]), np.asarray(inputs["span_ends"])
    is_held = np.zeros(len(states), dtype=bool)
    is_held[ranges(starts, ends - starts)] = True
    counts = is_held.cumsum()
    return states[is_held], {**inputs, "span_starts": counts[starts] - 1, "span_ends": counts[ends - 1]}


def rivalries(pairs: np.ndarray, relatable: np.ndarray) -> np.ndarray:
    """[pairs, 2]: where each pair's mentions first stand in the flattened `pairs`.

    A pair whose types allow no relation is nobody's rival, so prediction can leave it out.
    """
    apart = -1 - np.arange(pairs.size).reshape(-1, 2)
    _, firsts, inverse = np.unique(np.where(relatable[:, None], pairs, apart), return_index=True, return_inverse=True)
    return firsts[inverse].reshape(-1, 2)


def pair_parts(inputs: Arrays, positions: int) -> Iterator[Arrays]:
    """A batch's pairs, cut into runs that each pool about so many positions. Rivals stay together."""
    pooled, starts = inputs["pooled_positions"], np.asarray(inputs["pooled_starts"])
    pair_edges = np.append(starts[::POOLED_SPANS], len(pooled))
    cuts = np.arange(len(pair_edges) - 1)
    if "pair_rivalries" in inputs:
        earliest_rival = np.minimum.accumulate(np.min(inputs["pair_rivalries"], axis=1)[::-1])[::-1] // 2
        cuts = cuts[earliest_rival == cuts]
    firsts = cuts[np.unique(pair_edges[cuts] // positions, return_index=True)[1]]
    for first, after in pairwise([*firsts, len(pair_edges) - 1]):
        part = {name: values[first:after] for name, values in inputs.items() if name.startswith("pair_")}
        if "pair_rivalries" in part:
            part["pair_rivalries"] = np.subtract(part["pair_rivalries"], 2 * first)
        yield {
            **inputs,
            **part,
            "pooled_positions": pooled[pair_edges[first] : pair_edges[after]],
            "pooled_starts": starts[POOLED_SPANS * first : POOLED_SPANS * after] - pair_edges[first],
        }


def _counts_between(batch: Batch) -> np.ndarray:
    """[pairs, 3]: whether each mention is the other's nearest of its type, as rows of one table."""
    types, (first, second) = batch.mentions[:, TYPE], batch.pairs.T
    so_far = (types[:, None] == np.arange(types.max(initial=0) + 1)).cumsum(0)  # [mentions, types]
    of_same_type = [so_far[second - 1, types[end]] - so_far[first, types[end]] for end in (first, second)]
    counts = np.column_stack([second - first - 1, *of_same_type])
    return np.minimum(counts, COUNT_LIMITS) + _FIRST_COUNT_ROWS

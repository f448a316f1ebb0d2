"""The convolutional encoder's inputs: each word's pieces, its shape and its neighbours."""

from functools import cached_property

import numpy as np

from hf_relx.features.batch import Batch, Column, ranges, starts_of
from hf_relx.features.encoding import WORD_PIECES, Arrays
from hf_relx.features.family_settings import CnnSettings
from hf_relx.features.pieces import WordNumbers
from hf_relx.features.shapes import AFFIXES, affixes, letter_case, spacings
from hf_relx.features.spans import SpanEncoding
from hf_relx.text.layout import Budget
from hf_relx.text.passage import Passage

# The layers take these in turn.
DILATIONS = (1, 2, 4)
# An export holds the narrowed vectors of so many pieces. A vocabulary lists its commonest first.
WHOLE_WORDS = 32_768
_DOCUMENT_WORDS = 512
_STEPS = np.multiply.outer(DILATIONS, (-1, 0, 1))[:, None]  # [dilations, 1, 3]


class CnnEncoding(SpanEncoding[CnnSettings]):
    tokenizer_file = WORD_PIECES

    @cached_property
    def _numbers(self) -> WordNumbers:
        known = self.tokenizer.known
        return WordNumbers(lambda word: [letter_case(word), *affixes(word), *known(word)], fixed=1 + AFFIXES)

    @property
    def budget(self) -> Budget | None:
        return Budget(_DOCUMENT_WORDS) if any(head.relates_entities for head in self.settings.heads) else None

    def encode_passage(self, passage: Passage) -> dict[str, Column]:
        return {"word_numbers": self._numbers.column(passage.words), "spacings": spacings(passage)}

    def collate_passages(self, batch: Batch) -> Arrays:
        fixed, pieces, piece_starts = self._numbers.unpacked(batch.values("word_numbers"))
        inputs: Arrays = {
            "pieces": pieces,
            "piece_starts": piece_starts,
            "word_shapes": self.word_shapes(batch, fixed[:, 0]),
            "affixes": fixed[:, 1:].copy(),
            "neighbours": _neighbours(batch.lengths),
        }
        if not self.own.finds_mentions:
            inputs["marked_words"], inputs["word_marks"] = self.mention_marks(batch)
        return inputs

    def word_positions(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        words = np.arange(batch.lengths.sum())
        return words, words + 1

    def position_counts(self, batch: Batch) -> np.ndarray:
        return batch.lengths


def _neighbours(lengths: np.ndarray) -> np.ndarray:
    """[dilations, words, 3]. Beyond its passage, a word's neighbour is a row of zeros that follows the last word."""
    words, reach = np.arange(lengths.sum()), max(DILATIONS)
    places = words + reach * np.arange(1, len(lengths) + 1).repeat(lengths)
    with_gaps = np.full(places[-1] + 1 + reach, len(words))
    with_gaps[places] = words
    return with_gaps.take(places[:, None] + _STEPS)


def with_whole_words_apart(inputs: Arrays, table_size: int = WHOLE_WORDS) -> Arrays:
    """What `collate_passages` gave, for an export, which looks up a word of one piece and works out only the others.

    A word with no pieces is added last, since ONNX Runtime 1.20 fails if there is nothing to work out.
    """
    pieces = np.asarray(inputs["pieces"])
    edges = np.concatenate([inputs["piece_starts"], [len(pieces), len(pieces)]])
    starts, counts = edges[:-1], edges[1:] - edges[:-1]
    first_pieces = np.append(pieces, 0)[starts]
    is_whole = (counts == 1) & (first_pieces < table_size)
    (others,) = (~is_whole).nonzero()
    return {
        **inputs,
        "whole_words": first_pieces * is_whole,
        "other_words": others,
        "pieces": pieces[ranges(starts[others], counts[others])],
        "piece_starts": starts_of(counts[others]),
    }

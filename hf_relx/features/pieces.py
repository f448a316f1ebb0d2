"""Word pieces, with the pieces that belong to each word."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from hf_relx.text.passage import Passage

# This many cover nearly all of a language's running text, in about 10 MB for each cache.
CACHED_WORDS = 50_000


class WordNumbers:
    """Some integers for each word, none of them negative: `fixed` of them, and then any number of pieces.

    They are kept as bytes, each word's after a -1, so a passage takes one look-up a word and no loop in Python.
    """

    def __init__(self, numbers_of: Callable[[str], Sequence[int]], fixed: int = 0) -> None:
        self._packed = lru_cache(CACHED_WORDS)(lambda word: array("i", [-1, *numbers_of(word)]).tobytes())
        self._places = np.arange(1 + fixed)

    def column(self, words: Iterable[str]) -> np.ndarray:
        return np.frombuffer(b"".join(map(self._packed, words)), np.intc)

    def unpacked(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From columns end to end: the fixed numbers as [words, fixed], the pieces, and where each word's start."""
        (firsts,) = (columns < 0).nonzero()
        places, is_piece = firsts[:, None] + self._places, np.ones(len(columns), dtype=bool)
        is_piece[places] = False
        return columns[places[:, 1:]], columns[is_piece], firsts - len(self._places) * np.arange(len(firsts))


class Pieces(NamedTuple):
    """Word i has the pieces from `starts[i]` up to `ends[i]`: at least one, and perhaps one that a neighbour shares."""

    ids: list[int]
    starts: list[int]
    ends: list[int]


class WordPieces:
    def __init__(self, definition: str) -> None:
        """`definition` is a `tokenizers` tokenizer as JSON."""
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" in a user's text is text.
        self._tokenizer.encode_special_tokens = True
        self._unknown = self._tokenizer.token_to_id(getattr(self._tokenizer.model, "unk_token", None) or "<unk>")
        framed = self._tokenizer.encode("a")
        inner = [index for index, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening, self.closing = framed.ids[: inner[0]], framed.ids[inner[-1] + 1 :]
        self.every = lru_cache(CACHED_WORDS)(self._every)
        self.known_pieces = WordNumbers(self.known)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.definition,)

    def word_by_word(self, passage: Passage) -> Pieces:
        """As if a space stood before every word."""
        pieces = list(map(self.every, passage.words))
        edges = list(accumulate(map(len, pieces), initial=0))
        return Pieces([piece for word in pieces for piece in word], edges[:-1], edges[1:])

    def as_written(self, passage: Passage) -> Pieces:
        """The tokenizer's own pieces for the passage, with any white space between words as one space."""
        parts, word_starts = [], []
        length, previous_end = 0, passage.offsets[0][0]
        for word, (start, end) in zip(passage.words, passage.offsets, strict=True):
            if start != previous_end:
                parts.append(" ")
                length += 1
            parts.append(word)
            word_starts.append(length)
            length, previous_end = length + len(word), end
        encoded = self._tokenizer.encode("".join(parts), add_special_tokens=False)
        if not (offsets := encoded.offsets):
            return self.word_by_word(passage)
        piece_starts, piece_ends = zip(*offsets, strict=True)
        starts, ends = [], []
        for word, start in zip(passage.words, word_starts, strict=True):
            # A word that the tokenizer drops, such as a zero-width space, borrows a neighbour's piece.
            first = min(bisect_right(piece_ends, start), len(offsets) - 1)
            starts.append(first)
            ends.append(max(bisect_left(piece_starts, start + len(word)), first + 1))
        return Pieces(encoded.ids, starts, ends)

    def _split(self, word: str) -> list[int]:
        # Byte-level vocabularies spell a word's start with the space before it.
        return self._tokenizer.encode(" " + word, add_special_tokens=False).ids

    def _every(self, word: str) -> list[int]:
        """At least one piece, so that every word has a state."""
        return self._split(word) or [self._unknown or 0]

    def known(self, word: str) -> list[int]:
        """The pieces that have a vector, trying lower case next."""
        for spelling in (word, word.lower()):
            if pieces := [piece for piece in self._split(spelling) if piece != self._unknown]:
                return pieces
        return []

"""Work on a word is remembered, since a few thousand words make up most of any text."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

# This many cover nearly all of a language's running text, in about 10 MB for each cache.
CACHED_WORDS = 50_000


class WordNumbers:
    """Some integers for each word. They are kept as bytes, so a passage's are joined with no loop in Python."""

    def __init__(self, numbers_of: Callable[[str], Sequence[int]]) -> None:
        self._packed = lru_cache(CACHED_WORDS)(lambda word: array("q", numbers_of(word)).tobytes())

    def of(self, words: Iterable[str]) -> np.ndarray:
        """All the words' integers, end to end."""
        return np.frombuffer(b"".join(map(self._packed, words)), np.int64)

    def with_counts(self, words: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The same, and how many each word has."""
        packed = list(map(self._packed, words))
        numbers = np.frombuffer(b"".join(packed), np.int64)
        return numbers, np.fromiter(map(len, packed), np.int64, len(packed)) // numbers.itemsize

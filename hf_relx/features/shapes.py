"""What a word looks like. That says much about names, and an uncased vocabulary hides it."""

from itertools import compress, count, pairwise
from zlib import crc32

import numpy as np

from hf_relx.features.batch import Batch
from hf_relx.features.settings import ModelSettings
from hf_relx.text.passage import Passage

_CASES = 7
_LOWER, _NUMBER, _SYMBOL, _INITIAL, _CAPITALS, _TITLE, _MIXED = range(_CASES)
# In a sentence without a capital, small letters do not say that a word is no name, so they have shapes of their own.
_CASELESS = 3 * _CASES
_SPACINGS = _IN_ORDINARY_TEXT, _SPACED, _ATTACHED = range(3)
_STOPS = {",", "."}
AFFIX_BUCKETS, AFFIXES = 2048, 3


def shape_count(settings: ModelSettings) -> int:
    return _CASELESS + len(_SPACINGS) * settings.reads_any_case


def spacings(passage: Passage) -> np.ndarray:
    """In text that was tokenised, whether a space stands before each word.

    In "in Oslo , U.S. troops" a full stop with no space before it is part of a name; in ordinary text it says nothing.
    """
    offsets = passage.offsets
    for index in compress(count(), map(_STOPS.__contains__, passage.words)):
        if index and offsets[index][0] != offsets[index - 1][1]:
            return np.array(
                [_SPACED, *(_ATTACHED if end == start else _SPACED for (_, end), (start, _) in pairwise(offsets))]
            )
    return np.zeros(len(offsets), np.int64)


def word_shapes(batch: Batch, cases: np.ndarray, *, marks_caseless: bool) -> np.ndarray:
    """Each word's letter case and its spacing, as one number."""
    spacing, edges = batch.values("spacings"), batch.sentence_edges
    shapes = cases + _CASES * spacing
    if not marks_caseless:
        return shapes
    is_caseless = (np.maximum.reduceat(cases, edges[:-1]) < _INITIAL).repeat(edges[1:] - edges[:-1])
    return np.where(is_caseless & (cases == _LOWER), _CASELESS + spacing, shapes)


def affixes(word: str) -> list[int]:
    """Hashes of a word's first three letters, its last three and its last two."""
    lower = word.lower()
    return [crc32(affix.encode()) % AFFIX_BUCKETS for affix in (f"{lower[:3]}<", f">{lower[-3:]}", lower[-2:])]


def letter_case(word: str) -> int:
    if word.islower():
        return _LOWER
    if not word[0].isalpha():
        return _NUMBER if word.isdigit() else _SYMBOL
    if word.isupper():
        return _INITIAL if len(word) == 1 else _CAPITALS
    return _TITLE if word.istitle() else _MIXED

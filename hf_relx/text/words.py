"""Words as character spans, by rules that need no model and suit any script."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import chain, pairwise

import regex

from hf_relx.data.record import Record, Span

# In these scripts no space shows where a name ends, so each character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(
    rf"[[\p{{L}}\p{{M}}\xad\u200c\u200d]--[{_UNSPACED}]]{{1,100}}|\d{{1,100}}|[^\s\x1c-\x1f]\p{{M}}{{0,8}}", regex.V1
)
# The same rule for ASCII, on which the standard library is twice as fast.
_ASCII_WORD = re.compile(r"[A-Za-z]{1,100}|[0-9]{1,100}|\S")


def plain_words(record: Record) -> list[Span]:
    """Runs of letters, runs of digits, and every other character that is not white space.

    "Ida's 5mL" has the words Ida, ', s, 5 and mL. A record's own tokens can only cut these further, so a model reads
    a text in the same way with and without them.
    """
    text = record["text"]
    if text.isascii():
        words = list(map(re.Match.span, _ASCII_WORD.finditer(text)))
    else:
        words = [word.span() for word in _WORD.finditer(text)]
    return cut_words(words, chain.from_iterable(record["tokens"])) if "tokens" in record else words


def given_tokens(record: Record) -> list[Span]:
    return [(start, end) for start, end in record.get("tokens", ())]


def cut_words(words: list[Span], edges: Iterable[int]) -> list[Span]:
    """Split each word at the character offsets that fall inside it."""
    cuts = sorted(set(edges))
    if not cuts:
        return words
    parts: list[Span] = []
    for start, end in words:
        inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
        parts += pairwise([start, *inside, end])
    return parts

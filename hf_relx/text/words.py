"""Words as character spans, by rules that need no model and suit any script."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import chain, pairwise

import regex

from hf_relx.data.record import Record, Span

# In these scripts no space shows where a name ends, so each character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# The standard library is twice as fast as `regex` but knows no scripts, so it reads a stand-in for each character.
_KINDS = {
    "\x80": regex.compile(rf"[\p{{M}}--[{_UNSPACED}]]", regex.V1),
    "\x81": regex.compile(r"\p{M}"),
    "a": regex.compile(rf"[[\p{{L}}\xad\u200c\u200d]--[{_UNSPACED}]]", regex.V1),
    "0": regex.compile(r"\d"),
    " ": regex.compile(r"[\s\x1c-\x1f]"),
}
_WORD = re.compile(r"[A-Za-z\x80]{1,100}|[0-9]{1,100}|\S[\x80\x81]{0,8}")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^A-Za-z]*")


class _StandIns(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        self[code] = next((stand_in for stand_in, kind in _KINDS.items() if kind.match(chr(code))), "?")
        return self[code]


_STAND_INS = _StandIns()


def plain_words(record: Record) -> list[Span]:
    """Runs of letters, runs of digits, and every other character that is not white space.

    "Ida's 5mL" has the words Ida, ', s, 5 and mL. A record's own tokens can only cut these further, so a model reads
    a text in the same way with and without them.
    """
    text = _BEYOND_ASCII.sub(lambda run: run[0].translate(_STAND_INS), record["text"])
    words = list(map(re.Match.span, _WORD.finditer(text)))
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

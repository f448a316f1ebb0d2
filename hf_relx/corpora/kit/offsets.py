"""Find a mention's code points from what a format gives: a tool's offsets, token numbers or only its words."""

import re
import reprlib
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, product
from typing import Literal, NamedTuple

import regex

from hf_relx.corpora.findings import Fault, refuse_past
from hf_relx.corpora.kit.fields import Fields
from hf_relx.data.normalize import quote_mismatch
from hf_relx.data.record import MAX_CHARACTERS, MAX_MENTIONS, Entity, Span

OffsetUnit = Literal["code-points", "utf-16", "graphemes"]
RulerUnit = Literal[OffsetUnit, "utf-8"]

# Checking a quote costs its length, so nested giants could otherwise take hours.
_COMPARED_CHARACTERS = 2_000
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS))
# In these scripts words have no spaces between them, or take particles without one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_LETTER}){_LETTER}|(?<=\d)[.,:]\d|(?<=\d[.,:])\d")


class Quote(NamedTuple):
    """A tool's offsets, with the text that it says they hold if it says."""

    start: int
    end: int
    text: str | None = None


@dataclass
class Ruler:
    """A text, and one way of counting along it. `lead` is how much the tool counted before the text begins."""

    text: str
    unit: RulerUnit = "code-points"
    lead: int = 0

    def span(self, quote: Quote) -> Span:
        """The code points that a quote covers, less any white space at its edges, unless that is all it has."""
        start, end = self.position(quote.start), self.position(quote.end)
        where = f"offsets {quote.start}..{quote.end}"
        if quote.start >= quote.end:
            raise Fault(f"{where} are {'empty' if quote.start == quote.end else 'reversed'}")
        if start is None or end is None:
            raise Fault(f"{where}, counted in {self.unit}, do not fit the text of {len(self.text):,} characters")
        found = self.text[start : min(end, start + _COMPARED_CHARACTERS)]
        if quote.text is not None:
            ours, theirs = _squeezed(found), _squeezed(quote.text)
            if ours != theirs and not (end - start > len(found) and theirs.startswith(ours)):
                raise Fault(quote_mismatch(quote.text, found, quote.start, quote.end))
        if not found.strip():
            return start, end
        ending = self.text[max(start, end - _COMPARED_CHARACTERS) : end]
        return start + len(found) - len(found.lstrip()), end - len(ending) + len(ending.rstrip())

    def fits(self, quote: Quote) -> bool:
        try:
            self.span(quote)
        except Fault:
            return False
        return True

    def marks_words(self, quotes: Sequence[Quote]) -> bool:
        """Whether all cover whole words, which is the only sign of the right unit where nothing is quoted."""
        for quote in quotes:
            start, end = self.position(quote.start), self.position(quote.end)
            if start is None or end is None or start >= end or not is_whole_word(self.text, (start, end)):
                return False
            # A stray mention of white space says nothing of the unit, unless it is the only one.
            is_stray = len(quotes) > 1 and end - start <= 2 and self.text[start:end].isspace()
            if (self.text[start].isspace() or self.text[end - 1].isspace()) and not is_stray:
                return False
        return True

    def position(self, offset: int) -> int | None:
        """None for an offset that is outside the text or inside a character."""
        position = self._convert(max(offset - self.lead, 0)) if offset >= 0 else None
        return position if position is not None and position <= len(self.text) else None

    @cached_property
    def _convert(self) -> Callable[[int], int | None]:
        if self.unit == "graphemes":
            edges = [0, *(match.end() for match in regex.finditer(r"\X", self.text))]
            return lambda offset: edges[offset] if offset < len(edges) else None
        if self.unit == "code-points":
            return lambda offset: offset
        if self.unit == "utf-8":
            sizes = (len(character.encode(errors="replace")) for character in self.text)
            return {offset: position for position, offset in enumerate(accumulate(sizes, initial=0))}.get
        astral = re.finditer("[\U00010000-\U0010ffff]", self.text)
        second_halves = [match.end() + before for before, match in enumerate(astral)]

        def from_utf16(offset: int) -> int | None:
            before = bisect_left(second_halves, offset)
            return None if second_halves[before : before + 1] == [offset] else offset - before

        return from_utf16


def best_ruler(
    texts: Sequence[str],
    quotes: Sequence[Quote],
    *,
    leads: Sequence[int] = (0,),
    units: Sequence[RulerUnit] = ("code-points", "utf-16"),
) -> Ruler:
    """Of these forms of a text, counted in these units, the first that the most quotes fit.

    Tools have changed their unit between versions, and line ends or accents get converted after annotation. The
    quoted text shows which happened; a mention that fits no ruler is reported against the best one.
    """
    refuse_past_limits(texts[0], len(quotes))
    forms = dict.fromkeys([*texts, *map(composed, texts)])
    rulers = [Ruler(text, unit, lead) for unit, lead, text in product(units, leads, forms)]
    for ruler in rulers:
        if all(map(ruler.fits, quotes)):
            return ruler
    return max(rulers, key=lambda ruler: sum(map(ruler.fits, quotes)))


def refuse_past_limits(text: str, mentions: int) -> None:
    refuse_past(len(text), MAX_CHARACTERS, "characters")
    refuse_past(mentions, MAX_MENTIONS, "mentions")


def composed(text: str) -> str:
    """The text with each letter and its accents as one character, where macOS writes several."""
    # Composing is quadratic in the length of a run of accents.
    return text if text.isascii() or regex.search(r"\p{M}{30}", text) else unicodedata.normalize("NFC", text)


def _squeezed(text: str) -> str:
    # Tools trim a quote, and write a line break in it as a space or as the two characters \n. Spreadsheets double '"'.
    return composed("".join(text.replace("\\n", "").replace('"', "").split()))


class TokenizedText:
    """Sentences of tokens joined by single spaces."""

    def __init__(self, sentences: list[object]) -> None:
        # The numbers of each sentence's tokens, counted over the whole text.
        self.sentence_tokens: list[range] = []
        self._spans: list[list[int]] = []
        self._sentence_spans: list[list[int]] = []
        words: list[str] = []
        position = 0
        for sentence in sentences:
            if not isinstance(sentence, list) or not all(isinstance(token, str) for token in sentence):
                raise Fault(f"a sentence must be a list of strings, not {reprlib.repr(sentence)}")
            self.sentence_tokens.append(range(len(words), len(words) + len(sentence)))
            start = position
            for token in sentence:
                words.append(with_brackets(token))
                self._spans.append([position, position + len(words[-1])])
                position += len(words[-1]) + 1
                refuse_past(position - 1, MAX_CHARACTERS, "characters")
            if any(sentence):
                self._sentence_spans.append([start, position - 1])
        self.text = " ".join(words)

    def fields(self) -> Fields:
        tokens = [[start, end] for start, end in self._spans if start < end]
        return {"text": self.text, "sentences": self._sentence_spans, "tokens": tokens}

    def mention(self, first: int, last: int, *, of: object) -> Entity:
        """The characters from token `first` to token `last`, both included. `of` is what a fault quotes."""
        if not 0 <= first <= last < len(self._spans):
            raise Fault(f"{reprlib.repr(of)} is not a span of one or more of the {len(self._spans)} tokens")
        return {"start": self._spans[first][0], "end": self._spans[last][1]}


def with_brackets(token: str) -> str:
    """The token with brackets where the Penn Treebank writes -LRB- and its kin."""
    return _BRACKET.sub(lambda match: _BRACKETS[match[0]], token) if "B-" in token else token


def is_whole_word(text: str, span: Span) -> bool:
    """False for the "Ann" of "Annex", and for the "500" of "1,500"."""
    return not any(_INSIDE_WORD.match(text, edge) for edge in span)

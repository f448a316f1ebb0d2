"""Find a string in a text."""

import re
import unicodedata
from collections.abc import Iterator

import regex

from hf_relx.data.record import Span

# In these scripts words have no spaces between them, or take particles without one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_INSIDE_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{2}}")
# A word processor curls what a keyboard or a language model writes straight.
_LOOKALIKES = {character: f"[{group}]" for group in ("'‘’", '"“”', "-‐‑–—") for character in group}


def occurrences(text: str, mention: str) -> Iterator[Span]:
    start = -1
    while (start := text.find(mention, start + 1)) >= 0:
        yield start, start + len(mention)


def is_whole_word(text: str, span: Span) -> bool:
    """False for the "Ann" of "Annex"."""
    return not any(edge > 0 and _INSIDE_WORD.match(text, edge - 1) for edge in span)


def loose_occurrences(text: str, mention: str, *, any_case: bool = True) -> Iterator[Span]:
    """Where the mention stands with other case, spacing, composition of accents, or shape of quotes and dashes."""
    accented = (unicodedata.normalize("NFC", mention), unicodedata.normalize("NFD", mention))
    forms = {r"\s+".join(map(_word_pattern, form.split())) for form in accented}
    matches = re.finditer("|".join(sorted(forms)), text, re.IGNORECASE if any_case else re.NOFLAG)
    return (match.span() for match in matches)


def _word_pattern(word: str) -> str:
    return "".join(_LOOKALIKES.get(character) or re.escape(character) for character in word)

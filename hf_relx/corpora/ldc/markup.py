"""Clean text from a source file, with a map from the annotation's offsets onto it.

The sources are not well-formed, and any XML or HTML parser would move the offsets, so tags are found by pattern.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from html.entities import html5

from hf_relx.data.record import Span

# These fall inside sentences. Every other tag ends one.
_INLINE_TAG = re.compile(r"</?(a|img|b|i|u|em|strong|span|snip|squish|annotation)[\s/>]", re.IGNORECASE)
# ACE's offsets are defined by this rule.
_ACE_TAG = re.compile(r"<[^>]*>")
# ERE includes plain text, where "<" may be just that. Some files end in "</DOC".
_ERE_TAG = re.compile(r"</?[A-Za-z][\w:-]*+(?:[\s/][^<>]*+)?>|<[?!][^<>]*+>|</[A-Za-z]++\s*+\Z")
_ESCAPE = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});|\r\n?")


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _meaning(match[0]), text)


def _meaning(escape: str) -> str:
    if escape[0] == "\r":
        return "\n"
    return html.unescape(escape) if escape[1] == "#" else html5.get(escape[1:], escape)


class SourceText:
    """`counted` is the string that the annotation's offsets index, and `text` is what a person would read."""

    def __init__(self, raw: str, *, tags_count: bool) -> None:
        counted: list[str] = []
        self._characters: list[str] = []
        self._offsets: list[int] = []  # where in `counted` each character comes from
        offset, after_block = 0, False
        for prose, tag in _pieces(raw, tags_count):
            skipped = len(prose) - len(prose.lstrip()) if after_block or not self._characters else 0
            if skipped < len(prose):
                self._separate(prose[skipped], offset, after_block)
                self._add_prose(prose[skipped:], offset + skipped)
                after_block = False
            after_block = after_block or bool(tag and not _INLINE_TAG.match(tag))
            counted.append(prose + tag if tags_count else prose)
            offset += len(counted[-1])
        self.counted = "".join(counted)
        self.text = "".join(self._characters).rstrip()

    def locate(self, start: int, end: int) -> Span | None:
        """Where a span of `counted` lies in `text`, less outer white space. None if it is all markup."""
        first, last = bisect_left(self._offsets, start), bisect_left(self._offsets, end)
        covered = self.text[first:last]
        if not (length := len(covered.strip())):
            return None
        first += len(covered) - len(covered.lstrip())
        return first, first + length

    def _separate(self, following: str, offset: int, after_block: bool) -> None:
        if after_block:
            while self._characters and self._characters[-1].isspace():
                self._characters.pop()
                self._offsets.pop()
        if self._characters and after_block:
            self._add("\n\n", [offset] * 2)
        elif self._characters and self._characters[-1].isalnum() and following.isalnum():
            self._add(" ", [offset])

    def _add_prose(self, prose: str, offset: int) -> None:
        position = 0
        for match in _ESCAPE.finditer(prose):
            if (meaning := _meaning(match[0])) != match[0]:
                self._add(prose[position : match.start()], range(offset + position, offset + match.start()))
                self._add(meaning, [offset + match.start()] * len(meaning))
                position = match.end()
        self._add(prose[position:], range(offset + position, offset + len(prose)))

    def _add(self, characters: str, offsets: list[int] | range) -> None:
        self._characters += characters
        self._offsets += offsets


def _pieces(raw: str, tags_count: bool) -> Iterator[tuple[str, str]]:
    """Each stretch of prose and the tag after it."""
    # Stopping at the last ">" keeps a run of unclosed "<" from taking quadratic time.
    tags = _ERE_TAG.finditer(raw) if tags_count else _ACE_TAG.finditer(raw, 0, raw.rfind(">") + 1)
    position = 0
    for tag in tags:
        yield raw[position : tag.start()], tag[0]
        position = tag.end()
    yield raw[position:], ""

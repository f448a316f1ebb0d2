"""Clean a source file's text, and check every mention against what its offsets point at there."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5
from typing import NamedTuple

from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.ldc.plan import AnnotatedMention, Annotation, Copy
from hf_relx.corpora.ldc.release import File
from hf_relx.data.errors import InputError
from hf_relx.data.record import MAX_CHARACTERS, Span

# These fall inside sentences. Every other tag ends one.
_INLINE_TAG = re.compile(r"</?(a|img|b|i|u|em|strong|span|snip|squish|annotation)[\s/>]", re.IGNORECASE)
# ACE's offsets are defined by this rule.
_ACE_TAG = re.compile(r"<[^>]*>")
# ERE includes plain text, where "<" may be just that. Some files end in "</DOC".
_ERE_TAG = re.compile(r"</?[A-Za-z][\w:-]*+(?:[\s/][^<>]*+)?>|<[?!][^<>]*+>|</[A-Za-z]++\s*+\Z")
_ESCAPE = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});|\r\n?")
# Moves of a span's start and end that the releases are known to need. Each is taken only if the text then matches.
_NUDGES = [(0, 0), (-1, -1), (1, 1), (-1, 0), (1, 0)]
_ONLY_HEAD = "mentions cut down to their head, as the extent's text is not at its offsets"
_ONLY_EXTENT = "mentions whose extent stands in for a head that was not found in it"
_MOVED = "mentions moved by one character to match their text"


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _meaning(match[0]), text)


def _meaning(escape: str) -> str:
    if escape[0] == "\r":
        return "\n"
    return html.unescape(escape) if escape[1] == "#" else html5.get(escape[1:], escape)


class SourceText:
    """`counted` is the string that the annotation's offsets index, and `text` is what a person would read.

    The sources are not well-formed, and any XML or HTML parser would move the offsets, so tags are found by pattern.
    """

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


# A thread's fragments come one after another.
_cached_source = lru_cache(maxsize=2)(SourceText)


class AlignedMention(NamedTuple):
    """Where a mention's extent and head were found in `SourceText.counted`. Either may stand in for the other."""

    mention: AnnotatedMention
    extent: Span | None
    head: Span | None
    # As the report words it.
    flaw: str | None


class Alignment(NamedTuple):
    source: SourceText
    annotation: Annotation
    mentions: list[AlignedMention]

    @property
    def mismatches(self) -> list[str]:
        return [aligned.mention.id for aligned in self.mentions if aligned.flaw not in (None, _MOVED)]

    @property
    def flaws(self) -> tuple[int, int]:
        return len(self.mismatches), sum(aligned.flaw == _MOVED for aligned in self.mentions)

    @property
    def usable(self) -> bool:
        """If most mentions are astray, the source is the wrong one and the others match by luck."""
        return 2 * sum(aligned.extent is None for aligned in self.mentions) <= len(self.mentions)


def align(copy: Copy, annotation: Annotation, *, tags_count: bool) -> Alignment:
    """The source file and the reading of its line ends under which the mentions match best."""
    alignments = []
    for source in _readings(copy.sources, tags_count):
        mentions = [_place(mention, source.counted) for mention in annotation.mentions]
        alignments.append(Alignment(source, annotation, mentions))
        if alignments[-1].flaws == (0, 0):
            break
    return min(alignments, key=lambda alignment: alignment.flaws)


def _readings(files: list[File], tags_count: bool) -> Iterator[SourceText]:
    for file in files:
        try:
            raw = file.content().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{file.name}, byte {error.start}: the file is not UTF-8, as the LDC's are") from error
        if len(raw) > MAX_CHARACTERS:
            raise InputError(f"{file.name}: it has {len(raw):,} characters and the limit is {MAX_CHARACTERS:,}")
        # CRLF counts as one character in some releases and as two in others.
        for reading in dict.fromkeys([raw.replace("\r\n", "\n"), raw]):
            yield _cached_source(reading, tags_count=tags_count)


def _place(mention: AnnotatedMention, counted: str) -> AlignedMention:
    extent, head = _find(mention.extent, counted), None
    if mention.head and (mention.head.text or "").strip():
        head = _find(mention.head, counted)
    elif mention.head and extent:
        # With no text of its own to check, a head moves with its extent.
        shift = extent[1] - mention.extent.end
        head = (mention.head.start + shift, mention.head.end + shift)
    if not extent:
        return AlignedMention(mention, head, head, _ONLY_HEAD)
    if mention.head and not (head and extent[0] <= head[0] < head[1] <= extent[1]):
        return AlignedMention(mention, extent, extent, _ONLY_EXTENT)
    is_moved = extent != mention.extent[:2] or (mention.head and head != mention.head[:2])
    return AlignedMention(mention, extent, head, _MOVED if is_moved else None)


def _find(quote: Quote, counted: str) -> Span | None:
    for start_nudge, end_nudge in _NUDGES:
        start, end = quote.start + start_nudge, quote.end + end_nudge
        found = counted[start:end]
        if 0 <= start < end <= len(counted) and (found == quote.text or _bare(found) == _bare(quote.text or "")):
            return start, end
    return None


def _bare(text: str) -> str:
    """Annotation files rewrap lines, and escape "&" once or twice."""
    return "".join(unescape(unescape(text)).split())

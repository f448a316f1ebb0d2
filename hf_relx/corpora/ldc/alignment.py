"""Check every mention against the source text that its offsets point at."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from hf_relx.corpora.ldc.annotation import Annotation, Copy, Mention, Quote
from hf_relx.corpora.ldc.files import File
from hf_relx.corpora.ldc.markup import SourceText, unescape
from hf_relx.data.errors import InputError
from hf_relx.data.record import MAX_CHARACTERS, Span

# Moves of a span's start and end that the releases are known to need. Each is taken only if the text then matches.
_NUDGES = [(0, 0), (-1, -1), (1, 1), (-1, 0), (1, 0)]


@dataclass(frozen=True)
class Placed:
    """A mention, and where its extent and head were found in `SourceText.counted`; None where they were not."""

    mention: Mention
    extent: Span | None
    head: Span | None

    @property
    def matches(self) -> bool:
        return self.extent is not None and (self.head is not None or self.mention.head is None)

    @property
    def moved(self) -> bool:
        sides = [(self.extent, self.mention.extent), (self.head, self.mention.head)]
        return any(span and quote and span != (quote.start, quote.end) for span, quote in sides)


@dataclass
class Alignment:
    source: SourceText
    annotation: Annotation
    mentions: list[Placed]

    @property
    def mismatches(self) -> list[Placed]:
        return [placed for placed in self.mentions if not placed.matches]

    @property
    def flaws(self) -> tuple[int, int]:
        return len(self.mismatches), sum(placed.moved for placed in self.mentions)

    @property
    def usable(self) -> bool:
        """If most mentions are astray, the source is the wrong one and the others match by luck."""
        return 2 * sum(not (placed.extent or placed.head) for placed in self.mentions) <= len(self.mentions)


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
            yield _source(reading, tags_count)


@lru_cache(maxsize=2)  # a thread's fragments come one after another
def _source(raw: str, tags_count: bool) -> SourceText:
    return SourceText(raw, tags_count=tags_count)


def _place(mention: Mention, counted: str) -> Placed:
    extent, head = _find(mention.extent, counted), None
    if mention.head and mention.head.text.strip():
        head = _find(mention.head, counted)
    elif mention.head and extent:
        # With no text of its own to check, a head moves with its extent.
        shift = extent[1] - mention.extent.end
        head = (mention.head.start + shift, mention.head.end + shift)
    if extent and head and not extent[0] <= head[0] < head[1] <= extent[1]:
        head = None
    return Placed(mention, extent, head)


def _find(quote: Quote, counted: str) -> Span | None:
    for start_nudge, end_nudge in _NUDGES:
        start, end = quote.start + start_nudge, quote.end + end_nudge
        if 0 <= start < end <= len(counted) and _same(counted[start:end], quote.text):
            return start, end
    return None


def _same(found: str, quoted: str) -> bool:
    return found == quoted or _bare(found) == _bare(quoted)


def _bare(text: str) -> str:
    """Annotation files rewrap lines, and escape "&" once or twice."""
    return "".join(unescape(unescape(text)).split())

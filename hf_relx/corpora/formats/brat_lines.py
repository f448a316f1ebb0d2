"""The lines of a standoff file, and the offsets and quoted text of a mention's line."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hf_relx.corpora.files import read_lines
from hf_relx.corpora.offsets import Quote
from hf_relx.corpora.report import Fault, Report
from hf_relx.data.record import MAX_MENTIONS, Span

MAX_LINES = 5 * MAX_MENTIONS
MAX_QUOTE_LINES = 100

# An id has a digit or stands before a tab, so that a stray "And so" is not taken for an attribute.
_LINE = re.compile(r"(\*|#\S*|[TREAMN](?=[^\s\d]*+[\d\t])\S*)(?:\s+(.*))?", re.DOTALL)
_TABBED_ID = re.compile(r"\s*[TREAMN#*]\S*\t")
_MENTION = re.compile(r"(\S+) +(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s(.*))?", re.DOTALL)


@dataclass
class Line:
    place: str
    id: str
    body: str

    @property
    def kind(self) -> str:
        return self.id[0]


def annotation_lines(file: Path, encoding: str, report: Report) -> Iterator[Line]:
    for number, text in _joined_lines(file, encoding):
        place = f"{file}, line {number}"
        if match := _LINE.fullmatch(text := text.strip()):
            yield Line(place, match[1], match[2] or "")
        elif text:
            report.invalid(place, f"not a brat annotation: {reprlib.repr(text)}", "mention")


def parse_mention(body: str) -> tuple[str, list[Quote]]:
    """A mention's type and its fragments, of which a discontinuous mention has several."""
    if not (match := _MENTION.fullmatch(body)):
        raise Fault(f"a mention needs a type, a start and an end, not {reprlib.repr(body)}")
    entity_type, spans, quoted = match[1], _spans(match[2]), match[3]
    if len(spans) == 1:
        return entity_type, [Quote(*spans[0], quoted)]
    # Fragments are quoted with a space between them. Where the lengths do not bear that out, only offsets are checked.
    if not quoted or _quoted_length(spans) != len(quoted):
        return entity_type, [Quote(start, end) for start, end in spans]
    quotes, position = [], 0
    for start, end in spans:
        quotes.append(Quote(start, end, quoted[position : position + end - start]))
        position += end - start + 1
    return entity_type, quotes


def _joined_lines(file: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Some tools copy a mention's line breaks into its quote. The lines that complete a quote are joined to it."""
    first, held = 0, ""
    for number, line in read_lines(file, encoding=encoding):
        if number > MAX_LINES:
            raise Fault(f"it has more than the limit of {MAX_LINES:,} lines; split the document")
        if held and number - first < MAX_QUOTE_LINES and _continues(held, line):
            held += line
        else:
            yield first, held
            first, held = number, line
    yield first, held


def _continues(held: str, line: str) -> bool:
    # Where ids are followed by tabs, "M2 macrophages" can only be part of a quote.
    is_annotation = _TABBED_ID.match(line) if "\t" in held else _LINE.fullmatch(line.strip())
    if is_annotation or not (match := _LINE.fullmatch(held.strip())) or not match[1].startswith("T"):
        return False
    if not (mention := _MENTION.fullmatch(match[2] or "")) or not mention[3]:
        return False
    return len(" ".join(f"{mention[3]} {line}".split())) <= _quoted_length(_spans(mention[2]))


def _spans(offsets: str) -> list[Span]:
    numbers = [int(number) for number in re.findall(r"\d+", offsets)]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _quoted_length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans) + len(spans) - 1

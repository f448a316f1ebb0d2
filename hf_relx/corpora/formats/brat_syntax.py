"""The syntax of brat's files: the lines of a standoff file, and the relation types of a project's configuration."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hf_relx.corpora.files.decoding import read_lines
from hf_relx.corpora.findings import Fault, Report, refuse_past, stopping_at
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.data.record import MAX_MENTIONS, Span

MAX_LINES = 5 * MAX_MENTIONS
MAX_QUOTE_LINES = 100

# An id has a digit or stands before a tab, so that a stray "And so" is not taken for an attribute.
_LINE = re.compile(r"(\*|#\S*|[TREAMN](?=[^\s\d]*+[\d\t])\S*)(?:\s+(.*))?", re.DOTALL)
_TABBED_ID = re.compile(r"\s*[TREAMN#*]\S*\t")
_MENTION = re.compile(r"(\S+) +(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s(.*))?", re.DOTALL)
CONF_NAME = "annotation.conf"
# brat has no place for a whole document's fields, so our note lies beside it.
NOTE_SUFFIX = ".hf_relx"

_NUMBERED_ROLE = re.compile(r"arg-?(\d)", re.IGNORECASE)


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
        refuse_past(number, MAX_LINES, "lines")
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


class RelationTypes:
    def __init__(self, annotation_files: list[Path], encoding: str) -> None:
        self._files, self._encoding = annotation_files, encoding
        # As in brat, a folder with no configuration inherits the nearest one above it.
        folders = {file.parent.resolve() for file in annotation_files}
        self.conf_files = sorted({conf for folder in folders if (conf := _nearest_conf(folder))})
        self._roles: dict[str, list[str]] = {}
        symmetric = set()
        for conf in self.conf_files:
            with stopping_at(conf):
                for name, arguments in _declared_relations(conf, encoding):
                    self._roles.setdefault(name, [role for role in arguments if not role.startswith("<")])
                    if "symmetric" in arguments.get("<REL-TYPE>", "").split("-"):
                        symmetric.add(name)
        self.symmetric = sorted(symmetric)

    def comes_first(self, relation_type: str, role: str, other: str) -> bool:
        """Whether `role` is the head: by its number, else the configuration, else the order that most lines have."""
        if (number := _NUMBERED_ROLE.fullmatch(role)) and (other_number := _NUMBERED_ROLE.fullmatch(other)):
            return number[1] < other_number[1]
        declared = self._roles.get(relation_type, [])
        if role in declared and other in declared:
            return declared.index(role) < declared.index(other)
        as_given, reverse = (self._written_orders[relation_type, *roles] for roles in ((role, other), (other, role)))
        return as_given > reverse if as_given != reverse else role < other

    @cached_property
    def _written_orders(self) -> Counter[tuple[str, ...]]:
        orders: Counter[tuple[str, ...]] = Counter()
        for file in self._files:
            # The file's own turn to be read reports its faults.
            with suppress(Fault):
                for _, line in read_lines(file, encoding=self._encoding):
                    if len(parts := line.split()) >= 4 and line.lstrip().startswith(("R", "E")):
                        orders[parts[1], parts[2].rpartition(":")[0], parts[3].rpartition(":")[0]] += 1
        return orders


def _nearest_conf(folder: Path) -> Path | None:
    return next((conf for above in (folder, *folder.parents) if (conf := above / CONF_NAME).is_file()), None)


def _declared_relations(conf: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    section = ""
    for _, line in read_lines(conf, encoding=encoding):
        name, *rest = line.split(maxsplit=1) or [""]
        if name.startswith("["):
            section = name.lower()
        elif section == "[relations]" and rest and not name.startswith(("#", "<")):
            arguments = (argument.partition(":") for argument in rest[0].split(","))
            yield name, {role.strip(): value.strip() for role, _, value in arguments}

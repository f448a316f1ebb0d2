"""brat's standoff format: a .txt file and an .ann file for each document."""

import codecs
import re
import reprlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from hf_relx.data.record import MAX_CHARACTERS, MAX_MENTIONS, MAX_PAIRS

from .brat_conf import CONF_NAME, RelationTypes
from .files import DEFAULT_ENCODING, read_lines, read_text
from .offsets import Quote, best_ruler
from .reader import Fault, Item, Report, Source, file_by_file
from .splits import document_id, find_files, name_splits

OPTIONS: dict[str, Any] = {"event_arguments": False, "encoding": DEFAULT_ENCODING}

_MAX_LINES = 5 * MAX_MENTIONS
_LINE = re.compile(r"(\*|[TREAMN#][^\s]*)(?:\s+(.*))?", re.DOTALL)
_MENTION = re.compile(r"(\S+) +(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s(.*))?", re.DOTALL)
_NOT_KEPT = {"A": "attributes", "M": "attributes", "N": "normalisations", "#": "notes"}


class _Line(NamedTuple):
    place: str
    id: str
    body: str


def open_source(path: Path, options: dict[str, Any]) -> Source:
    found, others = find_files(path, [".ann"])
    if path.is_file() and path.suffix.lower() == ".txt":
        found = [path.with_suffix(".ann")]
    texts = {_text_file(file) for file in found}
    others = [other for other in others if other not in texts and other.name != CONF_NAME]
    files, warnings = name_splits(path, found, others, documents=True)
    types = RelationTypes(found, options["encoding"])

    def read(file: Path, report: Report) -> Iterator[Item]:
        yield str(file), {"id": document_id(path, file), **_Document(file, types, options, report).fields()}

    return Source(
        file_by_file(files, read),
        symmetric=types.symmetric,
        protocol=["brat event arguments are relations"] if options["event_arguments"] else [],
        warnings=warnings,
        other_paths=[*types.conf_files, *([] if path.is_dir() else {*found, *texts} - {path})],
    )


def _text_file(annotations: Path) -> Path:
    return annotations.with_suffix(".TXT" if annotations.suffix.isupper() else ".txt")


class _Document:
    def __init__(self, file: Path, types: RelationTypes, options: dict[str, Any], report: Report) -> None:
        self._file, self._types, self._options, self._report = file, types, options, report
        self._lines: dict[str, list[_Line]] = defaultdict(list)
        self._ids: set[str] = set()
        # An event's id leads to its trigger's mention.
        self._mention_of: dict[str, int] = {}
        self._entities: list[dict[str, Any]] = []
        self._relations: list[dict[str, Any]] = []

    def fields(self) -> dict[str, Any]:
        for needed in (self._file, _text_file(self._file)):
            if not needed.is_file():
                raise Fault(f"{needed.name} is missing; brat needs a .txt and an .ann file for each document")
        self._read_lines()
        text = self._add_mentions()
        steps = [("E", self._add_trigger), ("R", self._add_relation), ("*", self._add_equivalence)]
        for kind, add in [*steps, ("E", self._add_event_arguments)]:
            for line in self._lines[kind]:
                with self._report.at(line.place):
                    add(line.id, line.body.split())
        return {"text": text, "entities": self._entities, "relations": self._relations}

    def _read_lines(self) -> None:
        for number, line in read_lines(self._file, encoding=self._options["encoding"]):
            if number > _MAX_LINES:
                raise Fault(f"it has more than the limit of {_MAX_LINES:,} lines; split the document")
            place = f"{self._file}, line {number}"
            if not (line := line.strip()):
                continue
            if not (match := _LINE.fullmatch(line)):
                self._report.problem(place, f"not a brat annotation: {reprlib.repr(line)}")
            elif (kind := line[0]) in _NOT_KEPT:
                self._report.left_out(_NOT_KEPT[kind])
            elif match[1] in self._ids and kind != "*":
                self._report.problem(place, f"the id {match[1]} is used twice")
            else:
                self._ids.add(match[1])
                self._lines[kind].append(_Line(place, match[1], match[2] or ""))

    def _add_mentions(self) -> str:
        mentions = []
        for line in self._lines["T"]:
            with self._report.at(line.place):
                mentions.append((line, *_parse_mention(line.body)))
        text_file = _text_file(self._file)
        try:
            text = read_text(text_file, limit=MAX_CHARACTERS, encoding=self._options["encoding"])
        except Fault as fault:
            raise Fault(f"in {text_file.name}, {fault}") from None
        with text_file.open("rb") as file:
            # brat counts a byte-order mark as a character, unless an editor added it afterwards.
            leads = (0, 1) if file.read(3) == codecs.BOM_UTF8 else (0,)
        quotes = [quote for _, _, fragments in mentions for quote in fragments]
        forms = [re.sub("\r\n?", "\n", text), text] if any(quote.text for quote in quotes) else [text]
        ruler = best_ruler(forms, quotes, leads=leads)
        for line, entity_type, fragments in mentions:
            with self._report.at(line.place):
                starts, ends = zip(*map(ruler.span, fragments), strict=True)
                self._mention_of[line.id] = len(self._entities)
                self._entities.append({"start": min(starts), "end": max(ends), "type": entity_type})
                self._report.note("discontinuous mentions were widened to one span", len(fragments) > 1)
        return ruler.text

    def _add_trigger(self, event: str, parts: list[str]) -> None:
        _, trigger = _argument(parts[0] if parts else "")
        if not trigger.startswith("T"):
            raise Fault(f"an event's trigger must be a mention (T), not {trigger}")
        if (mentions := self._mentions([trigger])) is not None:
            self._mention_of[event] = mentions[0]

    def _add_relation(self, _: str, parts: list[str]) -> None:
        if len(parts) < 3 or any(":" in part for part in parts[3:4]):
            raise Fault(f"a relation needs a type and two arguments, not {reprlib.repr(' '.join(parts))}")
        (role, first), (other_role, second) = _argument(parts[1]), _argument(parts[2])
        if role.lower() == other_role.lower():
            raise Fault(f"both arguments have the role {role}, so the relation has no direction")
        self._relate(
            parts[0], *((first, second) if self._types.comes_first(parts[0], role, other_role) else (second, first))
        )

    def _add_equivalence(self, _: str, parts: list[str]) -> None:
        if len(parts) < 3:
            raise Fault("an equivalence line needs a type and at least two ids")
        members = list(dict.fromkeys(parts[1:]))
        if len(self._relations) + len(members) * (len(members) - 1) // 2 > MAX_PAIRS:
            raise Fault(f"its {len(members):,} members take the document past the limit of {MAX_PAIRS:,} relations")
        if self._mentions(members) is not None:
            for first, second in combinations(members, 2):
                self._relate(parts[0], first, second, symmetric=True)
            self._report.note("equivalence lines became a symmetric relation between every two members")

    def _add_event_arguments(self, event: str, parts: list[str]) -> None:
        if not self._options["event_arguments"]:
            self._report.left_out("event arguments (event_arguments=true reads them as relations)", len(parts[1:]))
            return
        for role, target in map(_argument, parts[1:]):
            # brat numbers a role that an event has twice: Theme, Theme2.
            self._relate(role.rstrip("0123456789") or role, event, target)

    def _relate(self, relation_type: str, head: str, tail: str, *, symmetric: bool | None = None) -> None:
        if (mentions := self._mentions([head, tail])) is not None:
            self._relations.append(
                {"head": mentions[0], "tail": mentions[1], "type": relation_type, "symmetric": symmetric}
            )

    def _mentions(self, ids: list[str]) -> list[int] | None:
        if missing := [name for name in ids if name not in self._ids]:
            raise Fault(f"it refers to {missing[0]}, and the file has no mention or event with that id")
        if all(name in self._mention_of for name in ids):
            return [self._mention_of[name] for name in ids]
        about_relation = any(name[0] in "R*" for name in ids)
        self._report.left_out("relations about a relation" if about_relation else "lines that refer to a faulty line")
        return None


def _argument(part: str) -> tuple[str, str]:
    role, _, target = part.rpartition(":")
    if not role or not target:
        raise Fault(f"expected ROLE:ID, not {reprlib.repr(part)}")
    return role, target


def _parse_mention(body: str) -> tuple[str, list[Quote]]:
    if not (match := _MENTION.fullmatch(body)):
        raise Fault(f"a mention needs a type, a start and an end, not {reprlib.repr(body)}")
    spans = [[int(number) for number in fragment.split()] for fragment in match[2].split(";")]
    if len(spans) == 1 or not match[3]:
        return match[1], [Quote(start, end, match[3]) for start, end in spans]
    # Fragments are quoted with a space between them. Where the lengths do not bear that out, only offsets are checked.
    quotes, position = [], 0
    exact = sum(end - start + 1 for start, end in spans) - 1 == len(match[3])
    for start, end in spans:
        quotes.append(Quote(start, end, match[3][position : position + end - start] if exact else None))
        position += end - start + 1
    return match[1], quotes

"""brat's standoff format: for each document a .txt file, with an .ann file or with BioNLP's .a1 and .a2."""

import math
import re
import reprlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

from hf_relx.corpora.files.decoding import DEFAULT_ENCODING, read_text
from hf_relx.corpora.files.json_items import parse_json
from hf_relx.corpora.files.paths import document_id, partner, stem_of
from hf_relx.corpora.findings import FEW_FAULTS, Fault, Report, Unit, blaming, refuse_past, stopping_at
from hf_relx.corpora.formats.brat_syntax import NOTE_SUFFIX, Line, RelationTypes, annotation_lines, parse_mention
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.format_signs import refuse_other_format
from hf_relx.corpora.kit.linking import Annotations, QuotedMention
from hf_relx.corpora.kit.offsets import Ruler, best_ruler
from hf_relx.corpora.kit.round_trip import ReviewOptions, restored
from hf_relx.corpora.kit.source import Found, Source, TextOptions, document_source, find_files
from hf_relx.data.options import option
from hf_relx.data.record import MAX_CHARACTERS, MAX_PAIRS

_NOT_KEPT = {"A": "attributes", "M": "attributes", "N": "normalisations", "#": "notes"}


@dataclass(frozen=True)
class Options(TextOptions, ReviewOptions):
    event_arguments: bool = option(False, "read each argument of an event as a relation from its trigger")
    event_roles: list[str] | None = option(
        None, "read an event as a relation between these two of its roles", min_length=2, max_length=2
    )


def open_source(path: Path, options: Options) -> Source:
    found = find_files(path, [".ann", ".a1", ".a2"])
    documents = {files[0]: files for files in map(_annotation_files, found.files)}
    annotation_files = [file for files in documents.values() for file in files]
    used = {*annotation_files, *filter(None, (partner(file, s) for file in documents for s in (".txt", NOTE_SUFFIX)))}
    _, unread, others = found.without(used)
    types = RelationTypes(annotation_files, options.encoding)

    def read(file: Path, report: Report) -> Fields | None:
        note = partner(file, NOTE_SUFFIX)
        fields = _Document(types, options, report, is_ours=bool(note)).read(documents[file])
        if note:
            with stopping_at(note):
                return restored(fields, parse_json(read_text(note)), report, reviewed=options.reviewed)
        if not (fields["entities"] or options.reviewed or report.for_prediction):
            report.adjusted.name("documents have no annotation, and were read as having no mentions", file.name)
        return {"id": document_id(path, file), **fields}

    return document_source(
        Found(path, list(documents), [*unread, *(file for file in others if file.suffix != ".conf")]),
        read,
        # A note gives its document's symmetric types by their true names.
        symmetric=[] if all(partner(file, NOTE_SUFFIX) for file in documents) else types.symmetric,
        protocol=["brat event arguments are relations"] * options.event_arguments
        + ([f"brat events are relations from {' to '.join(options.event_roles)}"] if options.event_roles else []),
        other_paths=[*types.conf_files, *([] if path.is_dir() else used - {path})],
    )


def _annotation_files(file: Path) -> list[Path]:
    """Of the document that `file` belongs to."""
    for suffixes in ([".ann"], [".a1", ".a2"]):
        if files := [found for suffix in suffixes if (found := partner(file, suffix))]:
            return files
    with stopping_at(file):
        refuse_other_format(file, "brat")
    return [file]


class _Document:
    def __init__(self, types: RelationTypes, options: Options, report: Report, *, is_ours: bool) -> None:
        self._types, self._options, self._report, self._is_ours = types, options, report, is_ours
        self._found = Annotations(report, "mention or event")
        self._lines: dict[str, list[Line]] = defaultdict(list)
        self._relation_ids: set[str] = set()

    def read(self, files: list[Path]) -> Fields:
        text_file = partner(files[0], ".txt")
        if text_file is None or text_file == files[0]:
            missing = stem_of(files[0]) + (".txt" if text_file is None else ".ann")
            raise Fault(f"{missing} is missing; brat needs a .txt and an .ann file for each document")
        self._sort_lines(files)
        text = self._add_mentions(text_file)
        # A relation may refer to an event, and an event to another, whichever is written first.
        steps = [
            ("E", self._add_trigger),
            ("R", self._add_relation),
            ("*", self._add_equivalence),
            ("E", self._add_event_arguments),
        ]
        for kind, add in steps:
            for line in self._lines[kind]:
                with self._report.at(line.place, "relation"):
                    add(line.id, line.body.split())
        return {"text": text, **self._found.fields()}

    def _sort_lines(self, files: list[Path]) -> None:
        bodies: dict[str, str] = {}
        for file in files:
            for line in annotation_lines(file, self._options.encoding, self._report):
                if line.kind in _NOT_KEPT:
                    self._report.left_out.count(_NOT_KEPT[line.kind])
                elif line.kind == "*" or line.id not in bodies:
                    bodies[line.id] = line.body
                    self._add_line(line)
                elif bodies[line.id] == line.body:
                    self._report.left_out.count("repeats of a line")
                else:
                    unit: Unit = "mention" if line.kind == "T" else "relation"
                    self._report.invalid(line.place, f"the id {line.id} is used twice", unit)

    def _add_line(self, line: Line) -> None:
        parts = line.body.split()
        # BioNLP writes a binary relation as an event with no trigger.
        has_no_trigger = line.kind == "E" and len(parts) > 1 and ":" not in parts[0]
        if line.kind == "R" or has_no_trigger:
            self._relation_ids.add(line.id)
        if has_no_trigger and len(parts) != 3:
            self._report.left_out.count("events that have neither a trigger nor exactly two arguments")
        else:
            self._lines["R" if has_no_trigger else line.kind].append(line)

    def _add_mentions(self, text_file: Path) -> str:
        found = self._found
        for line in self._lines["T"]:
            with found.reading_mention(line.id, line.place):
                found.quoted.append(QuotedMention(line.id, line.place, *parse_mention(line.body)))
        text, has_byte_order_mark = self._read_text(text_file)
        forms = [re.sub("\r\n?", "\n", text), text] if any(quote.text for quote in found.quotes) else [text]
        if self._is_ours:
            # It was written exactly as its record had it.
            forms.insert(0, "\ufeff" * has_byte_order_mark + text)
        # brat counts a byte-order mark as a character, unless an editor added it afterwards.
        ruler = best_ruler(forms, found.quotes, leads=(0, 1) if has_byte_order_mark else (0,))
        _refuse_other_text(ruler, found.quoted)
        found.add_quoted_mentions(ruler)
        return ruler.text

    def _read_text(self, file: Path) -> tuple[str, bool]:
        encoding = "utf-8" if self._options.encoding == DEFAULT_ENCODING else self._options.encoding
        with blaming(f"in {file.name}", Fault):
            text = read_text(file, limit=MAX_CHARACTERS, encoding=encoding)
        return text.removeprefix("\ufeff"), text.startswith("\ufeff")

    def _add_trigger(self, event: str, parts: list[str]) -> None:
        # Until its trigger is found, what refers to the event is left out, and is no further fault.
        self._found.declare(event)
        _, trigger = _argument(parts[0] if parts else "")
        if not trigger.startswith("T"):
            raise Fault(f"an event's trigger must be a mention (T), not {trigger}")
        self._found.add_alias(event, trigger)

    def _add_relation(self, _: str, parts: list[str]) -> None:
        if len(parts) < 3 or any(":" in part for part in parts[3:4]):
            raise Fault(f"a relation needs a type and two arguments, not {reprlib.repr(' '.join(parts))}")
        relation_type, (role, first), (other_role, second) = parts[0], _argument(parts[1]), _argument(parts[2])
        if role.lower() == other_role.lower():
            raise Fault(f"both arguments have the role {role}, so the relation has no direction")
        if self._types.comes_first(relation_type, role, other_role):
            self._relate(first, second, relation_type)
        else:
            self._relate(second, first, relation_type)

    def _add_equivalence(self, _: str, parts: list[str]) -> None:
        if len(parts) < 3:
            raise Fault("an equivalence line needs a type and at least two ids")
        members = list(dict.fromkeys(parts[1:]))
        refuse_past(len(self._found.relations) + math.comb(len(members), 2), MAX_PAIRS, "relations")
        for first, second in combinations(members, 2):
            self._relate(first, second, parts[0], {"symmetric": True})
        self._report.adjusted.count("equivalence lines became a symmetric relation between every two members")

    def _add_event_arguments(self, event: str, parts: list[str]) -> None:
        roles, named = self._options.event_roles or [], parts[1:]
        if not roles and not self._options.event_arguments:
            what = "event arguments (event_arguments=true or event_roles=[HEAD,TAIL] reads them as relations)"
            self._report.left_out.count(what, len(named))
            return
        # brat numbers a role that an event has twice: Theme, Theme2.
        arguments = [(role, role.rstrip("0123456789") or role, target) for role, target in map(_argument, named)]
        for _, role, target in arguments if self._options.event_arguments else ():
            self._relate(event, target, role)
        if roles:
            heads, tails = ([target for *names, target in arguments if role in names] for role in roles)
            refuse_past(len(self._found.relations) + len(heads) * len(tails), MAX_PAIRS, "relations")
            for head, tail in product(heads, tails):
                self._relate(head, tail, _argument(parts[0])[0])
            self._report.left_out.count(f"events that lack {' or '.join(roles)}", not (heads and tails))

    def _relate(self, head: str, tail: str, relation_type: str, others: Fields | None = None) -> None:
        if head in self._relation_ids or tail in self._relation_ids:
            self._report.left_out.count("relations about a relation")
        else:
            self._found.relate(head, tail, relation_type, others)


def _refuse_other_text(ruler: Ruler, mentions: list[QuotedMention]) -> None:
    """Without most of its mentions, a document would teach that the rest of its text has none."""
    astray = [mention.name for mention in mentions if not all(map(ruler.fits, mention.quotes))]
    if len(astray) > max(FEW_FAULTS, len(mentions) / 2):
        raise Fault(
            f"{len(astray):,} of its {len(mentions):,} mentions are not at their offsets, the first being "
            f"{astray[0]}; the text may have been edited after it was annotated"
        )


def _argument(part: str) -> tuple[str, str]:
    role, _, target = part.rpartition(":")
    if not role or not target:
        raise Fault(f"expected ROLE:ID, not {reprlib.repr(part)}")
    return role, target

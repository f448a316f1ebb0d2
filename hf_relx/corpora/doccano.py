"""doccano's JSON Lines export of a sequence labelling project with relations."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError

from .files import field, json_items
from .offsets import UNITS, Quote, Ruler, refuse_past_limits
from .reader import Fault, Item, Report, Source, file_by_file
from .splits import find_splits

OPTIONS: dict[str, Any] = {"offset_unit": "auto"}


def open_source(path: Path, options: dict[str, Any]) -> Source:
    if (unit := options["offset_unit"]) not in ("auto", *UNITS):
        raise InputError(f"offset_unit must be auto, {', '.join(UNITS)}, not {unit!r}")

    def read(file: Path, report: Report) -> Iterator[Item]:
        for place, example in json_items(file, report):
            with report.at(place):
                yield place, _to_record(example, unit, place, report)

    files, warnings = find_splits(path, [".jsonl"], [".json"])
    return Source(file_by_file(files, read), warnings=warnings)


def _to_record(example: Any, unit: str, place: str, report: Report) -> dict[str, Any]:
    text = field(example, "text", str)
    if "entities" not in example and example.get("label"):
        raise Fault("it has 'label' and no 'entities'; turn on relation labelling in the project and export it again")
    spans = field(example, "entities", list)
    refuse_past_limits(text, len(spans))
    quotes = [Quote(field(span, "start_offset", int), field(span, "end_offset", int)) for span in spans]
    ruler = _likeliest_ruler(text, quotes, report) if unit == "auto" else Ruler(text, unit)
    entities: list[dict[str, Any]] = []
    indexes: dict[str, int | None] = {}
    for number, (span, quote) in enumerate(zip(spans, quotes, strict=True), start=1):
        name = str(field(span, "id", int, str, default=f"number {number}"))
        with report.at(f"{place}, entity {name}"):
            if name in indexes:
                raise Fault("its id is used twice")
            indexes[name] = None
            start, end = ruler.span(quote)
            indexes[name] = len(entities)
            entities.append({"start": start, "end": end, "type": span.get("label")})
    relations = []
    for relation in field(example, "relations", list, default=[]):
        with report.at(place):
            ends = [str(field(relation, side, int, str)) for side in ("from_id", "to_id")]
            if missing := [name for name in ends if name not in indexes]:
                raise Fault(f"a relation refers to the entity {reprlib.repr(missing[0])}, which this text lacks")
            head, tail = (indexes[name] for name in ends)
            if head is not None and tail is not None:
                relations.append({"head": head, "tail": tail, "type": field(relation, "type", str)})
    return {**example, "entities": entities, "relations": relations}


def _likeliest_ruler(text: str, quotes: list[Quote], report: Report) -> Ruler:
    """doccano's editor counts UTF-16 units, or graphemes if the project says so; imported spans stay as they came.

    The export neither says which nor quotes the mentions, so UTF-16 stands unless it cuts into words and another
    unit cuts into none.
    """
    usual = Ruler(text, "utf-16")
    if _marks_whole_words(usual, quotes):
        return usual
    for other in (Ruler(text, "code-points"), Ruler(text, "graphemes")):
        if _marks_whole_words(other, quotes):
            report.note(f"texts had their offsets read as {other.unit}, since as UTF-16 they cut into words")
            return other
    return usual


def _marks_whole_words(ruler: Ruler, quotes: list[Quote]) -> bool:
    text = ruler.text

    def inside_word(position: int) -> bool:
        return 0 < position < len(text) and text[position - 1].isalnum() and text[position].isalnum()

    for quote in quotes:
        start, end = ruler.position(quote.start), ruler.position(quote.end)
        if start is None or end is None or start >= end or inside_word(start) or inside_word(end):
            return False
        if text[start].isspace() or text[end - 1].isspace():
            return False
    return True

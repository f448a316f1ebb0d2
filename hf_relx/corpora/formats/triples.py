"""Texts with triples of strings, as a language model, a spreadsheet, WebNLG or NYT gives them."""

import reprlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from hf_relx.corpora.files.json_items import Item, json_items, parse_json
from hf_relx.corpora.findings import FEW_FAULTS, Fault, Report
from hf_relx.corpora.kit.fields import Fields, optional, other_fields, required, with_renamed_fields
from hf_relx.corpora.kit.format_signs import TEXT_FIELDS, TRIPLE_LISTS
from hf_relx.corpora.kit.named_triples import Name, Triple, first_field, place_triples, read_name, read_triple
from hf_relx.corpora.kit.offsets import refuse_past_limits
from hf_relx.corpora.kit.source import FieldOptions, Source, converted, file_source, find_json
from hf_relx.data.normalize import missing_field

Options = FieldOptions

_LISTS = (*TRIPLE_LISTS, "relations", "relationships")
_ENTITY_LISTS = ("entities", "extracted_entities", "nodes")
_PROTOCOL = "triples are put on the nearest occurrences of their head and tail, or left out if there are none"
_UNPLACED = "triples whose head and tail are not two places in their text"


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path), "triples", partial(_read, options), protocol=[_PROTOCOL])


def _read(options: Options, path: Path, report: Report) -> Iterator[Item]:
    unplaced_before, placed = report.left_out.counts[_UNPLACED], 0
    items = _unwrapped(with_renamed_fields(json_items(path, report), options.rename_fields))
    for place, fields in converted(items, _to_record, report):
        placed += len(optional(fields, "relations", list) or ())
        yield place, fields
    unplaced = report.left_out.counts[_UNPLACED] - unplaced_before
    if unplaced > max(placed, FEW_FAULTS) and not report.for_prediction and not (placed and report.skip_invalid):
        remedy = " (--skip_invalid keeps the others)" if placed else ""
        raise Fault(
            f"most of its triples ({unplaced:,}) cannot be placed; a head or tail must be words of its text{remedy}"
        )


def _unwrapped(items: Iterable[Item]) -> Iterator[Item]:
    """An object with no text of its own may hold the items, as {"docs": [...]} does."""
    for place, item in items:
        fields = item if isinstance(item, dict) and not first_field(item, (*TEXT_FIELDS, *_LISTS)) else {}
        holders = [name for name, value in fields.items() if isinstance(value, list) and any(map(_has_text, value))]
        if len(holders) == 1:
            yield from ((f"{place}, {holders[0]}[{n}]", inner) for n, inner in enumerate(fields[holders[0]]))
        else:
            yield place, item


def _has_text(item: object) -> bool:
    return isinstance(item, dict) and first_field(item, TEXT_FIELDS) is not None


def _to_record(item: object, place: str, report: Report) -> Fields:
    if not isinstance(item, dict):
        raise Fault(f"expected an object with 'text', not {reprlib.repr(item)}")
    text_field, triples_field, entities_field = (
        first_field(item, names) for names in (TEXT_FIELDS, _LISTS, _ENTITY_LISTS)
    )
    if text_field is None or (triples_field is None and not report.for_prediction):
        missing = missing_field("triples" if text_field else "text", item)
        raise Fault(f"{missing}; the reader option rename_fields names another")
    text = required(item, text_field, str)
    refuse_past_limits(text, 0)
    fields = other_fields(item, text_field, triples_field or "", entities_field or "") | {"text": text}

    entities: list[Name] = []
    # A graph's edges may give its nodes' ids in place of their names.
    by_id: dict[str, Name] = {}
    for number, given in enumerate(_listed(item, entities_field)):
        with report.at(f"{place}, {entities_field}[{number}]", "mention"):
            entities.append(read_name(given))
            if isinstance(given, dict) and "id" in given:
                by_id[str(given["id"])] = entities[-1]
    triples: list[Triple] = []
    for number, given in enumerate(_listed(item, triples_field)):
        with report.at(f"{place}, {triples_field}[{number}]", "relation"):
            triples.append(triple := read_triple(given))
            if triple.head.text in by_id and triple.tail.text in by_id:
                triples[-1] = Triple(by_id[triple.head.text], triple.relation, by_id[triple.tail.text])
    if report.for_prediction and not entities and not triples:
        return fields

    placed = place_triples(text, entities, triples)
    report.left_out.name(_UNPLACED, *(f"{place}: {triple}" for triple in placed.lost_triples))
    report.left_out.count("entities that are not in their text", len(placed.lost_entities))
    report.adjusted.count("names were not at their offsets, and were placed without them", placed.wrong_offsets)
    record = placed.record
    return fields | {"entities": record["entities"], "relations": record["relations"], "facts": record["facts"]}


def _listed(item: Fields, name: str | None) -> list:
    """A list may be written as JSON in a string, inside another list, or as its only item."""
    value = item[name] if name else []
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = parse_json(value)
    if isinstance(value, dict):
        value = value.get(name, [value])
    if not isinstance(value, list):
        raise Fault(f"'{name}' must be a list, not {reprlib.repr(value)}")
    if name in _LISTS and len(value) == 3 and isinstance(value[1], str):
        return [value]
    return [inner for outer in value for inner in (outer if _is_list_of_items(outer) else [outer])]


def _is_list_of_items(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(inner, list | dict) for inner in value)

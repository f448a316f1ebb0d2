"""SpERT's JSON (Eberts and Ulges 2020): one sentence an item, with token offsets whose end is exclusive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .files import field, json_items, parse_json, read_text
from .jsonl import parquet_source
from .reader import Item, Report, Source, converted, file_by_file
from .splits import find_files, name_splits
from .tokenized import TokenizedText

OPTIONS: dict[str, Any] = {}


def open_source(path: Path, options: dict[str, Any]) -> Source:
    found, others = find_files(path, [".parquet"], [".json", ".jsonl"])
    if path.is_dir():
        types_files = [file for file in found if _is_types_file(file)]
        found = [file for file in found if not _is_types_file(file)]
    else:
        # conll04_types.json belongs to conll04_test.json, and types.json to any file.
        beside = sorted(path.parent.glob("*types.json"))
        types_files = [file for file in beside if path.name.startswith(file.name.removesuffix("types.json"))]
    files, warnings = name_splits(path, found, others)
    source = parquet_source(files, "spert", warnings) or Source(file_by_file(files, _read), warnings=warnings)
    types = {name: symmetric for file in types_files for name, symmetric in _relation_types(file).items()}
    source.relation_types = list(types)
    source.symmetric = [name for name, symmetric in types.items() if symmetric]
    source.other_paths = [] if path.is_dir() else types_files
    return source


def to_record(item: Any) -> dict[str, Any]:
    text = TokenizedText([field(item, "tokens", list)])
    entities = []
    for entity in field(item, "entities", list, default=[]):
        offsets = text.offsets(field(entity, "start", int), field(entity, "end", int) - 1, of=entity)
        # An entity's own `text` predates the joining of tokens, so it cannot be checked against the new offsets.
        entities.append({**entity, **offsets, "text": None})
    return {**item, **text.fields(), "entities": entities}


def _read(path: Path, report: Report) -> Iterator[Item]:
    return converted(json_items(path, report), to_record, report)


def _is_types_file(path: Path) -> bool:
    return path.name.lower().endswith("types.json")


def _relation_types(path: Path) -> dict[str, bool]:
    with Report().at(str(path)):
        relations = field(parse_json(read_text(path), whole_file=True), "relations", dict)
        return {name: field(details, "symmetric", bool, default=False) for name, details in relations.items()}

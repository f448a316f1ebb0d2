"""DyGIE++'s JSON Lines (Wadden et al. 2019): one document a line, with inclusive token offsets over all of it."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .files import field, json_items
from .reader import Fault, Item, Report, Source, converted, file_by_file
from .splits import find_splits
from .tokenized import TokenizedText

OPTIONS: dict[str, Any] = {}


def open_source(path: Path, options: dict[str, Any]) -> Source:
    files, warnings = find_splits(path, [".json", ".jsonl"])
    return Source(file_by_file(files, _read), warnings=warnings)


def _read(path: Path, report: Report) -> Iterator[Item]:
    return converted(json_items(path, report), _to_record, report)


def _to_record(document: Any) -> dict[str, Any]:
    text = TokenizedText(field(document, "sentences", list))
    entities: list[dict[str, Any]] = []
    indexes: dict[tuple[int, int], int] = {}
    for row in _rows(document, "ner", offsets=2):
        indexes.setdefault((row[0], row[1]), len(entities))
        entities.append({**text.offsets(row[0], row[1], of=row), "type": row[2]})

    def mention(first: int, last: int, row: list[Any]) -> int:
        """DyGIE lets a relation name a span that `ner` lacks; it becomes a mention with no type."""
        if (first, last) not in indexes:
            indexes[first, last] = len(entities)
            entities.append(text.offsets(first, last, of=row))
        return indexes[first, last]

    relations = [
        {"head": mention(row[0], row[1], row), "tail": mention(row[2], row[3], row), "type": row[4]}
        for row in _rows(document, "relations", offsets=4)
    ]
    unknown = {name: value for name, value in document.items() if name not in ("doc_key", "ner")}
    return {"id": document.get("doc_key"), **unknown, **text.fields(), "entities": entities, "relations": relations}


def _rows(document: dict[str, Any], name: str, *, offsets: int) -> Iterator[list[Any]]:
    for sentence in field(document, name, list, default=[]):
        for row in sentence if isinstance(sentence, list) else [sentence]:
            if not isinstance(row, list) or [type(value) for value in row[: offsets + 1]] != [int] * offsets + [str]:
                raise Fault(
                    f"'{name}' must hold a list for each sentence, of {offsets} token offsets and a label each; "
                    f"found {reprlib.repr(row)}"
                )
            yield row

"""hf_relx's own records, as JSON Lines or Parquet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_relx.data.record import Record

from .checked import checked_records
from .files import json_items
from .reader import Report, Source, file_by_file
from .splits import find_splits

OPTIONS: dict[str, Any] = {}

# Python's `str.splitlines`, and some editors, break lines at these.
_LINE_BREAKS = "\x85\u2028\u2029"


def open_source(path: Path, options: dict[str, Any]) -> Source:
    files, warnings = find_splits(path, [".jsonl", ".ndjson"], [".parquet"], [".json"])
    return parquet_source(files, "jsonl", warnings) or Source(file_by_file(files, json_items), warnings=warnings)


def parquet_source(files: dict[str, list[Path]], format: str, warnings: list[str]) -> Source | None:
    """The source if the files are Parquet; only then is `datasets` imported."""
    if any(path.suffix.lower() != ".parquet" for paths in files.values() for path in paths):
        return None
    from .tables import open_parquet

    return open_parquet(files, format, warnings)


def read_jsonl(path: Path) -> Iterator[Record]:
    """One file's records, normalised and with unique ids."""
    report = Report()
    with report.at(str(path)):
        for _, record in checked_records(json_items(path, report), report):
            yield record


def dump_record(record: Record) -> str:
    """One line of JSON, with its newline. Values that JSON lacks, such as Parquet's dates, become strings."""
    line = json.dumps(record, ensure_ascii=False, default=str)
    for character in _LINE_BREAKS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"

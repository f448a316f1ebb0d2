"""hf_relx's own records, as JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from hf_relx.corpora.checking.conventions import minding_conventions
from hf_relx.corpora.checking.records import checked_records
from hf_relx.corpora.files.json_items import Item, json_items
from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.fields import with_renamed_fields
from hf_relx.corpora.kit.source import FieldOptions, Source, file_source, find_json, read_files
from hf_relx.data.record import Record

Options = FieldOptions

# Python's `str.splitlines`, and some editors, break lines at these.
_LINE_BREAKS = "\x85\u2028\u2029"
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def open_source(path: Path, options: Options) -> Source:
    def read(file: Path, report: Report) -> Iterator[Item]:
        return with_renamed_fields(json_items(file, report), options.rename_fields)

    return file_source(find_json(path, [".jsonl", ".ndjson"], [".json"]), "jsonl", minding_conventions(read))


def read_jsonl(path: Path, report: Report | None = None) -> Iterator[Record]:
    """One file's records, checked and with unique ids. Their labels are left as they are."""
    report = report or Report()
    for _, record in checked_records(read_files([path], "jsonl", minding_conventions(json_items), report), report):
        yield record


def dump_record(record: Record) -> str:
    """One line of JSON, with its newline. Values that JSON lacks, such as Parquet's dates, become strings."""
    line = _ENCODER.encode(record)
    for character in _LINE_BREAKS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"

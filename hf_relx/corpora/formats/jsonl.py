"""hf_relx's own records, as JSON Lines."""

import json
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from hf_relx.corpora.checking.records import checked_records
from hf_relx.corpora.files.json_items import Item, json_items
from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import with_renamed_fields
from hf_relx.corpora.kit.offsets import Quote, Ruler, composed
from hf_relx.corpora.kit.source import FieldOptions, FileReader, Source, file_source, find_json, read_files
from hf_relx.data.record import MAX_CHARACTERS, Record, span_of

Options = FieldOptions

# Python's `str.splitlines`, and some editors, break lines at these.
_LINE_BREAKS = "\x85\u2028\u2029"
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# What else offsets may count.
_UNITS: dict[str, Callable[[str], Ruler]] = {
    "UTF-16 units, as JavaScript's do": lambda text: Ruler(text, "utf-16"),
    "UTF-8 bytes": lambda text: Ruler(text, "utf-8"),
    "the text with its accents composed (NFC)": lambda text: Ruler(composed(text)),
    "the text with its accents apart (NFD)": lambda text: Ruler("".join(unicodedata.normalize("NFD", c) for c in text)),
    "a CRLF line end as one character": lambda text: Ruler(text.replace("\r\n", "\n")),
}
_IDS = "ids"
# A record that raises one of these is faulty in a way that its own check will name.
_MALFORMED = (AttributeError, LookupError, TypeError, UnicodeError)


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


def minding_conventions(read: FileReader) -> FileReader:
    """Relations that name their entities' ids are read so. Offsets in another unit are refused.

    Such records are valid, and would be misread without a word. One can fit by chance, so its whole file decides.
    """

    def read_rightly(path: Path, report: Report) -> Iterator[Item]:
        @cache
        def votes_of_file() -> Counter[str]:
            votes: Counter[str] = Counter()
            for _, other in read(path, Report(collect=True)):
                votes.update(_votes(other, list(_UNITS)))
            return votes

        for place, item in read(path, report):
            doubts = {name: vote for name, vote in _votes(item).items() if vote >= 0}
            with report.at(place):
                for name, vote in doubts.items():
                    # A pipe can be read only once.
                    item = _settled(item, name, votes_of_file()[name] if path.is_file() else vote, report)
                yield place, item

    return read_rightly


def _votes(record: Any, units: list[str] | None = None) -> dict[str, int]:
    """For each convention that makes a difference: 1 if only it fits, -1 if only ours does, and 0 if both do.

    Unless `units` are named, they are tried only on a record whose mentions cut into words.
    """
    votes = {}
    with suppress(*_MALFORMED):
        text, entities = record["text"], record["entities"]
        # Quoted mentions are checked by their quotes.
        spans = [Quote(*span_of(entity)) for entity in entities if entity.get("text") is None]
        if spans and len(text) <= MAX_CHARACTERS and (not text.isascii() or "\r" in text):
            ours = Ruler(text).marks_words(spans)
            for unit in units or ([] if ours else _UNITS):
                if vote := _UNITS[unit](text).marks_words(spans) - ours:
                    votes[unit] = vote
        ids = {entity["id"]: index for index, entity in enumerate(entities)}
        # A prediction has a score, and always gives positions.
        ends = [item[side] for item in record["relations"] if item.get("score") is None for side in ("head", "tail")]
        by_id, by_position = all(end in ids for end in ends), all(end in range(len(ids)) for end in ends)
        if len(ids) == len(entities) and (by_id or by_position) and any(ids.get(end) != end for end in ends):
            votes[_IDS] = by_id - by_position
    return votes


def _settled(record: Any, convention: str, votes: int, report: Report) -> object:
    if convention != _IDS:
        if votes > 0:
            raise Fault(
                f"its mentions cut into words, and would not if the offsets counted {convention}; "
                "make them count the code points of the text as it is"
            )
        return record
    if votes > 0:
        report.adjusted.count("records had their relations' head and tail read as the entities' ids")
        ids = {entity["id"]: index for index, entity in enumerate(record["entities"])}
        sides = ("head", "tail")
        return record | {
            "relations": [item | {side: ids.get(item[side]) for side in sides} for item in record["relations"]]
        }
    if votes == 0 and not report.for_prediction:
        names = reprlib.repr([entity["id"] for entity in record["entities"]])
        raise Fault(
            f"its relations' head and tail could be positions in 'entities', counted from 0, or the ids {names}; "
            "remove the ids if you mean positions, or else number them from 0"
        )
    return record

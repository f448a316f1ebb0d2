"""What a format's module provides. List it in `corpus.FORMATS`, and define:

    Options
        `ReaderOptions`, or a dataclass that adds fields to it with `option`.
    def open_source(path: Path, options: Options) -> Source
        Find the files, but leave reading them to `Source.splits`. For a JSON format, `json_source` does all of this.

A split's reader is given a `Report` and yields `(place, fields of a record)`. The corpus then checks each record, gives
it an id if it has none, leaves out blank mentions and settles its labels.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.json_files import Item, json_items
from hf_relx.corpora.layouts import likely_formats, refuse_other_format
from hf_relx.corpora.report import Fault, Report
from hf_relx.corpora.splits import find_files, name_splits, names_a_split

SplitReader = Callable[[Report], Iterable[Item]]
FileReader = Callable[[Path, Report], Iterable[Item]]
# From one of a format's items and its place to a record's fields, or to None for an item that is left out.
Converter = Callable[[object, str, Report], Fields | None]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass
class Source:
    """A corpus as its reader found it."""

    splits: dict[str, SplitReader]
    relation_types: list[str] = field(default_factory=list)
    symmetric: list[str] = field(default_factory=list)
    # Short phrases on how candidates and labels were chosen.
    protocol: list[str] = field(default_factory=list)
    # Sentences on files that were passed over or placed by default.
    warnings: list[str] = field(default_factory=list)
    # Files that are read although they lie outside the given path.
    other_paths: list[Path] = field(default_factory=list)
    # Options that were left to the reader, with the values that it chose.
    detected: dict[str, object] = field(default_factory=dict)
    # Whether each item labels one pair in one direction, so that another item may say more of that pair.
    one_label_an_item: bool = False
    annotated: bool = True


def json_source(path: Path, format: str, read_file: FileReader, suffixes: Sequence[str] = JSON_SUFFIXES) -> Source:
    """The source for a format of JSON items."""
    found, others = find_files(path, suffixes)
    if path.is_dir() and any(names_a_split(path, file) for file in found):
        # Benchmarks keep such files as rel2id.json beside their splits.
        beside = [file for file in found if not names_a_split(path, file) and not _may_hold_items(file)]
        found, others = [file for file in found if file not in beside], [*beside, *others]
    files, warnings = name_splits(path, found, others)
    return Source(file_by_file(files, format, read_file), warnings=warnings)


def item_by_item(convert: Converter) -> FileReader:
    """The reader of a JSON file each of whose items makes one record."""
    return lambda path, report: converted(json_items(path, report), convert, report)


def converted(items: Iterable[Item], convert: Converter, report: Report) -> Iterator[tuple[str, Fields]]:
    """`convert` raises `Fault` for an item that it cannot use."""
    for place, item in items:
        with report.at(place):
            if (fields := convert(item, place, report)) is not None:
                yield place, fields


def file_by_file(files: Mapping[str, list[Path]], format: str, read_file: FileReader) -> dict[str, SplitReader]:
    """`Source.splits` for files of many records. How much a `Fault` in one hides is unknown, so it is never skipped."""

    def read(paths: list[Path], report: Report) -> Iterator[Item]:
        for path in paths:
            try:
                refuse_other_format(path, format, for_prediction=report.for_prediction)
                yield from read_file(path, report)
            except Fault as fault:
                report.error(str(path), str(fault))

    return {split: partial(read, paths) for split, paths in files.items()}


def document_by_document(
    files: Mapping[str, list[Path]], read_document: Callable[[Path, Report], Fields]
) -> dict[str, SplitReader]:
    """`Source.splits` for a format in which a file is one record."""

    def read(paths: list[Path], report: Report) -> Iterator[Item]:
        for path in paths:
            with report.at(str(path)):
                yield str(path), read_document(path, report)

    return {split: partial(read, paths) for split, paths in files.items()}


def _may_hold_items(file: Path) -> bool:
    """False only for what is surely no data: plain text, or a single JSON object in no known layout."""
    if likely := likely_formats(file, for_prediction=True):
        return likely[0] != "text"
    try:
        items = json_items(file, Report())
        first, second = next(items, None), next(items, None)
    except ValueError:
        return True
    return second is not None or first is None

"""What a format's module provides. List it in `corpus.FORMATS`, and define:

    Options
        `ReaderOptions`, or a dataclass that adds fields to it with `option`.
    def open_source(path: Path, options: Options) -> Source
        Find the files, but leave reading them to `Source.splits`. `file_source` and its kin do most of this.

A split's reader is given a `Report` and yields `(place, fields of a record)`. The corpus then checks each record, gives
it an id if it has none, leaves out blank mentions and settles its labels.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from hf_relx.corpora.files.decoding import DEFAULT_ENCODING
from hf_relx.corpora.files.json_items import Item, json_items, parse_json
from hf_relx.corpora.files.paths import is_gzipped, is_hidden, listing, stem_of, suffix_of, walk, without_gz
from hf_relx.corpora.findings import Fault, Report, Unit
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.format_signs import advice_on_format, likely_formats, refuse_other_format
from hf_relx.corpora.splitting.names import is_split_word, name_splits, names_a_split
from hf_relx.data.errors import InputError
from hf_relx.data.options import checked_options, declared_options, default_of, option

SplitReader = Callable[[Report], Iterable[Item]]
FileReader = Callable[[Path, Report], Iterable[Item]]
DocumentReader = Callable[[Path, Report], Fields | None]
# From one of a format's items and its place to a record's fields, or to None for an item that is left out.
Converter = Callable[[object, str, Report], Fields | None]
AnyOptions = TypeVar("AnyOptions")

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class ReaderOptions:
    """An option marked `saved=False` describes one copy of the data, so a model does not carry it to the next."""

    negative_labels: list[str] | None = option(None, "labels that mean no relation; other doubtful ones are real types")
    skip_invalid: bool = option(False, "leave out and count invalid annotations, and do not stop", saved=False)
    unlisted_pairs: Literal["unknown", "unrelated"] = option("unknown", "what the pairs that a text does not list are")
    rename_labels: dict[str, str | None] | None = option(None, "{THEIRS: OURS}, where null drops and '*' is any other")


@dataclass(frozen=True)
class FieldOptions(ReaderOptions):
    """For the formats whose files people lay out themselves."""

    rename_fields: dict[str, str] | None = option(None, "{THEIRS: OURS}, for fields or columns")


# Their values are mappings, as are the options of one corpus among several.
MAPPING_OPTIONS = ("rename_labels", "rename_fields")


@dataclass(frozen=True)
class TextOptions(ReaderOptions):
    """For the formats that people edit and save themselves."""

    encoding: str = option(DEFAULT_ENCODING, "the files' text encoding", saved=False)

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"there is no text encoding {self.encoding!r}") from None


def read_options(
    kind: type[AnyOptions], reader: str, given: Mapping[str, object], saved: Mapping[str, object] | None = None
) -> AnyOptions:
    """The given options over the saved ones over the defaults. A saved option of another format is ignored."""
    known = declared_options(kind)
    # A saved default needs no checking, which spares `predict` the import of pydantic.
    changed = {
        name: value for name, value in (saved or {}).items() if name in known and value != default_of(known[name])
    }
    values = checked_options(known, changed, f"the model's saved options for {reader}")
    values |= checked_options(known, given, f"reader options of {reader}")
    return kind(**values)


def saved_options(options: ReaderOptions) -> dict[str, object]:
    """What a model keeps of the options that its corpus was read with."""
    known = declared_options(type(options))
    return {name: getattr(options, name) for name, declared in known.items() if declared.metadata.get("saved", True)}


@dataclass
class Source:
    """A corpus as its reader found it."""

    splits: Mapping[str, SplitReader]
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
    # A function where the files must be read to tell.
    annotated: bool | Callable[[], bool] = True


class Found(NamedTuple):
    """The files to read under the path that the user gave, and everything else there."""

    root: Path
    files: list[Path]
    others: list[Path]

    def only(self, files: list[Path]) -> "Found":
        chosen = set(files)
        return Found(self.root, files, [file for file in (*self.files, *self.others) if file not in chosen])

    def without(self, used: Iterable[Path]) -> "Found":
        """Less the files that serve the others, such as a list of types. On macOS, asking for a.txt finds a.TXT."""
        names = {str(file).casefold() for file in used}
        return Found(self.root, *([file for file in some if str(file).casefold() not in names] for some in self[1:]))


def find_files(path: Path, *suffix_groups: Sequence[str]) -> Found:
    """Those that have a suffix of the first group that any has.

    A file that is given by name is read whatever its suffix. A gzipped file is not read beside its unpacked copy.
    """
    if not path.is_dir():
        return Found(path, [path], [])
    entries = list(walk(path))
    packed_copies = {entry for entry in entries if is_gzipped(entry) and without_gz(entry).is_file()}
    visible = [entry for entry in entries if not is_hidden(entry.name) and entry not in packed_copies]
    for suffixes in suffix_groups:
        if files := [entry for entry in visible if suffix_of(entry) in suffixes]:
            return Found(path, entries, []).only(files)
    wanted = ", ".join(suffix for suffixes in suffix_groups for suffix in suffixes)
    found = f"it holds {listing(path, entries)}. {advice_on_format(visible)}" if entries else "it is empty"
    raise InputError(f"{path}: no {wanted} file is in this folder; {found}")


def find_json(path: Path, *suffix_groups: Sequence[str]) -> Found:
    """As `find_files`, less what benchmarks keep beside their splits, such as rel2id.json and train_counts.json."""
    found = find_files(path, *suffix_groups or [JSON_SUFFIXES])
    if not path.is_dir() or not any(names_a_split(path, file) for file in found.files):
        return found
    return found.only(list(filter(_may_hold_items, found.files)) or found.files)


def file_source(found: Found, format: str, read_file: FileReader, **about: Any) -> Source:
    """For a format whose files hold many records each. `about` gives the source's other fields."""
    files, warnings = name_splits(*found)
    splits = {split: partial(read_files, paths, format, read_file) for split, paths in files.items()}
    return Source(splits, warnings=warnings, **about)


def document_source(found: Found, read_document: DocumentReader, **about: Any) -> Source:
    """For a format in which a file is one record, so that only folders name splits."""
    files, warnings = name_splits(*found, documents=True)
    splits = {split: partial(read_documents, paths, read_document, "record") for split, paths in files.items()}
    return Source(splits, warnings=warnings, **about)


def plain_source(found: Found, read: SplitReader) -> Source:
    """For texts with no annotation. They are one split, whatever the folders are called: all are there to be read."""
    warnings = [f"not read: {listing(found.root, found.others)}"] if found.others else []
    return Source({"train": read}, warnings=warnings, annotated=False)


def read_files(paths: list[Path], format: str, read_file: FileReader, report: Report) -> Iterator[Item]:
    """How much a `Fault` in a file of many records hides is unknown, so it is never skipped."""
    for path in paths:
        try:
            refuse_other_format(path, format, for_prediction=report.for_prediction)
            yield from read_file(path, report)
        except Fault as fault:
            report.error(str(path), str(fault))


def read_documents(paths: list[Path], read: DocumentReader, unit: Unit, report: Report) -> Iterator[Item]:
    for path in paths:
        with report.at(str(path), unit):
            if (fields := read(path, report)) is not None:
                yield str(path), fields


def item_by_item(convert: Converter, parse_line: Callable[[str], object] = parse_json) -> FileReader:
    """The reader of a JSON file each of whose items makes one record."""
    return lambda path, report: converted(json_items(path, report, parse_line), convert, report)


def converted(items: Iterable[Item], convert: Converter, report: Report) -> Iterator[tuple[str, Fields]]:
    """`convert` raises `Fault` for an item that it cannot use."""
    for place, item in items:
        with report.at(place):
            if (fields := convert(item, place, report)) is not None:
                yield place, fields


def _may_hold_items(file: Path) -> bool:
    """False only for what is surely no data: plain text, a list of labels, or one JSON object in no known layout."""
    # A train.json that holds no items is faulty, and reading it will say how.
    if is_split_word(stem_of(file)) or suffix_of(file) not in (".json", ".txt"):
        return True
    if likely := likely_formats(file, for_prediction=True):
        return likely[0] != "text"
    try:
        items = [item for _, item in islice(json_items(file, Report()), 2)]
    except ValueError:
        return True
    return not items or (len(items) == 2 and any(isinstance(item, dict) for item in items))

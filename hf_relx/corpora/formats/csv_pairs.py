"""A table with one judged pair a row. Rows with the same text, id and document make one record."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.formats.csv_mentions import find_mentions
from hf_relx.corpora.formats.csv_text import read_delimited
from hf_relx.corpora.formats.table import KNOWN_COLUMNS, Columns, Row, named_rows
from hf_relx.corpora.json_files import Item
from hf_relx.corpora.marked_pairs import has_markers, split_direction
from hf_relx.corpora.options import TextOptions
from hf_relx.corpora.paths import suffix_of
from hf_relx.corpora.reader import Source, file_by_file
from hf_relx.corpora.report import Fault, Report
from hf_relx.corpora.splits import find_splits
from hf_relx.data.labels import means_no_relation

Options = TextOptions


class _Mention(NamedTuple):
    start: int
    end: int
    type: str | None


class _Judgement(NamedTuple):
    """What one row says. An empty label is no relation."""

    text: str
    head: _Mention
    tail: _Mention
    label: str


@dataclass
class _Group:
    """The rows of one record."""

    place: str
    mentions: dict[_Mention, int] = field(default_factory=dict)
    # Each ordered pair's labels, in the order of their rows, and whether each is a relation.
    labels: dict[tuple[int, int], dict[str, bool]] = field(default_factory=dict)
    other_cells: list[Fields] = field(default_factory=list)

    def add(self, judgement: _Judgement, is_relation: bool, others: Fields, place: str, report: Report) -> None:
        head = self.mentions.setdefault(judgement.head, len(self.mentions))
        tail = self.mentions.setdefault(judgement.tail, len(self.mentions))
        labels = self.labels.setdefault((head, tail), {})
        if judgement.label in labels:
            report.doubt(place, "duplicate of an earlier row, and read once")
        elif (not is_relation) in labels.values():
            report.doubt(place, "conflict with an earlier row: the pair both has and lacks a relation; it is kept")
        labels[judgement.label] = is_relation
        if others:
            self.other_cells.append({**others, "head": head, "tail": tail})

    def fields(self) -> Fields:
        pairs: dict[frozenset[int], list[int]] = {}
        relations = []
        for (head, tail), labels in self.labels.items():
            pairs.setdefault(frozenset((head, tail)), [head, tail])
            relations += [{"head": head, "tail": tail, "type": label} for label in labels if label]
        return {
            "entities": [mention._asdict() for mention in self.mentions],
            "relations": relations,
            "pairs": list(pairs.values()),
            "rows": self.other_cells or None,
        }


def open_source(path: Path, options: Options) -> Source:
    files, warnings = find_splits(path, [".csv", ".tsv"], [".xlsx"])
    return Source(file_by_file(files, "csv", partial(_read, options)), warnings=warnings)


def _read(options: Options, file: Path, report: Report) -> Iterator[Item]:
    groups: dict[tuple[str, str, str], _Group] = {}
    for table in _tables(file, options, report):
        for place, row in named_rows(table, report):
            with report.at(place, "relation"):
                judgement = _judgement(row)
                is_relation = judgement.label != "" and not means_no_relation(
                    judgement.label, options.negative_labels or ()
                )
                others: Fields = {
                    name: row[name].strip() for name in row if name not in KNOWN_COLUMNS and row[name].strip()
                }
                key = (row.get("id", "").strip(), row.get("document", "").strip(), judgement.text)
                groups.setdefault(key, _Group(place)).add(judgement, is_relation, others, place, report)
    for (name, document, text), group in groups.items():
        yield group.place, {"id": name or None, "document": document or None, "text": text, **group.fields()}


def _tables(file: Path, options: Options, report: Report) -> list[list[Row]]:
    columns = Columns(needs_relation=not report.for_prediction)
    if suffix_of(file) != ".xlsx":
        return [read_delimited(file, columns, options.encoding, report)]
    # Importing openpyxl takes longer than reading most CSV files.
    from hf_relx.corpora.formats.workbook import read_sheets

    return read_sheets(file, columns, report)


def _judgement(row: dict[str, str]) -> _Judgement:
    found, label = find_mentions(row), row["relation"].strip()
    if "\n" in label:
        raise Fault(f"the relation {reprlib.repr(label)} runs over several lines; a quote may be unclosed")
    head = _Mention(*found.head, row.get("head_type", "").strip() or None)
    tail = _Mention(*found.tail, row.get("tail_type", "").strip() or None)
    if has_markers(row["text"]):
        label, reverse = split_direction(label)
        if reverse:
            head, tail = tail, head
    return _Judgement(found.text, head, tail, label)

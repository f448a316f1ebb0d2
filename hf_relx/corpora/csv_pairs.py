"""A table with one judged pair a row. Rows with the same text and id make one record."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.data.labels import NEGATIVE_LABELS, label_key

from .csv_table import read_rows
from .files import DEFAULT_ENCODING
from .offsets import Quote, best_ruler, composed
from .reader import Fault, Item, Report, Source, file_by_file
from .splits import find_splits

OPTIONS: dict[str, Any] = {"negative_labels": NEGATIVE_LABELS, "encoding": DEFAULT_ENCODING}

_SIDES = ("head", "tail")
_REQUIRED = ["text", *_SIDES, "relation"]
_OPTIONAL = ["id", "document", *(f"{side}_{part}" for side in _SIDES for part in ("start", "end", "type"))]
_MOST_OCCURRENCES = 1_000

_Mention = tuple[int, int, str]


@dataclass
class _Group:
    """The rows of one record."""

    place: str
    mentions: dict[_Mention, int] = field(default_factory=dict)
    # Each ordered pair's labels, in the order of their rows; "" is no relation.
    labels: dict[tuple[int, int], dict[str, None]] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)

    def add(self, place: str, pair: list[_Mention], label: str, other_cells: dict[str, str], report: Report) -> None:
        head, tail = (self.mentions.setdefault(mention, len(self.mentions)) for mention in pair)
        labels = self.labels.setdefault((head, tail), {})
        if label in labels:
            report.doubt(place, "duplicate of an earlier row, and read once")
        elif labels and (not label or "" in labels):
            report.doubt(place, "conflict with an earlier row: the pair both has and lacks a relation; it is kept")
        labels[label] = None
        if other_cells:
            self.rows.append({**other_cells, "head": head, "tail": tail})

    def fields(self) -> dict[str, Any]:
        pairs: dict[frozenset[int], list[int]] = {}
        for pair in self.labels:
            pairs.setdefault(frozenset(pair), list(pair))
        return {
            "entities": [{"start": start, "end": end, "type": name or None} for start, end, name in self.mentions],
            "relations": [
                {"head": head, "tail": tail, "type": label}
                for (head, tail), labels in self.labels.items()
                for label in labels
                if label
            ],
            "pairs": list(pairs.values()),
            "rows": self.rows or None,
        }


def open_source(path: Path, options: dict[str, Any]) -> Source:
    if not all(isinstance(label, str) for label in options["negative_labels"]):
        raise InputError(f"negative_labels must be strings, so put each in quotes: {options['negative_labels']!r}")
    negative = set(map(label_key, options["negative_labels"]))

    def read(file: Path, report: Report) -> Iterator[Item]:
        groups: dict[tuple[str, str, str], _Group] = {}
        for place, row in read_rows(file, _REQUIRED, _OPTIONAL, options["encoding"], report):
            with report.at(place):
                text, pair = _text_and_pair(row)
                label = row["relation"].strip()
                if "\n" in label:
                    raise Fault(f"the relation {reprlib.repr(label)} runs over several lines; a quote may be unclosed")
                if label and label_key(label) in negative:
                    report.note(f"rows labelled {label!r} were read as no relation (see negative_labels)")
                    label = ""
                key = (row.get("id", "").strip(), row.get("document", "").strip(), text)
                others = {name: row[name].strip() for name in row if name not in _REQUIRED + _OPTIONAL}
                others = {name: cell for name, cell in others.items() if cell}
                groups.setdefault(key, _Group(place)).add(place, pair, label, others, report)
        for (name, document, text), group in groups.items():
            yield group.place, {"id": name or None, "document": document or None, "text": text, **group.fields()}

    files, warnings = find_splits(path, [".csv", ".tsv"])
    return Source(file_by_file(files, read), warnings=warnings)


def _text_and_pair(row: dict[str, str]) -> tuple[str, list[_Mention]]:
    """The row's text, less stray spaces and carriage returns, and its two mentions."""
    cell = row["text"]
    if not (clean := _cleaned(cell)):
        raise Fault("its text is empty")
    quotes = {side: quote for side in _SIDES if (quote := _quote(row, side))}
    quoted = any(quote.text for quote in quotes.values())
    ruler = best_ruler([clean, cell.strip(), cell] if quoted else [cell], list(quotes.values()))
    clean, pair = _cleaned(ruler.text), []
    for side in _SIDES:
        if side in quotes:
            try:
                span = ruler.span(quotes[side])
            except Fault as fault:
                raise Fault(f"the {side}: {fault} (offsets count from 0, and the end is exclusive)") from None
            start, end = (len(ruler.text[:position].replace("\r\n", "\n").lstrip()) for position in span)
        else:
            start, end = _only_occurrence(clean, _cleaned(row[side]), side)
        pair.append((start, end, row.get(f"{side}_type", "").strip()))
    return clean, pair


def _cleaned(cell: str) -> str:
    return cell.replace("\r\n", "\n").strip()


def _quote(row: dict[str, str], side: str) -> Quote | None:
    start, end, mention = _offset(row, f"{side}_start"), _offset(row, f"{side}_end"), row[side].strip()
    if start is None and end is None:
        return None
    if start is None or end is None:
        if not mention:
            raise Fault(f"the {side} is empty, and has only one of {side}_start and {side}_end")
        start = (end or 0) - len(mention) if start is None else start
        end = start + len(mention)
    return Quote(start, end, mention or None)


def _offset(row: dict[str, str], column: str) -> int | None:
    if label_key(cell := row.get(column, "").strip()) in ("", "na", "nan", "null", "none"):
        return None
    # pandas writes a column of integers that has gaps as 12.0. Three zeros could be a thousand.
    if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]00?)?", cell)):
        raise Fault(f"{column} must be a whole number from 0 up, not {reprlib.repr(cell)}")
    return int(match[1])


def _only_occurrence(text: str, mention: str, side: str) -> tuple[int, int]:
    if not mention:
        raise Fault(f"the {side} is empty")
    forms = {mention, composed(mention)}
    spans = sorted(islice((span for form in forms for span in _occurrences(text, form)), _MOST_OCCURRENCES))
    if not spans:
        raise Fault(f"the {side} {reprlib.repr(mention)} is not in the text {reprlib.repr(text)}")
    # "Ann" inside "Annex" is no rival to the word "Ann".
    words = [
        (start, end)
        for start, end in spans
        if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum()
    ]
    if len(words or spans) > 1 or len(spans) == _MOST_OCCURRENCES:
        starts = ", ".join(str(start) for start, _ in (words or spans)[:5])
        raise Fault(
            f"the {side} {reprlib.repr(mention)} occurs more than once in the text (at {starts}); "
            f"say which with the columns {side}_start and {side}_end"
        )
    return (words or spans)[0]


def _occurrences(text: str, mention: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := text.find(mention, start + 1)) >= 0:
        yield start, start + len(mention)

"""A record's relations as rows that a person can read, in a file or on a terminal."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rich.cells import cell_len

from hf_relx.corpora.files.table_writer import ColumnTypes, Row
from hf_relx.data.record import Record, Relation, Span, distinct_relations, document_of, span_of
from hf_relx.data.rendering import printable
from hf_relx.text.entities import words_of
from hf_relx.text.layout import sentences_of

# Text with no full stops can make a sentence of any length, and a spreadsheet's cell holds 32,767 characters.
MAX_CONTEXT = 1000
OMISSION = " […] "


class Triple(NamedTuple):
    """One row of a table of triples. The offsets point into the record's text, and a missing type is blank."""

    document: str
    head: str
    relation: str
    tail: str
    score: float | None
    head_type: str
    tail_type: str
    head_start: int
    head_end: int
    tail_start: int
    tail_end: int
    sentence: str
    # Of the earlier mention, from 1.
    page: int | None = None


# Those that every table has.
COLUMNS = list(Triple._fields[:-1])


def triples_of(record: Record) -> list[Triple]:
    """A row for each distinct relation."""
    relations = distinct_relations(record["relations"])
    return rows_of_relations(record, relations, words_of(record["text"], record["entities"])) if relations else []


def rows_of_relations(record: Record, relations: Sequence[Relation], words: Sequence[str]) -> list[Triple]:
    """`words` are those of each of the record's mentions."""
    if not relations:
        return []
    text, entities, document = record["text"], record["entities"], document_of(record)
    sentences, page_starts = sentences_of(record, "en"), record.get("page_starts")
    starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
    # The relations of one sentence share one string.
    quotes: dict[str, str] = {}
    triples = []
    for relation in relations:
        head, tail = entities[relation["head"]], entities[relation["tail"]]
        head_span, tail_span = span_of(head), span_of(tail)
        said = document, words[relation["head"]], relation["type"], words[relation["tail"]], relation.get("score")
        types = head.get("type", ""), tail.get("type", "")
        quote = _quote(text, _with_sentences(head_span, starts, ends), _with_sentences(tail_span, starts, ends))
        page = _page_at(page_starts, min(head_span[0], tail_span[0])) if page_starts else None
        triples.append(Triple(*said, *types, *head_span, *tail_span, quotes.setdefault(quote, quote), page))
    return triples


def _with_sentences(mention: Span, starts: list[int], ends: list[int]) -> Span:
    """The mention with the sentences that it touches. A record's own sentences need not cover all its text."""
    start, end = mention
    first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
    if first > last:
        return mention
    low, high = starts[first], ends[last]
    if low <= start and end <= high <= low + MAX_CONTEXT:
        return low, high
    return min(max(low, start - MAX_CONTEXT), start), max(min(high, end + MAX_CONTEXT), end)


def _quote(text: str, *spans: Span) -> str:
    (first_start, first_end), (last_start, last_end) = sorted(spans)
    if last_start - first_end > MAX_CONTEXT or text[first_end:last_start].strip():
        return text[first_start:first_end] + OMISSION + text[last_start:last_end]
    return text[first_start : max(first_end, last_end)]


def _page_at(page_starts: list[list[int]], offset: int) -> int | None:
    turns = bisect_right(page_starts, offset, key=lambda start: start[0])
    return page_starts[turns - 1][1] if turns else None


_PRINTED_MENTION_WIDTH = 32
_PRINTED_FIELD_WIDTH = 16


@dataclass(frozen=True)
class TripleTable:
    """Which columns follow the usual ones."""

    has_pages: bool = False
    # From a column's name to the field of the records that fills it.
    kept: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> ColumnTypes:
        types = Triple.__annotations__ | {"score": float, "page": int}
        own = {name: types[name] for name in (Triple._fields if self.has_pages else COLUMNS)}
        return own | {f"source_{name}" if name in own else name: object for name in self.kept}

    def rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for record in records:
            kept = {name: _as_cell(record.get(name)) for name in self.kept.values() if name in record}
            rows, mentions = pair_rows(record) if self.kept else [], record.get("entities", [])
            by_pair = {(span_of(mentions[row["head"]]), span_of(mentions[row["tail"]])): row for row in reversed(rows)}
            for triple in triples_of(record):
                pair = (triple.head_start, triple.head_end), (triple.tail_start, triple.tail_end)
                row = by_pair.get(pair) or by_pair.get(pair[::-1], {})
                cells = (kept.get(name, _as_cell(row.get(name))) for name in self.kept.values())
                yield [*(triple if self.has_pages else triple[: len(COLUMNS)]), *cells]


def pair_rows(record: Record) -> list[dict[str, Any]]:
    """The other cells of each row of a table of pairs, with its `head` and `tail`."""
    rows, mentions = record.get("rows"), range(len(record.get("entities", ())))
    return [
        row
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict)
        and all(type(row.get(side)) is int and row[side] in mentions for side in ("head", "tail"))
    ]


def _as_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value if value is None or isinstance(value, int | float) else str(value)


class PrintedTable:
    """Rows are printed as they come, so the widths are fixed. A longer cell pushes the rest of its row along."""

    def __init__(self, table: TripleTable, relation_types: Iterable[str], encoding: str) -> None:
        self._table, self._encoding = table, encoding
        self._last_columns = ["document", *list(table.columns)[len(COLUMNS) :]]
        relation_width = max(cell_len(_on_one_line(name)) for name in ("relation", *relation_types))
        self._widths = [_PRINTED_MENTION_WIDTH, relation_width, _PRINTED_MENTION_WIDTH, len("score")]
        self._widths += [_PRINTED_FIELD_WIDTH] * len(self._last_columns)

    @property
    def header(self) -> bytes:
        return self._line(["head", "relation", "tail", "score", *self._last_columns])

    def rows(self, records: Iterable[Record]) -> bytes:
        return b"".join(self._line(_cells(row)) for row in self._table.rows(records))

    def _line(self, cells: Sequence[str]) -> bytes:
        line, column_end = "", 0
        for cell, width in zip(map(_on_one_line, cells), self._widths, strict=True):
            line += cell
            column_end += width + 2
            line += " " * max(column_end - cell_len(line), 2)
        return f"{line.rstrip()}\n".encode(self._encoding, "backslashreplace")


def _cells(row: Row) -> list[str]:
    triple = Triple._make([*row[: len(COLUMNS)], None])
    head = f"{triple.head} ({triple.head_type})" if triple.head_type else triple.head
    tail = f"{triple.tail} ({triple.tail_type})" if triple.tail_type else triple.tail
    score = "" if triple.score is None else f"{triple.score:.2f}"
    others = ("" if value is None else str(value) for value in row[len(COLUMNS) :])
    return [head, triple.relation, tail, score, triple.document, *others]


def _on_one_line(text: str) -> str:
    return printable(" ".join(text.split()))

"""Triples as a table to read in a terminal."""

import unicodedata
from collections.abc import Iterable, Sequence

from hf_relx.data.record import Record
from hf_relx.graphs.triples import Triple, triples_of

_TITLES = ("head", "relation", "tail", "score", "document")
_MENTION_WIDTH = 32


class PrintedTable:
    """Rows are printed as they come, so the widths are fixed. A longer cell pushes the rest of its row along."""

    def __init__(self, relation_types: Iterable[str], encoding: str) -> None:
        relation_width = max(_width(_harmless(name)) for name in ("relation", *relation_types))
        self._widths = (_MENTION_WIDTH, relation_width, _MENTION_WIDTH, len("score"), 0)
        self._encoding = encoding

    @property
    def header(self) -> bytes:
        return self._line(_TITLES)

    def rows(self, records: Iterable[Record]) -> bytes:
        return b"".join(self._line(_cells(triple)) for record in records for triple in triples_of(record))

    def _line(self, cells: Sequence[str]) -> bytes:
        line, column_end = "", 0
        for cell, width in zip(map(_harmless, cells), self._widths, strict=True):
            line += cell
            column_end += width + 2
            line += " " * max(column_end - _width(line), 2)
        return f"{line.rstrip()}\n".encode(self._encoding, "backslashreplace")


def _cells(triple: Triple) -> list[str]:
    head = f"{triple.head} ({triple.head_type})" if triple.head_type else triple.head
    tail = f"{triple.tail} ({triple.tail_type})" if triple.tail_type else triple.tail
    score = "" if triple.score is None else f"{triple.score:.2f}"
    return [head, triple.relation, tail, score, triple.document]


def _harmless(text: str) -> str:
    """On one line, and with control characters spelt out, since they could drive the terminal."""
    text = " ".join(text.split())
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _width(text: str) -> int:
    """In a terminal's cells: a Chinese character takes two, and a combining accent none."""
    if text.isascii():
        return len(text)
    spacing = [character for character in text if unicodedata.category(character) not in ("Mn", "Me")]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)

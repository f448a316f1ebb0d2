"""The cells of an Excel workbook, as text."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from hf_relx.corpora.files.decoding import MAX_FILE_CHARACTERS, MAX_ROWS
from hf_relx.corpora.findings import Fault, refuse_past

MAX_UNPACKED_BYTES = 200_000_000
MAX_CELLS = 20_000_000
# The parser keeps hundreds of bytes for each tag of a row or of the styles. A real workbook has about one a byte.
MAX_TAGS_PER_BYTE = 10
_ALWAYS_ALLOWED_TAGS = 100_000
_BLOCK_BYTES = 1 << 20


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Each sheet's rows, by its title."""
    sheets: dict[str, list[list[str]]] = {}
    rows = cells = characters = 0
    for title, values in _sheet_rows(path):
        # One string may be shared by any number of cells, and one cell may stand far to the right or down.
        rows, cells = rows + 1, cells + len(values)
        characters += sum(len(value) for value in values if isinstance(value, str))
        refuse_past(rows, MAX_ROWS, "rows")
        refuse_past(cells, MAX_CELLS, "cells")
        refuse_past(characters, MAX_FILE_CHARACTERS, "characters")
        texts = [_as_text(value) for value in values]
        while texts and not texts[-1]:
            texts.pop()
        sheets.setdefault(title, []).append(texts)
    return sheets


def _sheet_rows(path: Path) -> Iterator[tuple[str, tuple[object, ...]]]:
    place = ""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                _refuse_expansion(archive, path.stat().st_size)
            # openpyxl warns of the styles and extensions that it does not know.
            with warnings.catch_warnings(action="ignore"):
                workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(workbook):
                for sheet in workbook.worksheets:
                    # Some programs state a sheet's size wrongly.
                    sheet.reset_dimensions()
                    place = f" in sheet {sheet.title}"
                    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                        place = f" in sheet {sheet.title}, after row {number}"
                        yield sheet.title, values
        except Fault:
            raise
        # The archive, the XML parser and openpyxl's model each have errors of their own, with no common base.
        except Exception as error:
            raise Fault(f"not a readable .xlsx workbook{place}: {error}") from None


def _refuse_expansion(archive: ZipFile, packed_bytes: int) -> None:
    refuse_past(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_BYTES, "bytes unpacked")
    tags = 0
    for entry in archive.infolist():
        with archive.open(entry) as part:
            while block := part.read(_BLOCK_BYTES):
                tags += block.count(b"<")
    if tags > _ALWAYS_ALLOWED_TAGS:
        refuse_past(tags / packed_bytes, MAX_TAGS_PER_BYTE, "XML tags a byte", "save it as .csv")


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)

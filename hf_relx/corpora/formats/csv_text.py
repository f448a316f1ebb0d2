"""Cut a CSV or TSV file into cells, as a spreadsheet or a script saved it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from hf_relx.corpora.files import MAX_FILE_CHARACTERS, read_text
from hf_relx.corpora.formats.table import MAX_ROWS, TITLE_ROWS, Columns, Row, first_row, is_marked_row
from hf_relx.corpora.report import Fault, Report

_DELIMITERS = "\t,;|"
_HEADER_CHARACTERS = 20_000
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'


def read_delimited(path: Path, columns: Columns, encoding: str, report: Report) -> list[Row]:
    """The rows from the header on. What stands above it is a title, which need not be valid CSV."""
    content = read_text(path, encoding=encoding)
    if max(content.count("\n"), content.count("\r")) > MAX_ROWS:
        raise Fault(f"the file has more than the limit of {MAX_ROWS:,} lines; split it into several in one folder")
    # A language model often wraps its table in Markdown's fences. The first is passed over as a title.
    if content.lstrip().startswith("```"):
        content = content.rstrip().removesuffix("```")
    lines = list(io.StringIO(content, newline=""))
    start, delimiter, width = _find_header(lines, columns)
    lines = lines[start:]
    if delimiter == "\t" and _has_plain_quotes(lines, width):
        numbered = enumerate(lines, start=start + 1)
        return [Row(f"{path}, row {number}", line.rstrip("\r\n").split("\t")) for number, line in numbered]
    with _long_cells_allowed():
        return list(_parsed(path, "".join(lines), start, delimiter, report))


def _find_header(lines: list[str], columns: Columns) -> tuple[int, str, int]:
    """The index of the table's first line, the delimiter that makes it one, and its number of cells."""
    tried = {delimiter: [_cells(line, delimiter) for line in lines[:TITLE_ROWS]] for delimiter in _DELIMITERS}
    # With no header to show the delimiter, it is the one that most rows bear out.
    likeliest_first = sorted(tried, key=lambda delimiter: -sum(map(is_marked_row, tried[delimiter])))
    for index, delimiter in product(range(min(len(lines), TITLE_ROWS)), likeliest_first):
        if columns.starts_table(cells := tried[delimiter][index]):
            return first_row(tried[delimiter], index), delimiter, len(cells)
    raise columns.no_header([cells for rows in tried.values() for cells in rows])


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line[:_HEADER_CHARACTERS]], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def _has_plain_quotes(lines: list[str], width: int) -> bool:
    """Whether tabs alone part the cells, as scripts write them: every line is a row, and a cell opens a quotation."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    if any(len(cells) < width for cells in rows):
        return False
    opening_quotes = (cell.strip() for cells in rows for cell in cells if cell.lstrip().startswith('"'))
    return not all(re.fullmatch(_QUOTED_CELL, cell) for cell in opening_quotes)


def _parsed(path: Path, body: str, lines_above: int, delimiter: str, report: Report) -> Iterator[Row]:
    rows = csv.reader(
        io.StringIO(_without_space_round_quotes(body, delimiter), newline=""), delimiter=delimiter, strict=True
    )
    number = lines_above
    while True:
        number += 1
        line = lines_above + rows.line_num + 1
        place = f"{path}, row {number}" + (f" (line {line})" if line != number else "")
        try:
            yield Row(place, next(rows))
        except StopIteration:
            return
        except csv.Error as error:
            cause = f'its quotes are unbalanced ({error}); quote the whole cell, and write " in it as ""'
            # An open quote swallows the rows below it, and nobody can say how many.
            if lines_above + rows.line_num > line or number == lines_above + 1:
                raise Fault(f"{place.removeprefix(f'{path}, ')}: {cause}") from None
            report.invalid(place, cause, "relation")


def _without_space_round_quotes(body: str, delimiter: str) -> str:
    """Strict parsing catches a stray quote, but would also refuse the harmless spaces in `a, "b" ,c`.

    Spaces in a bare cell stay, since offsets may count them.
    """
    edge = rf"[{re.escape(delimiter)}\r\n]"
    return re.sub(rf"(?:^|(?<={edge})) *+({_QUOTED_CELL}) *+(?={edge}|$)", r"\1", body)


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    # The module has one limit for the whole process.
    before = csv.field_size_limit(MAX_FILE_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(before)

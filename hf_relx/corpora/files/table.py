"""Read a table as people save it, in CSV, TSV or workbook form, and name its cells by its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, product
from pathlib import Path
from typing import NamedTuple

from hf_relx.corpora.files.decoding import DEFAULT_ENCODING, MAX_FILE_CHARACTERS, MAX_ROWS, read_blocks, read_text
from hf_relx.corpora.files.paths import suffix_of
from hf_relx.corpora.findings import Fault, Report, Unit, refuse_past

# How far down a header is sought.
TITLE_ROWS = 100

_DELIMITERS = "\t,;|"
_HEADER_CHARACTERS = 20_000
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'

# A row's place, and its cells by position.
_RawRow = tuple[str, list[str]]


class NoHeader(Fault):
    """No row names the wanted columns."""


class TableRow(NamedTuple):
    place: str
    # By column. A wanted column that the table lacks is blank, and any other has the name that the header gives it.
    cells: dict[str, str]
    # Blank outside a workbook.
    sheet: str


@dataclass(frozen=True)
class Columns:
    """The wanted columns, which a header may write in any case, spacing and order."""

    # What the rows hold, such as "pairs".
    subject: str
    required: Sequence[str]
    optional: Sequence[str] = ()
    # From another name to the usual one. Each is used only if the table has no column of the usual name.
    other_names: Mapping[str, str] = field(default_factory=dict)
    # What `skip_invalid` counts a faulty row as.
    unit: Unit = "record"

    def named_in(self, header: Sequence[str]) -> dict[int, str]:
        """The wanted columns by position."""
        keys = [_column_key(cell) for cell in header]
        known = {_column_key(name): name for name in (*self.required, *self.optional)}
        known |= {_column_key(other): name for other, name in self.other_names.items() if _column_key(name) not in keys}
        return {position: known[key] for position, key in enumerate(keys) if key in known}

    def suffice(self, names: Collection[str]) -> bool:
        """Whether a row that has these of the wanted names is the header."""
        return all(name in names for name in self.required)

    def needs_no_header(self, cells: Sequence[str]) -> bool:
        """Whether a row shows by itself that it is one of the table's."""
        return False

    def implied_header(self, cells: Sequence[str]) -> list[str] | None:
        """The columns of a table that has no header, by its first row. None for a title."""
        return None


def read_table(
    path: Path, columns: Columns, report: Report, *, encoding: str = DEFAULT_ENCODING, streamed: bool = False
) -> Iterator[TableRow]:
    """The rows that are not blank, of every sheet that has the columns. What stands above a header is a title.

    A faulty row goes to `report`. A file that cannot be read raises `Fault`, to which the caller adds the path.
    A CSV or TSV file that is `streamed` is not held in memory, and so has no limit on its size.
    """
    if suffix_of(path) == ".xlsx":
        tables = {title: iter(rows) for title, rows in _sheets(path, columns, report).items()}
    else:
        blocks = read_blocks(path, encoding=encoding) if streamed else _whole(path, encoding)
        tables = {"": _delimited(path, blocks, columns, report)}
    wanted = dict.fromkeys([*columns.required, *columns.optional], "")
    for sheet, rows in tables.items():
        first = next(rows)
        header, implied = _stripped(first[1]), columns.implied_header(first[1])
        names = implied or _column_names(header, columns)
        for place, cells in chain([first], rows) if implied else rows:
            if not any(map(str.strip, cells)):
                continue
            # In a workbook no delimiter can have pushed a cell along, so one beyond the header is only a note.
            if len(cells) > len(names) and not sheet and any(_stripped(cells[len(names) :])):
                cause = f"it has {len(cells)} cells and the table has {len(names)} columns"
                report.invalid(place, f"{cause}; quote a cell that holds a delimiter", columns.unit)
            elif not implied and cells[0].strip() == header[0] and _stripped(cells) == header:
                report.left_out.count("repeats of the header")
            else:
                yield TableRow(place, wanted | dict(zip(names, cells, strict=False)), sheet)


def _stripped(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _column_names(header: list[str], columns: Columns) -> list[str]:
    known = columns.named_in(header)
    names = [known.get(position, cell or f"column {position + 1}") for position, cell in enumerate(header)]
    uses = Counter(names)
    if repeated := [name for name in known.values() if uses[name] > 1]:
        raise Fault(f"the column '{repeated[0]}' appears twice in the header")
    return [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, start=1)]


def _find_table(ways: Sequence[Sequence[list[str]]], columns: Columns) -> tuple[int, int] | None:
    """Of several ways to cut the same rows into cells, the one that first shows a table, and the table's first row."""
    for index, (way, rows) in product(range(len(ways[0])), enumerate(ways)):
        if columns.needs_no_header(rows[index]):
            return way, next(first for first, cells in enumerate(rows) if columns.implied_header(cells))
        if columns.suffice(columns.named_in(rows[index]).values()):
            # Cut at any other delimiter, ",text" is one cell that reads as "text" too.
            fitting = (way for way, rows in enumerate(ways) if columns.suffice(columns.named_in(rows[index]).values()))
            return max(fitting, key=lambda way: len(ways[way][index])), index
    return None


def _no_header(rows: Iterable[list[str]], columns: Columns) -> Fault:
    required = columns.required
    found = (columns.named_in(cells).values() for cells in rows)
    nearest = min(([name for name in required if name not in names] for names in found), key=len, default=required)
    cause = f"no header with the columns {', '.join(required)} is in the first {TITLE_ROWS} rows"
    return NoHeader(f"{cause}; the nearest lacks {', '.join(nearest)}" if len(nearest) < len(required) else cause)


def _sheets(path: Path, columns: Columns, report: Report) -> dict[str, list[_RawRow]]:
    # Importing openpyxl takes longer than reading most CSV files.
    from hf_relx.corpora.files.workbook import read_sheets

    sheets, tables = read_sheets(path), {}
    for title, rows in sheets.items():
        if found := _find_table([rows[:TITLE_ROWS]], columns):
            numbered = enumerate(rows[found[1] :], start=found[1] + 1)
            tables[title] = [(f"{path}, sheet {title}, row {number}", cells) for number, cells in numbered]
        elif any(rows):
            report.left_out.name(f"sheets that have no table of {columns.subject}", title)
    if not tables:
        raise _no_header((cells for rows in sheets.values() for cells in rows[:TITLE_ROWS]), columns)
    return tables


def _whole(path: Path, encoding: str) -> Iterator[str]:
    content = read_text(path, encoding=encoding)
    refuse_past(max(content.count("\n"), content.count("\r")), MAX_ROWS, "lines")
    yield content


def _delimited(path: Path, blocks: Iterator[str], columns: Columns, report: Report) -> Iterator[_RawRow]:
    """The rows from the header on. The first block shows how they are written. A title need not be valid CSV."""
    content = next(blocks, "")
    # A language model often wraps its table in Markdown's fences. The first is passed over as a title.
    if content.lstrip().startswith("```") and content.rstrip().endswith("```"):
        content = content.rstrip().removesuffix("```")
    lines = list(io.StringIO(content, newline=""))
    tried = {delimiter: [_cells_of(line, delimiter) for line in lines[:TITLE_ROWS]] for delimiter in _DELIMITERS}
    # With no header to show the delimiter, it is the one that most rows bear out.
    delimiters = sorted(tried, key=lambda delimiter: -sum(map(columns.needs_no_header, tried[delimiter])))
    if not (found := _find_table([tried[delimiter] for delimiter in delimiters], columns)):
        raise _no_header((cells for rows in tried.values() for cells in rows), columns)
    delimiter, start = delimiters[found[0]], found[1]
    lines = lines[start:]
    blocks = chain(["".join(lines)], blocks)
    if delimiter == "\t" and _has_plain_quotes(lines, len(tried[delimiter][start])):
        numbered = enumerate(_lines_in(blocks), start=start + 1)
        return ((f"{path}, row {number}", line.rstrip("\r\n").split("\t")) for number, line in numbered)
    tidied = (_without_space_round_quotes(block, delimiter) for block in blocks)
    return _parsed(path, _lines_in(tidied), start, delimiter, columns.unit, report)


def _lines_in(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)


def _cells_of(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line[:_HEADER_CHARACTERS]], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def _has_plain_quotes(lines: list[str], width: int) -> bool:
    """Whether tabs alone part the cells, as scripts write them: every line is a row, and a cell opens a quotation."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    if width == 1 or any(len(cells) < width for cells in rows):
        return False
    opening_quotes = (cell.strip() for cells in rows for cell in cells if cell.lstrip().startswith('"'))
    return not all(re.fullmatch(_QUOTED_CELL, cell) for cell in opening_quotes)


def _parsed(
    path: Path, lines: Iterable[str], lines_above: int, delimiter: str, unit: Unit, report: Report
) -> Iterator[_RawRow]:
    rows, name = csv.reader(lines, delimiter=delimiter, strict=True), str(path)
    for number in count(lines_above + 1):
        line = lines_above + rows.line_num + 1
        place = f"{name}, row {number}" + (f" (line {line})" if line != number else "")
        # The module has one limit for the whole process.
        usual_limit = csv.field_size_limit(MAX_FILE_CHARACTERS)
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            cause = f'its quotes are unbalanced ({error}); quote the whole cell, and write " in it as ""'
            # An open quote swallows the rows below it, and nobody can say how many.
            if lines_above + rows.line_num > line or number == lines_above + 1:
                raise Fault(f"{place.removeprefix(f'{name}, ')}: {cause}") from None
            report.invalid(place, cause, unit)
            continue
        finally:
            csv.field_size_limit(usual_limit)
        yield place, cells


def _without_space_round_quotes(body: str, delimiter: str) -> str:
    """Strict parsing catches a stray quote, but would also refuse the harmless spaces in `a, "b" ,c`.

    Spaces in a bare cell stay, since offsets may count them.
    """
    if ' "' not in body and '" ' not in body:
        return body
    edge = rf"[{re.escape(delimiter)}\r\n]"
    return re.sub(rf"(?:^|(?<={edge})) *+({_QUOTED_CELL}) *+(?={edge}|$)", r"\1", body)

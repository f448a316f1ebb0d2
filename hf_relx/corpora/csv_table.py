"""Find the table in a CSV file as a spreadsheet saved it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .files import MAX_FILE_CHARACTERS, read_text
from .reader import Fault, Report

MAX_LINES = 1_000_000

_DELIMITERS = ",;\t|"
_TITLE_LINES = 100
_HEADER_CHARACTERS = 20_000


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def read_rows(
    path: Path, required: Sequence[str], optional: Sequence[str], encoding: str, report: Report
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by column. Known columns get the spelling given here, whatever the header's."""
    # The module's limit is for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_CHARACTERS))
    content = read_text(path, encoding=encoding)
    if max(content.count("\n"), content.count("\r")) > MAX_LINES:
        raise Fault(f"the file has more than the limit of {MAX_LINES:,} lines; split it into several in one folder")
    lines = io.StringIO(content, newline="")
    header_line, delimiter, header = _find_header(lines, required)
    known = {_column_key(name): name for name in (*required, *optional)}
    names = [known.get(_column_key(name), name.strip() or f"column {n}") for n, name in enumerate(header, start=1)]
    if repeated := [name for name in known.values() if names.count(name) > 1]:
        raise Fault(f"line {header_line}: the column '{repeated[0]}' appears twice")
    uses = Counter(names)
    names = [name if uses[name] == 1 else f"{name} ({n})" for n, name in enumerate(names, start=1)]
    body = io.StringIO(_without_space_round_quotes(lines.read(), delimiter), newline="")
    rows = csv.reader(body, delimiter=delimiter, strict=True)
    number = header_line
    while True:
        number += 1
        line = header_line + rows.line_num + 1
        place = f"{path}, row {number}" + (f" (line {line})" if line != number else "")
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            report.problem(place, f'its quotes are unbalanced ({error}); quote the whole cell, and write " in it as ""')
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            cause = f"it has {len(cells)} cells and the header has {len(names)}; quote a cell that holds {delimiter!r}"
            report.problem(place, cause)
        elif len(cells) == len(header) and [cell.strip() for cell in cells] == [name.strip() for name in header]:
            report.left_out("repeats of the header")
        elif any(cell.strip() for cell in cells):
            yield place, dict.fromkeys(required, "") | dict(zip(names, cells, strict=False))


def _find_header(lines: Iterator[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that has the required columns under some delimiter; what stands above it is a title."""
    nearest = list(required)
    for number, line in enumerate(islice(lines, _TITLE_LINES), start=1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line[:_HEADER_CHARACTERS]], delimiter=delimiter, skipinitialspace=True), [])
                keys = set(map(_column_key, cells))
                if not (missing := [name for name in required if name not in keys]):
                    return number, delimiter, cells
                nearest = min(nearest, missing, key=len)
    raise Fault(
        f"no header with the columns {', '.join(required)} is in the first {_TITLE_LINES} lines"
        + (f"; the nearest lacks {', '.join(nearest)}" if len(nearest) < len(required) else "")
    )


def _without_space_round_quotes(body: str, delimiter: str) -> str:
    """Strict parsing catches a stray quote, but would also refuse the harmless spaces in `a, "b" ,c`.

    Spaces in a bare cell stay, since offsets may count them.
    """
    edge = rf"[{re.escape(delimiter)}\r\n]"
    quoted_cell = rf'(?:^|(?<={edge})) *+("(?:[^"]++|"")*+") *+(?={edge}|$)'
    return re.sub(quoted_cell, r"\1", body)

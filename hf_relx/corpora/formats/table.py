"""Name the cells of a table of pairs by its header, whether they came from a CSV file or a workbook."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hf_relx.corpora.marked_pairs import has_markers
from hf_relx.corpora.report import Fault, Report

MAX_ROWS = 1_000_000
# How far down a header is sought.
TITLE_ROWS = 100

SIDES = ("head", "tail")
_MAIN = ["text", *SIDES, "relation"]
KNOWN_COLUMNS = [*_MAIN, "id", "document", *(f"{side}_{part}" for side in SIDES for part in ("start", "end", "type"))]
# Each is used only if the table has no column of the usual name.
_OTHER_NAMES = {"sentence": "text", "label": "relation", "head_offset": "head_start", "tail_offset": "tail_start"}


class Row(NamedTuple):
    place: str
    cells: list[str]


@dataclass(frozen=True)
class Columns:
    """Which columns make a table of pairs. Pairs that are still to be predicted need no `relation`."""

    needs_relation: bool

    def starts_table(self, cells: Sequence[str]) -> bool:
        if is_marked_row(cells):
            return True
        names = set(_known_names(cells).values())
        # Without `head` and `tail`, the text marks its mentions.
        sides = names & set(SIDES)
        has_label = "relation" in names or (not self.needs_relation and len(sides) == 2)
        return "text" in names and len(sides) != 1 and has_label

    def no_header(self, rows: Sequence[Sequence[str]]) -> Fault:
        found = (_known_names(cells).values() for cells in rows)
        nearest = min(([name for name in _MAIN if name not in names] for names in found), key=len, default=_MAIN)
        cause = f"no header with the columns {', '.join(_MAIN)} is in the first {TITLE_ROWS} rows"
        return Fault(f"{cause}; the nearest lacks {', '.join(nearest)}" if len(nearest) < len(_MAIN) else cause)


def first_row(rows: Sequence[Sequence[str]], start: int) -> int:
    """Where a table begins, given the row that `starts_table`. With no header, a marked row above it is no title."""
    if not is_marked_row(rows[start]):
        return start
    return next(index for index, cells in enumerate(rows) if any(map(has_markers, cells)))


def named_rows(rows: list[Row], report: Report) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by column, for rows that begin at `first_row`."""
    header = _stripped(rows[0].cells)
    has_header = "text" in _known_names(header).values() and not is_marked_row(header)
    if has_header:
        names, rows = _column_names(header), rows[1:]
    else:
        names = ["text", "relation"] if has_markers(header[0]) else ["relation", "text"]
    for place, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            cause = (
                f"it has {len(cells)} cells and the table has {len(names)} columns; quote a cell that holds a delimiter"
            )
            report.invalid(place, cause, "relation")
        elif has_header and _stripped(cells) == header:
            report.left_out.count("repeats of the header")
        elif any(cell.strip() for cell in cells):
            yield place, dict.fromkeys(_MAIN, "") | dict(zip(names, cells, strict=False))


def is_marked_row(cells: Sequence[str]) -> bool:
    """A label and a marked sentence need no header. A label has no spaces, or a comma in a sentence would make one."""
    if len(cells) < 2 or any(_stripped(cells[2:])):
        return False
    label, sentence = sorted(cells[:2], key=has_markers)
    # Cut at the wrong delimiter, a row keeps its tabs, or has half of a label such as Cause-Effect(e1,e2).
    if "\t" in sentence or label.count("(") != label.count(")"):
        return False
    is_marked = "<e1>" in sentence.lower() and "<e2>" in sentence.lower()
    return is_marked and not has_markers(label) and len(label.split()) == 1


def _stripped(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _known_names(header: Sequence[str]) -> dict[int, str]:
    """The known columns by position, in the spelling of `KNOWN_COLUMNS` whatever the header's."""
    keys = [_column_key(cell) for cell in header]
    known = {_column_key(name): name for name in KNOWN_COLUMNS}
    known |= {_column_key(other): name for other, name in _OTHER_NAMES.items() if _column_key(name) not in keys}
    return {position: known[key] for position, key in enumerate(keys) if key in known}


def _column_names(header: list[str]) -> list[str]:
    known = _known_names(header)
    names = [known.get(position, cell.strip() or f"column {position + 1}") for position, cell in enumerate(header)]
    uses = Counter(names)
    if repeated := [name for name in known.values() if uses[name] > 1]:
        raise Fault(f"the column '{repeated[0]}' appears twice in the header")
    return [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, start=1)]

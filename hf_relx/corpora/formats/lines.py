"""Texts with no mentions yet, one in each line of a file or in each row of a table."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from hf_relx.corpora.checking.records import table_of_ids
from hf_relx.corpora.files.decoding import read_lines
from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.files.paths import document_id, suffix_of
from hf_relx.corpora.files.table import TITLE_ROWS, Columns, NoHeader, read_table
from hf_relx.corpora.findings import Fault, Report, stopping_at
from hf_relx.corpora.kit.fields import other_fields
from hf_relx.corpora.kit.format_signs import refuse_as_plain_text
from hf_relx.corpora.kit.marked_pairs import has_markers
from hf_relx.corpora.kit.source import Source, TextOptions, find_files, plain_source

Options = TextOptions

BLANK_ROWS = "rows with no text"
_OF_PAIRS = ("head", "tail", "relation", "head_start", "tail_start")
_UNNAMED = re.compile(r"column \d+")


def open_source(path: Path, options: Options) -> Source:
    found = find_files(path, [".txt"])
    with stopping_at(path):
        refuse_as_plain_text(found.files[0], "lines")

    def read(report: Report) -> Iterator[Item]:
        for file in found.files:
            name, entities = document_id(path, file), None if report.for_prediction else ()
            with stopping_at(file):
                for number, line in read_lines(file, encoding=options.encoding):
                    if line.strip():
                        record = {"id": f"{name}:{number}", "text": line.rstrip(), "entities": entities}
                        yield f"{file}, line {number}", record

    return plain_source(found, read)


def holds_texts(file: Path, encoding: str, renamed: Mapping[str, str]) -> bool:
    """Whether its rows name and mark no pair. A `label` alone may be any category."""
    # A pipe can be read only once.
    if not file.is_file():
        return False
    columns = Columns("texts", ["text"], _OF_PAIRS, {"sentence": "text", **renamed})
    try:
        rows = read_table(file, columns, Report(collect=True), encoding=encoding, streamed=True)
        # The pairs may be on any sheet.
        cells = (row.cells for row in islice(rows, None if suffix_of(file) == ".xlsx" else TITLE_ROWS))
        return not any(has_markers(row["text"]) or any(row[name].strip() for name in _OF_PAIRS) for row in cells)
    except Fault as fault:
        # Reading it will name any other fault.
        return not isinstance(fault, NoHeader)


def read_texts(file: Path, encoding: str, renamed: Mapping[str, str], report: Report) -> Iterator[Item]:
    columns = Columns("texts", ["text"], ["id", "document"], {"sentence": "text", **renamed})
    with table_of_ids("uses INTEGER") as ids:
        for place, row, _ in read_table(file, columns, report, encoding=encoding, streamed=True):
            # A separator at the end of each line makes a column with no name and no values.
            cells = {name: cell.strip() for name, cell in row.items() if cell or not _UNNAMED.fullmatch(name)}
            if not cells["text"]:
                report.left_out.count(BLANK_ROWS)
                continue
            name, document = cells["id"] or None, cells["document"] or None
            if name and ids.execute("INSERT OR IGNORE INTO ids VALUES (?, 1)", (name,)).rowcount == 0:
                ids.execute("UPDATE ids SET uses = uses + 1 WHERE id = ?", (name,))
                [uses] = ids.execute("SELECT uses FROM ids WHERE id = ?", (name,)).fetchone()
                # Several notes on one order are rows of one document.
                name, document = f"{name}#{uses}", document or name
            yield place, other_fields(cells, "text") | {"id": name, "document": document, "text": cells["text"]}

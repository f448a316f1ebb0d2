"""What `predict` can write. Each format is a header and then each chunk's bytes, so any can be streamed and resumed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.data.record import Record
from hf_relx.data.schema import Schema
from hf_relx.graphs.printed_table import PrintedTable
from hf_relx.graphs.triple_files import DELIMITED_TABLES, PARQUET_SUFFIX, arrow_header, arrow_rows, arrow_to_parquet


@dataclass(frozen=True)
class OutputFormat:
    name: str
    header: bytes
    # Runs in the workers, so it must be picklable.
    encode: Callable[[list[Record]], bytes]
    # For a format that cannot be appended to: makes the file out of all that was appended.
    rewrite: Callable[[BinaryIO, Path], None] | None = None


def format_for(output: Path | None, schema: Schema) -> OutputFormat:
    if output is None:
        printed = PrintedTable(schema.types, sys.stdout.encoding)
        return OutputFormat("table", printed.header, printed.rows)
    suffix = output.suffix.lower()
    if table := DELIMITED_TABLES.get(suffix):
        return OutputFormat(suffix.lstrip(".").upper(), table.header, table.rows)
    if suffix == PARQUET_SUFFIX:
        return OutputFormat("Parquet", arrow_header(), arrow_rows, arrow_to_parquet)
    return OutputFormat("JSON Lines", b"", _json_lines)


def _json_lines(predictions: list[Record]) -> bytes:
    return "".join(map(dump_record, predictions)).encode()

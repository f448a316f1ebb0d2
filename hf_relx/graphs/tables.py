"""Read a table of triples back, from a file or a DataFrame."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from hf_relx.data.errors import InputError
from hf_relx.graphs.triple_files import DELIMITED_TABLES, FORMULA, arrow_schema
from hf_relx.graphs.triples import Triple

if TYPE_CHECKING:
    import pandas

# A user who edits the table may drop any other column.
REQUIRED_COLUMNS = ("head", "relation", "tail")
# A row must fit in a block.
_BLOCK_BYTES = 4 << 20


def read_table(path: Path) -> Iterator[Triple]:
    """The rows of a CSV, TSV or Parquet file, streamed."""
    table = DELIMITED_TABLES.get(path.suffix.lower())
    batches = _delimited_batches(path, table.delimiter) if table else _parquet_batches(path)
    # A spreadsheet numbers the header too.
    return _triples(batches, str(path), first_row=2 if table else 1)


def read_frame(frame: "pandas.DataFrame") -> Iterator[Triple]:
    return _triples(_frame_batches(frame), "the DataFrame", first_row=1)


def _delimited_batches(path: Path, delimiter: str) -> Iterator[pyarrow.RecordBatch]:
    with path.open("rb") as file:
        reader = pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=arrow_schema()),
        )
        _require_columns(reader.schema.names, str(path))
        for batch in reader:
            yield pyarrow.record_batch([_without_formula_guards(column) for column in batch.columns], batch.schema)


def _without_formula_guards(column: pyarrow.Array) -> pyarrow.Array:
    if column.type != pyarrow.string():
        return column
    return pyarrow.compute.replace_substring_regex(column, f"^'({FORMULA})", r"\1")


def _parquet_batches(path: Path) -> Iterator[pyarrow.RecordBatch]:
    with path.open("rb") as file:
        reader = pyarrow.parquet.ParquetFile(file)
        _require_columns(reader.schema_arrow.names, str(path))
        yield from reader.iter_batches()


def _frame_batches(frame: "pandas.DataFrame") -> Iterator[pyarrow.RecordBatch]:
    _require_columns(list(frame.columns), "the DataFrame")
    known = [name for name in Triple._fields if name in frame.columns]
    yield from pyarrow.Table.from_pandas(frame[known], preserve_index=False).to_batches()


def _require_columns(names: list[str], source: str) -> None:
    for name in REQUIRED_COLUMNS:
        if name not in names:
            raise InputError(f"{source} is not a table of triples: it has no column {name!r}, only {names}")
    if repeated := [name for name in Triple._fields if names.count(name) > 1]:
        raise InputError(f"{source} has the column {repeated[0]!r} twice")


def _triples(batches: Iterable[pyarrow.RecordBatch], source: str, first_row: int) -> Iterator[Triple]:
    row = first_row
    try:
        for batch in batches:
            for triple in map(Triple, *(_values(batch, field) for field in arrow_schema())):
                if fault := _fault(triple):
                    raise InputError(f"{source}, row {row}: {fault}")
                # Rows that name no document cannot be taken to share one.
                yield triple if triple.document else triple._replace(document=f"row-{row}")
                row += 1
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{source} cannot be read as a table of triples: {error}") from None


def _values(batch: pyarrow.RecordBatch, field: pyarrow.Field) -> list[object]:
    """A column in its own type. A missing text is blank, a missing offset 0 and a missing score None."""
    blank = {pyarrow.string(): "", pyarrow.int64(): 0}.get(field.type)
    if field.name not in batch.schema.names:
        return [blank] * len(batch)
    column = batch[field.name].cast(field.type)
    return [blank if value is None else value for value in column.to_pylist()]


def _fault(triple: Triple) -> str | None:
    for name in REQUIRED_COLUMNS:
        if not getattr(triple, name).strip():
            return f"{name!r} is blank"
    if triple.score is not None and not math.isfinite(triple.score):
        return f"'score' must be a number, not {triple.score}"
    return None

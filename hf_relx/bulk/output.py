"""Where predictions are written, and as what: a file that a killed run can go on with, or a stream."""

import hashlib
import marshal
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO

from hf_relx.bulk.workers import Chunk
from hf_relx.corpora.files.paths import is_gzipped, suffix_of
from hf_relx.corpora.files.table_writer import TABLE_SUFFIXES, TableWriter, packed_as_named
from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.data.atomic import exclusive, is_stream, put_in_place, replacing
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.data.schema import Schema
from hf_relx.graphs.triples import PrintedTable, TripleTable

STANDARD_OUTPUT = "-"
# Any other name that is no table's gets JSON Lines, since it promises nothing else.
_OTHER_FORMATS = re.compile(
    r"\.(7z|br|bz2|lz4|lzma|rar|tar|tgz|xz|z|zip|zstd?|ann|arrow|avro|conllu?|db|duckdb|feather|h5|hdf5|np[yz]|orc|"
    r"parq|pickle|pkl|pq|psv|rds|sav|sql|sqlite3?|tab|numbers|od[st]|xl[st][bmx]?|docx?|md|pdf|rtf|x?html?|jpe?g|png|svg|"
    r"json|jsonld|toml|xml|ya?ml|dot|gexf|gml|graphml|n3|nq|nt|owl|rdf|ttl)"
)


@dataclass(frozen=True)
class OutputFormat:
    # Tells the format and its columns from any other.
    key: str
    header: bytes
    # Runs in the workers, so it must be picklable.
    encode: Callable[[list[Record]], bytes]
    # For a format that cannot be appended to: makes the file out of all that was appended.
    assemble: Callable[[IO[bytes], IO[bytes]], None] | None = None


def format_for(output: Path | None, schema: Schema, table: TripleTable) -> OutputFormat:
    if output is None:
        printed = PrintedTable(table, schema.types, sys.stdout.encoding)
        return OutputFormat("printed", printed.header, printed.rows)
    if (suffix := suffix_of(output)) in TABLE_SUFFIXES:
        writer = TableWriter(output, table.columns)
        assemble = None if writer.is_appendable else writer.assemble
        return OutputFormat(f"{output.name} {table}", writer.header, partial(_table_rows, table, writer), assemble)
    if _OTHER_FORMATS.fullmatch(suffix):
        raise InputError(
            f"{output}: predict does not write {suffix} files. Name the output .jsonl for records, "
            f"or one of {', '.join(TABLE_SUFFIXES)} for triples; a .jsonl, .csv or .tsv file may also end in .gz"
        )
    return OutputFormat(f"records {is_gzipped(output)}", packed_as_named(output, b""), partial(_json_lines, output))


def refuse_replacing(path: Path) -> None:
    """An empty file, as from `mktemp`, has nothing to lose."""
    if str(path) != STANDARD_OUTPUT and path.is_file() and path.stat().st_size:
        raise InputError(f"{path} exists; --overwrite replaces it")


def _table_rows(table: TripleTable, writer: TableWriter, predictions: list[Record]) -> bytes:
    return writer.piece(table.rows(predictions))


def _json_lines(output: Path, predictions: list[Record]) -> bytes:
    return packed_as_named(output, "".join(map(dump_record, predictions)).encode())


class StreamOutput:
    """Standard output, a device or a pipe. What was written cannot be read back, so every run starts afresh."""

    def __init__(self, stream: BinaryIO, header: bytes) -> None:
        self._stream = stream
        self.append("", header)

    def skip_finished(self, chunks: Iterator[Chunk]) -> tuple[int, Iterator[Chunk]]:
        return 0, chunks

    def key_of(self, chunk: Chunk) -> str:
        return ""

    def append(self, key: str, content: bytes) -> None:
        self._stream.write(content)
        self._stream.flush()


class ResumableOutput:
    """A file that grows out of sight, so that a good file is never half replaced.

    `.NAME.partial` holds the output so far; `.NAME.progress` holds each finished chunk's digest and end.
    """

    def __init__(self, path: Path, output_format: OutputFormat, settings: str, overwrite: bool) -> None:
        """`settings` is a digest of all that decides a prediction, apart from its record."""
        self.path, self._format, self.settings, self._overwrite = path, output_format, settings, overwrite
        self._partial, self._progress = _beside(path, "partial"), _beside(path, "progress")

    @contextmanager
    def writing(self) -> Iterator["ResumableOutput"]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(_beside(self.path, "lock"), self.path):
            self._partial.touch()
            self._progress.touch()
            try:
                yield self
                with self._naming_the_remedy():
                    self._finish()
            finally:
                if not self._partial.exists() or not self._progress.stat().st_size:
                    self._partial.unlink(missing_ok=True)
                    self._progress.unlink()

    def skip_finished(self, chunks: Iterator[Chunk]) -> tuple[int, Iterator[Chunk]]:
        """Keep what an earlier run made of the same records with the same settings; return its chunks and the rest."""
        size, kept, kept_size = self._partial.stat().st_size, [], 0
        # What follows the last line end was cut off by a kill.
        for line in self._progress.read_text(encoding="ascii", errors="replace").split("\n")[:-1]:
            key, _, end = line.partition(" ")
            if (chunk := next(chunks, None)) is None:
                break
            if key != self.key_of(chunk) or not end.isdigit() or int(end) > size:
                chunks = chain([chunk], chunks)
                break
            kept.append(line)
            kept_size = int(end)
        self._progress.write_text("".join(f"{line}\n" for line in kept), encoding="ascii")
        with self._partial.open("r+b") as file:
            file.truncate(kept_size)
            if not kept:
                file.write(self._format.header)
        return len(kept), chunks

    def key_of(self, chunk: Chunk) -> str:
        # The main process does this for every worker, and marshal takes a third of JSON's time.
        # Version 2 is the last whose bytes depend on the values alone.
        try:
            records = hashlib.sha256(marshal.dumps(chunk, 2)).hexdigest()
        except ValueError:  # a field that it cannot write, such as a date from Parquet
            records = digest(chunk)
        return digest([self.settings, self._format.key, records])

    def append(self, key: str, content: bytes) -> None:
        with self._naming_the_remedy():
            with self._partial.open("ab") as file:
                file.write(content)
                end = file.tell()
            with self._progress.open("a", encoding="ascii") as progress:
                progress.write(f"{key} {end}\n")

    def _finish(self) -> None:
        if not self._overwrite:
            # It may have been made while this run was under way.
            refuse_replacing(self.path)
        if not self._format.assemble:
            put_in_place(self._partial, self.path)
            return
        with self._partial.open("rb") as pieces, replacing(self.path) as scratch, scratch.open("wb") as file:
            self._format.assemble(pieces, file)
        self._partial.unlink()

    @contextmanager
    def _naming_the_remedy(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "The same command goes on from here once that is mended"
            raise InputError(f"cannot write {self.path}: {error.strerror}. {remedy}") from None


@contextmanager
def open_output(
    path: Path, output_format: OutputFormat, settings: str, *, overwrite: bool
) -> Iterator[StreamOutput | ResumableOutput]:
    if str(path) == STANDARD_OUTPUT:
        yield StreamOutput(sys.stdout.buffer, output_format.header)
    elif path.is_dir():
        raise InputError(f"{path} is a folder; --output takes the file to write")
    elif is_stream(path):
        if output_format.assemble:
            raise InputError(f"{path} is a pipe or a device, and {suffix_of(path)} can only be written to a file")
        with path.open("wb") as stream:
            yield StreamOutput(stream, output_format.header)
    else:
        with ResumableOutput(path.resolve(), output_format, settings, overwrite).writing() as output:
            yield output


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")

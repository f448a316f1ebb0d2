"""Where predictions are written: a file that a killed run can go on with, or a stream."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from hf_relx.corpora.formats.jsonl import dump_record
from hf_relx.data.atomic import exclusive, is_stream, put_in_place
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

Chunk = list[Record]

STANDARD_OUTPUT = "-"


class StreamOutput:
    """Standard output, a device or a pipe. What was written cannot be read back, so every run starts afresh."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def skip_finished(self, chunks: Iterator[Chunk]) -> tuple[int, Iterator[Chunk]]:
        return 0, chunks

    def key_of(self, chunk: Chunk) -> str:
        return ""

    def append(self, key: str, predictions: Chunk) -> None:
        self._stream.write(_encoded(predictions))
        self._stream.flush()


class ResumableOutput:
    """A file that grows out of sight, so that a good file is never half replaced.

    `.NAME.partial` holds the lines so far; `.NAME.progress` holds each finished chunk's digest and end.
    """

    def __init__(self, path: Path, settings: str) -> None:
        """`settings` is a digest of all that decides a prediction, apart from its record."""
        self.path, self.settings = path, settings
        self._partial, self._progress = _beside(path, "partial"), _beside(path, "progress")

    @contextmanager
    def writing(self) -> Iterator["ResumableOutput"]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(_beside(self.path, "lock"), self.path):
            self._partial.touch()
            self._progress.touch()
            try:
                yield self
                put_in_place(self._partial, self.path)
            finally:
                if not self._partial.exists() or not self._partial.stat().st_size:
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
        with self._partial.open("r+b") as partial:
            partial.truncate(kept_size)
        return len(kept), chunks

    def key_of(self, chunk: Chunk) -> str:
        return digest([self.settings, chunk])

    def append(self, key: str, predictions: Chunk) -> None:
        try:
            with self._partial.open("ab") as partial:
                partial.write(_encoded(predictions))
                end = partial.tell()
            with self._progress.open("a", encoding="ascii") as progress:
                progress.write(f"{key} {end}\n")
        except OSError as error:
            remedy = "The same command goes on from here once that is mended"
            raise InputError(f"cannot write {self.path}: {error.strerror}. {remedy}") from None


@contextmanager
def open_output(path: Path, settings: str) -> Iterator[StreamOutput | ResumableOutput]:
    if str(path) == STANDARD_OUTPUT:
        yield StreamOutput(sys.stdout.buffer)
    elif path.is_dir():
        raise InputError(f"{path} is a folder; --output takes the file to write")
    elif is_stream(path):
        with path.open("wb") as stream:
            yield StreamOutput(stream)
    else:
        with ResumableOutput(path.resolve(), settings).writing() as output:
            yield output


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")


def _encoded(predictions: Chunk) -> bytes:
    return "".join(map(dump_record, predictions)).encode()

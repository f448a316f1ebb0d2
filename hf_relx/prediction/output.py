"""A predictions file that grows out of sight, so that a killed run can go on and a good file is never half replaced."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from hf_relx.corpora.jsonl import dump_record
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

Chunk = list[Record]


class ResumableOutput:
    """`.NAME.partial` holds the lines so far; `.NAME.progress` holds each finished chunk's digest and end."""

    def __init__(self, path: Path, settings: str) -> None:
        """`settings` is a digest of all that decides a prediction, apart from its record."""
        self.path, self.settings = path, settings
        self._partial, self._progress, self._lock = (
            path.with_name(f".{path.name}.{suffix}") for suffix in ("partial", "progress", "lock")
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is not a regular file; --output takes the file to write")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(timeout=0)
        except Timeout:
            raise InputError(f"another run is writing {self.path}") from None
        with lock:
            self._partial.touch()
            self._progress.touch()
            try:
                yield
                self._partial.replace(self.path)
            finally:
                if not self._partial.exists() or not self._partial.stat().st_size:
                    self._partial.unlink(missing_ok=True)
                    self._progress.unlink()
                self._lock.unlink(missing_ok=True)

    def skip_finished(self, chunks: Iterator[Chunk]) -> tuple[int, Iterator[Chunk]]:
        """Keep what an earlier run made of the same records with the same settings; return its chunks and the rest."""
        size, kept = self._partial.stat().st_size, []
        # What follows the last line end was cut off by a kill.
        for line in self._progress.read_text(encoding="ascii").split("\n")[:-1]:
            key, end = line.split()
            if (chunk := next(chunks, None)) is None:
                break
            if key != self.key_of(chunk) or int(end) > size:
                chunks = chain([chunk], chunks)
                break
            kept.append(line)
        self._progress.write_text("".join(f"{line}\n" for line in kept), encoding="ascii")
        with self._partial.open("r+b") as partial:
            partial.truncate(int(kept[-1].split()[1]) if kept else 0)
        return len(kept), chunks

    def key_of(self, chunk: Chunk) -> str:
        return digest([self.settings, chunk])

    def append(self, key: str, predictions: Chunk) -> None:
        with self._partial.open("ab") as partial:
            partial.write("".join(map(dump_record, predictions)).encode())
            end = partial.tell()
        with self._progress.open("a", encoding="ascii") as progress:
            progress.write(f"{key} {end}\n")

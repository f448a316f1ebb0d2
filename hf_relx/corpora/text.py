"""Plain text: one record a file, with no mentions yet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_relx.data.record import MAX_CHARACTERS

from .files import DEFAULT_ENCODING, read_text
from .reader import Item, Report, Source, file_by_file
from .splits import document_id, find_files, listing

OPTIONS: dict[str, Any] = {"encoding": DEFAULT_ENCODING}


def open_source(path: Path, options: dict[str, Any]) -> Source:
    def read(file: Path, report: Report) -> Iterator[Item]:
        text = read_text(file, limit=MAX_CHARACTERS, encoding=options["encoding"])
        yield str(file), {"id": document_id(path, file), "text": text, "entities": []}

    # One split, whatever the folders are called: every document is there to be read.
    files, others = find_files(path, [".txt"])
    warnings = [f"not read: {listing(path, others)}"] if others else []
    return Source(file_by_file({"train": files}, read), warnings=warnings)

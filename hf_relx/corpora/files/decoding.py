"""Read text from files, gzipped or not. The limits count what a file expands to."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO
from zipfile import BadZipFile

from hf_relx.corpora.files.paths import is_gzipped
from hf_relx.corpora.findings import Fault, blaming, refuse_past
from hf_relx.data.normalize import first_surrogate

MAX_LINE_CHARACTERS = 50_000_000
MAX_FILE_CHARACTERS = 100_000_000
MAX_ROWS = 1_000_000
BLOCK_CHARACTERS = 4_000_000
DEFAULT_ENCODING = "utf-8-sig"

GZIP_DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError)
# zipfile raises RuntimeError for a password or an unknown method.
ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)
_ENCODING_ADVICE = "save the file as UTF-8 (brat, csv and text also take a reader option such as encoding={})"


def read_text(path: Path, *, limit: int = MAX_FILE_CHARACTERS, encoding: str = DEFAULT_ENCODING) -> str:
    """A whole file with its line ends as they are, so that offsets refer to the original."""
    with _opened(path, encoding) as file:
        text = file.read(limit + 1)
    refuse_past(len(text), limit, "characters")
    _refuse_undecoded(text, 1, encoding)
    return text


def read_blocks(path: Path, *, encoding: str = DEFAULT_ENCODING) -> Iterator[str]:
    """A file of any size, as `read_text` gives it, in parts that each end where a line does."""
    first_line = 1
    with _opened(path, encoding) as file:
        while block := file.read(BLOCK_CHARACTERS):
            rest = file.readline(MAX_LINE_CHARACTERS + 1)
            refuse_past(len(rest), MAX_LINE_CHARACTERS, "characters in one line")
            _refuse_undecoded(block := block + rest, first_line, encoding)
            yield block
            first_line += block.count("\n")


def read_opening(path: Path, characters: int = 20_000) -> str:
    """The start of a file, whatever bytes it holds, for telling what kind of file it is."""
    with _opened(path, DEFAULT_ENCODING) as file:
        return file.read(characters)


def read_lines(path: Path, *, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[int, str]]:
    """Each line's number and its text, with its line end."""
    return whole_lines(read_pieces(path, encoding=encoding))


def read_pieces(path: Path, *, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[int, str]]:
    """As `read_lines`, but a line past the limit comes in several pieces."""
    number = 1
    with _opened(path, encoding) as file:
        while piece := file.readline(MAX_LINE_CHARACTERS + 1):
            _refuse_undecoded(piece, number, encoding)
            yield number, piece
            if piece[-1] in "\r\n":
                number += 1


def whole_lines(pieces: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in pieces:
        if len(line) > MAX_LINE_CHARACTERS:
            raise Fault(f"line {number} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield number, line


@contextmanager
def opened_bytes(path: Path) -> Iterator[Any]:
    opener = gzip.open if is_gzipped(path) else open
    with blaming("the file is not a whole gzip file", *GZIP_DAMAGE), opener(path, "rb") as file:
        yield file


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    # A pipe can be read only once.
    if not codecs.lookup(encoding).name.startswith("utf-8") and path.is_file() and _is_utf8(path):
        encoding = DEFAULT_ENCODING
    with blaming(f"the file is not {encoding} text", UnicodeError), opened_bytes(path) as file:
        # Bad bytes are let through as surrogates only so that the message can name their line.
        yield TextIOWrapper(file, encoding, errors="surrogateescape", newline="")


def _is_utf8(path: Path) -> bool:
    """An encoding is named for a whole folder, and would garble those of its files that are UTF-8."""
    with _opened(path, "utf-8") as file:
        text = file.read(MAX_FILE_CHARACTERS)
    if text.isascii():
        # UTF-16 and ISO 2022 can be ASCII, with control characters.
        return not re.search(r"[\x00-\x08\x0e-\x19\x1b]", text)
    if (position := first_surrogate(text)) is None:
        return True
    decoded = text.encode(errors="ignore").decode()
    if len(decoded) - len(decoded.encode("ascii", "ignore")) >= len(text) - len(decoded):
        line = text.count("\n", 0, position) + 1
        raise Fault(f"the file mixes UTF-8 with another encoding, first on line {line}; save all of it as UTF-8")
    return False


def _refuse_undecoded(text: str, first_line: int, encoding: str) -> None:
    if not text.isascii() and (position := first_surrogate(text)) is not None:
        line = first_line + text.count("\n", 0, position)
        name = encoding.removesuffix("-sig").upper()
        raise Fault(f"line {line} is not {name} text; {_ENCODING_ADVICE.format('cp1252 or encoding=utf-16')}")
    # UTF-16 with no byte-order mark is often valid UTF-8. Text taken from a PDF has a stray NUL, but far fewer.
    if "\0" in text and text.count("\0") > max(2, len(text) // 50):
        line = first_line + text.count("\n", 0, text.index("\0"))
        raise Fault(f"line {line} is full of NUL characters, as UTF-16 is; {_ENCODING_ADVICE.format('utf-16-le')}")

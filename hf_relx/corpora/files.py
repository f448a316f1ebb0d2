"""Read text and JSON from files, within the limits."""

import json
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from hf_relx.data.normalize import MAX_NESTING

from .reader import Fault, Item, Report

MAX_LINE_CHARACTERS = 50_000_000
MAX_FILE_CHARACTERS = 100_000_000
DEFAULT_ENCODING = "utf-8-sig"

_KINDS = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}
_REQUIRED = object()


def read_text(path: Path, *, limit: int = MAX_FILE_CHARACTERS, encoding: str = DEFAULT_ENCODING) -> str:
    """A whole file with its line ends as they are, so that offsets refer to the original."""
    with _opened(path, encoding) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise Fault(f"the file has more than the limit of {limit:,} characters; split it into smaller files")
    _refuse_undecoded(text, 1, encoding)
    return text


def read_lines(path: Path, *, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[int, str]]:
    """Each line's number and its text, with its line end."""
    with _opened(path, encoding) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), start=1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise Fault(
                    f"line {number} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters; "
                    "write one record a line"
                )
            _refuse_undecoded(line, number, encoding)
            yield number, line


def json_items(path: Path, report: Report) -> Iterator[Item]:
    """The lines of a JSON Lines file, streamed, or the items of a file that is one JSON list."""
    lines = ((number, line) for number, line in read_lines(path) if not line.isspace())
    if (first := next(lines, None)) is None:
        return
    if first[1].lstrip().startswith("[") or first[1].strip() == "{":
        value = parse_json(_joined(chain([first], lines)), whole_file=True)
        for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
            yield f"{path}, item {number}", item
        return
    for number, line in chain([first], lines):
        place = f"{path}, line {number}"
        try:
            # Files joined with `cat` have a byte-order mark wherever one of them began.
            yield place, parse_json(line.lstrip("\ufeff"))
        except Fault as fault:
            report.problem(place, str(fault))


def parse_json(text: str, *, whole_file: bool = False) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if whole_file else f"column {error.pos + 1}"
        raise Fault(f"not valid JSON at {where}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise Fault(f"its JSON nests deeper than the limit of {MAX_NESTING} levels") from None
    except ValueError:
        raise Fault("not usable JSON: a number has thousands of digits") from None


def field(item: Any, name: str, *kinds: type, default: Any = _REQUIRED) -> Any:
    """A field of a foreign JSON object, checked to be of one of `kinds`. Null equals absent."""
    if not isinstance(item, dict):
        raise Fault(f"expected an object with '{name}', not {reprlib.repr(item)}")
    value = item.get(name)
    if value is None:
        if default is _REQUIRED:
            raise Fault(f"'{name}' is missing from an object with the fields {reprlib.repr(list(item))}")
        return default
    if type(value) not in kinds:
        raise Fault(f"'{name}' must be {' or '.join(_KINDS[kind] for kind in kinds)}, not {reprlib.repr(value)}")
    return value


def _joined(lines: Iterator[tuple[int, str]]) -> str:
    """The whole text, without opening the file again: it may be a pipe."""
    parts, size, previous = [], 0, 0
    for number, line in lines:
        parts.append("\n" * (number - previous - 1) + line)
        size, previous = size + len(line), number
        if size > MAX_FILE_CHARACTERS:
            raise Fault(f"one JSON value is longer than the limit of {MAX_FILE_CHARACTERS:,} characters; split it")
    return "".join(parts)


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        # Bad bytes are let through as surrogates only so that the message can name their line.
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            yield file
    except UnicodeError as error:
        raise Fault(f"the file is not {encoding} text: {error}") from None


def _refuse_undecoded(text: str, first_line: int, encoding: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise Fault(
            f"line {line} is not {encoding.removesuffix('-sig').upper()} text; save the file as UTF-8 "
            "(brat, csv and text also take the reader option encoding=cp1252, encoding=utf-16 and so on)"
        ) from None

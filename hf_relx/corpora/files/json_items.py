"""Stream the items of a JSON file, whether they stand one a line or in one list."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from hf_relx.corpora.files import decoding
from hf_relx.corpora.findings import Fault, Report, refuse_past
from hf_relx.data.normalize import MAX_NESTING

# Where something was read, such as "train.jsonl, line 3", and what.
Item = tuple[str, object]

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_CODE_FENCE = re.compile(r"```\w*\s*")
_DECODER = json.JSONDecoder()
_CHUNK_CHARACTERS = 1_000_000
# The decoder reports a number, an escape or a word such as "false" that is cut short at its start.
_LONGEST_CUT_TOKEN = 16
# A syntax tree takes hundreds of bytes for each character.
MAX_LITERAL_CHARACTERS = 200_000


def parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.pos + 1}"
        raise _invalid(where, error.msg) from None
    except (RecursionError, ValueError) as error:
        raise _unusable(error) from None


def json_items(path: Path, report: Report, parse_line: Callable[[str], object] = parse_json) -> Iterator[Item]:
    """The lines of a JSON Lines file, the items of a JSON list, or indented objects that follow one another."""
    pieces = _without_code_fences(decoding.read_pieces(path))
    first = next((piece for piece in pieces if not piece[1].isspace()), None)
    if first is None:
        return
    number, opening = first[0], first[1].strip()
    pieces = chain([first], pieces)
    if opening.startswith("[") or opening == "{":
        stream = _Stream(pieces, number)
        values = stream.objects() if opening == "{" else stream.list_items()
        for number, value in enumerate(values, start=1):
            yield f"{path}, item {number}", value
        return
    name = str(path)
    for number, line in decoding.whole_lines(pieces):
        # Files joined with `cat` have a byte-order mark wherever one of them began.
        line = line.lstrip("\ufeff")
        if not line or line.isspace():
            continue
        place = f"{name}, line {number}"
        try:
            yield place, parse_line(line)
        except Fault as fault:
            report.invalid(place, str(fault))


def _without_code_fences(pieces: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A language model often wraps its JSON in Markdown's fences."""
    for number, piece in pieces:
        yield number, "\n" if piece[0] == "`" and _CODE_FENCE.fullmatch(piece) else piece


class _Stream:
    """JSON values decoded one at a time: TACRED's training set is one list of over 100 MB, on one line."""

    def __init__(self, pieces: Iterator[tuple[int, str]], first_line: int) -> None:
        self._pieces = pieces
        self._buffer, self._position = "", 0
        # Where in the file the buffer starts.
        self._line, self._column = first_line, 1

    def objects(self) -> Iterator[object]:
        while self._peek():
            yield self._value()

    def list_items(self) -> Iterator[object]:
        self._take("[")
        if self._peek() == "]":
            self._take("]")
        else:
            yield self._value()
            while self._take(",", "]") == ",":
                yield self._value()
        if self._peek():
            raise self._fault(self._position, "Extra data after the list")

    def _peek(self) -> str:
        """The next character that is not white space, or "" at the end of the file."""
        while True:
            self._position = _SPACE.match(self._buffer, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _take(self, *allowed: str) -> str:
        if (character := self._peek()) not in allowed:
            raise self._fault(self._position, f"Expecting {' or '.join(map(repr, allowed))}")
        self._position += 1
        return character

    def _value(self) -> object:
        self._peek()
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._buffer, self._position)
                return value
            except json.JSONDecodeError as error:
                fault = self._fault(error.pos, error.msg)
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _LONGEST_CUT_TOKEN
            except (RecursionError, ValueError) as error:
                raise _unusable(error) from None
            if cut_short and len(self._buffer) - self._position > decoding.MAX_LINE_CHARACTERS:
                raise Fault(f"one item is longer than the limit of {decoding.MAX_LINE_CHARACTERS:,} characters")
            if not cut_short or not self._read_more():
                raise fault

    def _read_more(self) -> bool:
        """Drop what has been decoded, and at least double the rest, so that a long item costs linear time."""
        self._line, self._column = self._line_and_column(self._position)
        rest = self._buffer[self._position :]
        parts, added = [rest], 0
        for _, piece in self._pieces:
            parts.append(piece)
            added += len(piece)
            if added >= max(len(rest), _CHUNK_CHARACTERS):
                break
        self._buffer, self._position = "".join(parts), 0
        return added > 0

    def _line_and_column(self, position: int) -> tuple[int, int]:
        breaks = self._buffer.count("\n", 0, position)
        column = position - self._buffer.rfind("\n", 0, position) if breaks else self._column + position
        return self._line + breaks, column

    def _fault(self, position: int, cause: str) -> Fault:
        return _invalid("line {}, column {}".format(*self._line_and_column(position)), cause)


def _invalid(where: str, cause: str) -> Fault:
    return Fault(f"not valid JSON at {where}: {cause.removesuffix(' at')}")


def _unusable(error: Exception) -> Fault:
    if isinstance(error, RecursionError):
        return Fault(f"its JSON nests deeper than the limit of {MAX_NESTING} levels")
    return Fault("not usable JSON: a number has thousands of digits")


def parse_json_or_literal(line: str) -> object:
    """Parse a line, and never run it."""
    try:
        return parse_json(line)
    except Fault:
        if not line.lstrip().startswith("{'"):
            raise
    refuse_past(len(line), MAX_LITERAL_CHARACTERS, "characters for a Python literal", "write this line as JSON")
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(line.strip())
        # Tuples become lists, and sets and bytes are refused.
        return json.loads(json.dumps(value))
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        raise Fault("neither JSON nor a Python literal of strings, numbers, lists and dicts") from None

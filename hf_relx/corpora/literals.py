"""Lines that were written with Python's `str` in place of `json.dumps`, as OpenNRE's benchmarks were."""

import ast
import json
import warnings

from hf_relx.corpora.json_files import parse_json
from hf_relx.corpora.report import Fault

# A syntax tree takes hundreds of bytes for each character.
MAX_LITERAL_CHARACTERS = 200_000


def parse_json_or_literal(line: str) -> object:
    """Parse a line, and never run it."""
    try:
        return parse_json(line)
    except Fault:
        if not line.lstrip().startswith("{'"):
            raise
    if len(line) > MAX_LITERAL_CHARACTERS:
        raise Fault(f"a Python literal may have {MAX_LITERAL_CHARACTERS:,} characters; write this line as JSON")
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(line.strip())
        # Tuples become lists, and sets and bytes are refused.
        return json.loads(json.dumps(value))
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        raise Fault("neither JSON nor a Python literal of strings, numbers, lists and dicts") from None

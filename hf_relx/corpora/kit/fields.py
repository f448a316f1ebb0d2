"""Take checked fields from another tool's JSON objects. A null field equals an absent one."""

import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import TypeVar

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.findings import Fault
from hf_relx.data.normalize import is_integer_pair, missing_field

Kind = TypeVar("Kind")
# A record or a part of one as a reader builds it, before it is checked.
Fields = dict[str, object]

_WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(\.0)?")
_DEEPEST_RENAMED = 6
_KINDS = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}


def optional(item: object, name: str, kind: type[Kind]) -> Kind | None:
    value = _fields_of(item, name).get(name)
    # pandas writes a column of integers that has gaps as 12.0, and a spreadsheet's export as "12".
    if kind is int and isinstance(value, float | str) and (whole := _WHOLE_NUMBER.fullmatch(str(value))):
        value = int(whole[1])
    if value is None or type(value) is kind:
        return value
    raise Fault(f"'{name}' must be {_KINDS[kind]}, not {reprlib.repr(value)}")


def required(item: object, name: str, kind: type[Kind]) -> Kind:
    if (value := optional(item, name, kind)) is None:
        raise Fault(missing_field(name, _fields_of(item, name)))
    return value


def listed(item: object, name: str) -> list:
    """A list that may be absent."""
    return optional(item, name, list) or []


def identifier(item: object, name: str) -> str:
    """An id, which may be written as an integer, or by pandas as 12.0."""
    value = _fields_of(item, name).get(name)
    return str(required(item, name, int if type(value) in (int, float) else str))


def other_fields(item: object, *used: str) -> Fields:
    """The fields that pass through. One that a record would misread, such as `tokens` of words, gets "source_"."""
    others = {name: value for name, value in _fields_of(item, used[0]).items() if name not in used}
    return {f"source_{name}" if _clashes(name, value) else name: value for name, value in others.items()}


def with_renamed_fields(items: Iterator[Item], names: Mapping[str, str] | None) -> Iterator[Item]:
    """Rename the fields of JSON objects, and of the objects inside them. One that is in the way gets "source_"."""

    def renamed(value: object, names: Mapping[str, str], depth: int) -> object:
        if depth > _DEEPEST_RENAMED or not isinstance(value, list | dict):
            return value
        if isinstance(value, list):
            return [renamed(inner, names, depth + 1) for inner in value]
        own = {ours: f"source_{ours}" for theirs, ours in names.items() if theirs in value} | dict(names)
        return {own.get(name, name): renamed(inner, names, depth + 1) for name, inner in value.items()}

    return ((place, renamed(item, names, 0)) for place, item in items) if names else items


def _clashes(name: str, value: object) -> bool:
    if value is None:
        return False
    if name in ("tokens", "sentences", "pairs"):
        return not isinstance(value, list) or not all(map(is_integer_pair, value))
    if name in ("id", "document"):
        return type(value) not in (str, int)
    return name in ("text", "entities", "relations", "facts", "page_starts")


def _fields_of(item: object, wanted: str) -> Fields:
    if not isinstance(item, dict):
        raise Fault(f"expected an object with '{wanted}', not {reprlib.repr(item)}")
    return item

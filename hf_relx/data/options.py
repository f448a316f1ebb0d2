"""Options are dataclass fields. This is the one place that checks given values against them."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from hf_relx.data.errors import InputError

Value = TypeVar("Value")
Declarations = Mapping[str, Field]

_BOUNDS = ("ge", "gt", "le", "lt", "min_length", "max_length")


def option(default: Value, about: str, **limits: object) -> Value:
    """A field that users may set. `limits` are pydantic's bounds, such as `ge=1`, and any marks of the owner's."""
    metadata = {"help": about, **limits}
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata=metadata)  # type: ignore[return-value]
    return field(default=default, metadata=metadata)


def declared_options(owner: type) -> dict[str, Field]:
    """The fields of a dataclass that were made with `option`."""
    return {declared.name: declared for declared in fields(owner) if "help" in declared.metadata}


def default_of(declared: Field) -> object:
    return declared.default if declared.default_factory is MISSING else declared.default_factory()


def checked_options(known: Declarations, given: Mapping[str, object], source: str) -> dict[str, Any]:
    """The given values in their declared types, without those that are None. `source` opens any error.

    >>> checked_options(declared_options(GruSettings), {"state_size": "100"}, "recipe.yaml")
    {'state_size': 100}
    """
    checked = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{source}: there is no option {name!r}; {_suggestion(str(name), known)}")
        if value is not None:
            checked[name] = _checked(known[name], value, f"{source}: {name}")
    return checked


def merged_reader_options(
    reader_options: Mapping[str, object] | None, negative_labels: Sequence[str] | None, skip_invalid: bool
) -> dict[str, object]:
    """Two reader options have flags and keywords of their own, which win if they are given."""
    merged = dict(reader_options or {})
    if negative_labels is not None:
        merged["negative_labels"] = negative_labels
    if skip_invalid:
        merged["skip_invalid"] = True
    return merged


def alternatives(kind: object) -> tuple[object, ...]:
    """The members of a union, or else the type alone."""
    is_union = "Union" in getattr(get_origin(kind), "__name__", "")
    return get_args(kind) if is_union else (kind,)


def accepts(declared: Field, container: type) -> bool:
    """Whether an option may be of a type, such as `list` or `bool`."""
    return any((get_origin(kind) or kind) is container for kind in alternatives(declared.type))


def choices_of(declared: Field) -> list[str]:
    literals = [kind for kind in alternatives(declared.type) if get_origin(kind) is Literal]
    return [choice for literal in literals for choice in get_args(literal)]


def _suggestion(name: str, known: Declarations) -> str:
    if close := difflib.get_close_matches(name, known, n=1):
        return f"is it {close[0]}?"
    if len(known) > 12:
        return "--help_all lists them"
    return f"its options are {', '.join(known)}" if known else "it takes none"


def _checked(declared: Field, value: object, place: str) -> object:
    # Importing pydantic takes a tenth of a second, which a command that is given no option does not spend.
    import pydantic

    if value is False and "no" in choices_of(declared):
        value = "no"  # YAML reads a bare `no` as false
    if accepts(declared, list) and not isinstance(value, list | tuple):
        value = [value]
    value = [_path_as_text(item) for item in value] if isinstance(value, list | tuple) else _path_as_text(value)
    bounds = {name: limit for name, limit in declared.metadata.items() if name in _BOUNDS}
    settings = pydantic.ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    kind: Any = Annotated[declared.type, pydantic.Field(**bounds)]
    adapter = pydantic.TypeAdapter(kind, config=settings)
    try:
        return adapter.validate_python(value)
    except pydantic.ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise InputError(f"{place} cannot be {value!r}: {cause[0].lower()}{cause[1:]}") from None


def _path_as_text(value: object) -> object:
    if isinstance(value, Path) or (isinstance(value, str) and value.startswith("~/")):
        return str(Path(value).expanduser())
    return value

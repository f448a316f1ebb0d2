"""The file that describes labels: `entities` and `relations`, or a flat mapping from any label to its description."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.mapping_file import read_mapping

_TEXTS = ("name", "description")
_KEYS_OF_SECTION = {"entities": _TEXTS, "relations": (*_TEXTS, "head", "tail", "symmetric")}


@dataclass(frozen=True)
class DescribedLabel:
    type: str
    description: str = ""
    # For a type that is a code, such as P26.
    name: str = ""
    # The entity types that a relation's head and tail may have. None listed means any.
    head: tuple[str, ...] = ()
    tail: tuple[str, ...] = ()
    symmetric: bool = False

    @property
    def meaning(self) -> str:
        return ": ".join(filter(None, (self.name, self.description)))

    def joins(self, head: str | None, tail: str | None) -> bool:
        orders = [(head, tail), (tail, head)] if self.symmetric else [(head, tail)]
        return any((not self.head or a in self.head) and (not self.tail or b in self.tail) for a, b in orders)


@dataclass
class LabelFile:
    """Each kind of label by its `spelling_key`."""

    entities: dict[str, DescribedLabel] = field(default_factory=dict)
    relations: dict[str, DescribedLabel] = field(default_factory=dict)
    # Those of a flat file, which does not say what they label.
    others: dict[str, DescribedLabel] = field(default_factory=dict)


def read_label_file(path: str | Path) -> LabelFile:
    is_json = str(path).lower().endswith(".json")
    content = read_mapping(str(path), "labels to their descriptions", "JSON" if is_json else "YAML")
    if not any(_is_section(content.get(name)) for name in _KEYS_OF_SECTION):
        flat = (_label(key, _only_texts(entry), str(path), {}) for key, entry in content.items())
        return LabelFile(others={spelling_key(label.type): label for label in flat})
    if unknown := [name for name in content if name not in _KEYS_OF_SECTION]:
        raise InputError(f"{path}: {unknown[0]} is neither entities nor relations; indent it under one of them")
    entities = _section(content, "entities", str(path), {})
    return LabelFile(entities, _section(content, "relations", str(path), entities))


def _is_section(value: object) -> bool:
    """A flat file may have a label called "relations"."""
    return isinstance(value, list) or (isinstance(value, dict) and "description" not in value)


def _only_texts(entry: object) -> object:
    return {key: entry[key] for key in _TEXTS if key in entry} if isinstance(entry, dict) else entry


def _section(
    content: dict[str, Any], name: str, path: str, entities: dict[str, DescribedLabel]
) -> dict[str, DescribedLabel]:
    entries, labels = content.get(name) or {}, dict[str, DescribedLabel]()
    if isinstance(entries, list) and all(isinstance(entry, str) for entry in entries):
        entries = dict.fromkeys(entries)
    if not isinstance(entries, dict):
        raise InputError(f"{path}: {name} must map labels to their descriptions, with no dash before each")
    for key, entry in entries.items():
        if isinstance(entry, dict) and (unknown := [word for word in entry if word not in _KEYS_OF_SECTION[name]]):
            raise InputError(
                f"{path}: {key} has {unknown[0]!r}, which is none of {', '.join(_KEYS_OF_SECTION[name])}; "
                "quote a description that holds a comma"
            )
        label = _label(key, entry, path, entities)
        if (first := labels.setdefault(spelling_key(label.type), label)) is not label:
            raise InputError(f"{path}: {first.type} and {key} are two spellings of one label")
    return labels


def _label(key: object, entry: object, path: str, entities: dict[str, DescribedLabel]) -> DescribedLabel:
    if key is None or isinstance(key, bool) or not str(key).strip():
        raise InputError(f"{path}: a label is read as {key!r}; put quotes round one such as NO, ON or NULL")
    fields: dict[str, Any] = entry if isinstance(entry, dict) else {"description": "" if entry is None else entry}
    if not all(isinstance(fields.get(text, ""), str) for text in _TEXTS):
        raise InputError(f"{path}: {key} must have a description, or a name and a description, as text")
    if not isinstance(symmetric := fields.get("symmetric", False), bool):
        raise InputError(f"{path}: {key}: symmetric must be true or false, not {symmetric!r}")

    def types(side: str) -> tuple[str, ...]:
        given = fields.get(side) or []
        names = [str(name) for name in (given if isinstance(given, list) else [given])]
        if unknown := [name for name in names if spelling_key(name) not in entities]:
            raise InputError(f"{path}: the {side} of {key} is {unknown[0]!r}, which entities does not list")
        return tuple(entities[spelling_key(name)].type for name in names)

    description, name = fields.get("description", ""), fields.get("name", "")
    return DescribedLabel(str(key).strip(), description, name, types("head"), types("tail"), symmetric)

"""What a brat project says about its relation types: which are symmetric, and which role comes first."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hf_relx.corpora.files import read_lines
from hf_relx.corpora.report import Fault, stopping_at

CONF_NAME = "annotation.conf"

_NUMBERED_ROLE = re.compile(r"arg-?(\d)", re.IGNORECASE)


class RelationTypes:
    def __init__(self, annotation_files: list[Path], encoding: str) -> None:
        self._files, self._encoding = annotation_files, encoding
        # As in brat, a folder with no configuration inherits the nearest one above it.
        folders = {file.parent.resolve() for file in annotation_files}
        self.conf_files = sorted({conf for folder in folders if (conf := _nearest_conf(folder))})
        self._roles: dict[str, list[str]] = {}
        symmetric = set()
        for conf in self.conf_files:
            with stopping_at(conf):
                for name, arguments in _declared_relations(conf, encoding):
                    self._roles.setdefault(name, [role for role in arguments if not role.startswith("<")])
                    if "symmetric" in arguments.get("<REL-TYPE>", "").split("-"):
                        symmetric.add(name)
        self.symmetric = sorted(symmetric)

    def comes_first(self, relation_type: str, role: str, other: str) -> bool:
        """Whether `role` is the head: by its number, else the configuration, else the order that most lines have."""
        if (number := _NUMBERED_ROLE.fullmatch(role)) and (other_number := _NUMBERED_ROLE.fullmatch(other)):
            return number[1] < other_number[1]
        declared = self._roles.get(relation_type, [])
        if role in declared and other in declared:
            return declared.index(role) < declared.index(other)
        as_given, reverse = (self._written_orders[relation_type, *roles] for roles in ((role, other), (other, role)))
        return as_given > reverse if as_given != reverse else role < other

    @cached_property
    def _written_orders(self) -> Counter[tuple[str, ...]]:
        orders: Counter[tuple[str, ...]] = Counter()
        for file in self._files:
            # The file's own turn to be read reports its faults.
            with suppress(Fault):
                for _, line in read_lines(file, encoding=self._encoding):
                    if len(parts := line.split()) >= 4 and line.lstrip().startswith(("R", "E")):
                        orders[parts[1], parts[2].rpartition(":")[0], parts[3].rpartition(":")[0]] += 1
        return orders


def _nearest_conf(folder: Path) -> Path | None:
    return next((conf for above in (folder, *folder.parents) if (conf := above / CONF_NAME).is_file()), None)


def _declared_relations(conf: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    section = ""
    for _, line in read_lines(conf, encoding=encoding):
        name, *rest = line.split(maxsplit=1) or [""]
        if name.startswith("["):
            section = name.lower()
        elif section == "[relations]" and rest and not name.startswith(("#", "<")):
            arguments = (argument.partition(":") for argument in rest[0].split(","))
            yield name, {role.strip(): value.strip() for role, _, value in arguments}

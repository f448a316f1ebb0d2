"""What a format decides before any document is converted: which files, which labels, which split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hf_relx.corpora.ldc.annotation import Annotation, Copy
from hf_relx.corpora.ldc.files import File
from hf_relx.corpora.ldc.labels import Inventory
from hf_relx.corpora.ldc.report import Report
from hf_relx.data.errors import InputError

SHARED_DEFAULTS = {"labels": "coarse", "join_sentences": True, "split": None, "split_seed": 0}
SHARED_CHOICES = {"labels": ("coarse", "fine"), "join_sentences": (True, False), "split": ("published", "random")}


@dataclass
class Plan:
    copies: list[Copy]
    read_annotation: Callable[[File], Annotation]
    tags_count: bool
    inventory: Inventory
    # With every default, and every choice that was left to the reader, filled in.
    options: dict[str, Any]
    # Document -> split; None asks for the seeded split.
    split_of: dict[str, str] | None
    # The format's own phrases; `protocol` adds those of the shared options.
    phrases: list[str]
    report: Report

    @property
    def protocol(self) -> list[str]:
        phrases = [*self.phrases, f"{self.options['labels']} labels"]
        if self.split_of is None:
            phrases.append(f"80/10/10 split by document (split_seed {self.options['split_seed']})")
        joined = self.options["join_sentences"]
        phrases.append("sentences joined where a gold relation crosses them" if joined else "sentences not joined")
        if (limit := self.options.get("max_intervening")) is not None:
            phrases.append(f"unrelated pairs only with at most {limit} mentions between")
        return phrases


def checked_options(
    given: dict[str, Any], defaults: dict[str, Any], choices: dict[str, tuple[Any, ...]]
) -> dict[str, Any]:
    """Fill in the defaults. An option that has no list of choices is a count."""
    if unknown := [name for name in given if name not in defaults]:
        raise InputError(f"unknown reader option {unknown[0]!r}; the options are {', '.join(defaults)}")
    options = defaults | {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if value is None:
            continue
        if name not in choices and (type(value) is not int or value < 0):
            raise InputError(f"the reader option {name} must be a whole number from 0 up, not {value!r}")
        if name in choices and value not in choices[name]:
            allowed = ", ".join(str(choice).lower() for choice in choices[name])
            raise InputError(f"the reader option {name} must be one of {allowed}, not {value!r}")
    return options

"""Flags that take KEY=VALUE."""

from collections.abc import Iterable

from hf_relx.data.errors import InputError


def parse_assignments(flag: str, items: Iterable[str]) -> dict[str, str]:
    """["PER=Peop", "ORG=Org"] becomes {"PER": "Peop", "ORG": "Org"}."""
    assigned = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not key or not equals:
            raise InputError(f"--{flag} takes KEY=VALUE, not {item!r}")
        assigned[key] = value
    return assigned


def parse_reader_options(items: Iterable[str]) -> dict[str, object]:
    """Values are read as YAML, so `negative_labels=[NA, nothing]` is a list."""
    import yaml

    options = {}
    for key, text in parse_assignments("reader_options", items).items():
        try:
            options[key] = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError):
            raise InputError(f"--reader_options: the value of {key} is not YAML: {text!r}") from None
    return options

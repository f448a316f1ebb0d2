"""The arguments that several commands share."""

import argparse
from collections.abc import Iterable
from typing import Any

from hf_relx.corpora.corpus import FORMATS
from hf_relx.data.errors import InputError
from hf_relx.data.options import merged_reader_options


def values_of(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """For the arguments that a function takes under the same names."""
    return {name: getattr(arguments, name) for name in names}


def parse_assignments(flag: str, items: Iterable[str]) -> dict[str, str]:
    """["PER=Peop", "ORG=Org"] becomes {"PER": "Peop", "ORG": "Org"}."""
    assigned = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not key or not equals:
            raise InputError(f"--{flag} takes KEY=VALUE, not {item!r}")
        assigned[key] = value
    return assigned


def parse_yaml_assignments(flag: str, items: Iterable[str]) -> dict[str, object]:
    """Values are read as YAML, so `negative_labels=[NA, nothing]` is a list."""
    options: dict[str, object] = {}
    for key, text in parse_assignments(flag, items).items():
        import yaml  # which a command that is given no option does without

        try:
            options[key] = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError):
            raise InputError(f"--{flag}: the value of {key} is not YAML: {text!r}") from None
    return options


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help=f"[NAME=][FORMAT:]PATH, a file, a folder or a Hub dataset id; the formats are {', '.join(FORMATS)}",
    )
    add_list_argument(
        parser,
        "--reader_options",
        "KEY=VALUE",
        "options of the corpus's format, with values as in YAML: event_arguments=true unlisted_pairs=unrelated",
    )
    add_reading_flags(parser)


def add_list_argument(parser: argparse.ArgumentParser, flag: str, metavar: str, about: str) -> None:
    """An option with several values, which add up if it is given again."""
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=about)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """--negative_labels is None when absent, and [] when given with no label."""
    parser.add_argument(
        "--skip_invalid", action="store_true", help="leave out and count invalid annotations, and do not stop at them"
    )
    parser.add_argument(
        "--negative_labels",
        nargs="*",
        action="extend",
        metavar="LABEL",
        help="labels that mean no relation, such as Other; with no label, Other, negative, 0 and the like are real",
    )


def add_symmetric(parser: argparse.ArgumentParser) -> None:
    add_list_argument(parser, "--symmetric", "TYPE", "relation types with no direction")


def reader_options(arguments: argparse.Namespace) -> dict[str, object]:
    """The reader options that were given, by any of the flags above."""
    given = parse_yaml_assignments("reader_options", arguments.reader_options)
    return merged_reader_options(given, arguments.negative_labels, arguments.skip_invalid)

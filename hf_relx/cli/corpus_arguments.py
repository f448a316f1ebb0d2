"""The arguments that every command that reads a corpus has."""

import argparse
from typing import Any

import yaml

from hf_relx.corpora.corpus import FORMATS
from hf_relx.data.errors import InputError


def add_corpus(parser: argparse.ArgumentParser) -> None:
    """Add CORPUS and --reader_options."""
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help=f"[NAME=][FORMAT:]PATH, a file, a folder or a Hub dataset id; the formats are {', '.join(FORMATS)}",
    )
    add_reader_options(parser)


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader_options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="options of the corpus's format, with values as in YAML: event_arguments=true 'negative_labels=[NA]'",
    )


def add_symmetric(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--symmetric", nargs="+", action="extend", default=[], metavar="TYPE", help="relation types with no direction"
    )


def reader_options(arguments: argparse.Namespace) -> dict[str, Any]:
    options = {}
    for assignment in arguments.reader_options:
        key, equals, value = assignment.partition("=")
        if not key or not equals:
            raise InputError(f"--reader_options takes KEY=VALUE, not {assignment!r}")
        options[key] = reader_value(key, value)
    return options


def reader_value(key: str, text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(f"--reader_options: the value of {key} is not YAML: {text!r}") from None

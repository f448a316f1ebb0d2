"""The arguments that every command that reads a corpus has."""

import argparse

from hf_relx.corpora.corpus import FORMATS


def add_corpus(parser: argparse.ArgumentParser) -> None:
    """Add CORPUS, --reader_options, --skip_invalid and --negative_labels."""
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help=f"[NAME=][FORMAT:]PATH, a file, a folder or a Hub dataset id; the formats are {', '.join(FORMATS)}",
    )
    parser.add_argument(
        "--reader_options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="options of the corpus's format, with values as in YAML: event_arguments=true unlisted_pairs=unrelated",
    )
    add_label_arguments(parser)


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --skip_invalid and --negative_labels, which is None when absent and [] when given with no label."""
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
    parser.add_argument(
        "--symmetric", nargs="+", action="extend", default=[], metavar="TYPE", help="relation types with no direction"
    )


def reader_options(arguments: argparse.Namespace) -> dict[str, object]:
    """The reader options that were given, by any of the flags above."""
    options: dict[str, object] = {}
    if assignments := getattr(arguments, "reader_options", None):
        # It imports YAML, which a command that is given no option does without.
        from hf_relx.cli.assignments import parse_reader_options

        options = parse_reader_options(assignments)
    if arguments.skip_invalid:
        options["skip_invalid"] = True
    if arguments.negative_labels is not None:
        options["negative_labels"] = arguments.negative_labels
    return options

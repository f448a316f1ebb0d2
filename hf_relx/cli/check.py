"""hf-relx check: report all of a corpus's problems at once."""

import argparse
import io
import sys
from collections import Counter
from collections.abc import Iterator

from hf_relx.cli.corpus_arguments import add_corpus, add_symmetric, reader_options
from hf_relx.corpora.checked import refuse_unknown_symmetric
from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.inspection import Inspection, SplitCounts

WARNINGS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    add_symmetric(parser)
    parser.add_argument("--all", action="store_true", help=f"show more than {WARNINGS_SHOWN} warnings of a kind")


def run(arguments: argparse.Namespace) -> int:
    corpus = open_corpus(arguments.corpus, reader_options(arguments))
    corpus.symmetric = [*corpus.symmetric, *arguments.symmetric]
    found = Inspection(corpus)
    if not found.errors:
        types = {name for counts in found.counts.values() for name in counts.relation_types}
        refuse_unknown_symmetric(arguments.symmetric, types.union(corpus.relation_types))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The report quotes the user's text, which the terminal's encoding may lack.
        sys.stdout.reconfigure(errors="backslashreplace")
    print(*_table(found.counts), sep="\n")
    _section("Notes", found.notes)
    for kind, lines in found.warnings.items():
        _section(f"Warning: {kind}", lines, None if arguments.all else WARNINGS_SHOWN)
    _section("Errors", found.errors)
    print(f"\n{corpus.name}: errors {len(found.errors):,}, warnings {sum(map(len, found.warnings.values())):,}")
    return 1 if found.errors else 0


def _section(title: str, lines: list[str], shown: int | None = None) -> None:
    if lines:
        print(f"\n{title} ({len(lines):,})", *lines[:shown], sep="\n  ")
    if shown is not None and len(lines) > shown:
        print(f"  and {len(lines) - shown:,} more; --all shows them")


def _table(counts: dict[str, SplitCounts]) -> Iterator[str]:
    rows = [["", *counts], ["records", *(f"{split.records:,}" for split in counts.values())]]
    for title, counters in (
        ("mentions", [split.entity_types for split in counts.values()]),
        ("relations", [split.relation_types for split in counts.values()]),
    ):
        rows.append([title, *(f"{counter.total():,}" for counter in counters)])
        for name, _ in sum(counters, Counter[str]()).most_common():
            shown = name if name == name.strip() and name.isprintable() else repr(name)
            rows.append([f"  {shown or '(no type)'}", *(f"{counter[name]:,}" for counter in counters)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *numbers in rows:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])

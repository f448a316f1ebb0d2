"""The commands for a corpus alone: check and convert."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from hf_relx.cli.arguments import add_corpus, add_symmetric, reader_options
from hf_relx.cli.printing import print_table
from hf_relx.corpora.conversion import TOOLS, convert
from hf_relx.corpora.corpus import open_corpus
from hf_relx.corpora.inspection import SplitCounts, by_kind, inspect
from hf_relx.data.rendering import printable

logger = logging.getLogger(__name__)

SHOWN_OF_A_KIND = 20


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    add_symmetric(parser)
    parser.add_argument(
        "--all", action="store_true", help=f"show more than {SHOWN_OF_A_KIND} types, and findings of a kind"
    )


def run_check(arguments: argparse.Namespace) -> int:
    corpus = open_corpus(arguments.corpus, reader_options(arguments))
    found = inspect(corpus, arguments.symmetric)
    shown = None if arguments.all else SHOWN_OF_A_KIND
    print_table(["", *found.counts], _count_rows(list(found.counts.values()), shown))
    _print_section("Notes", [found.notes], None)
    for kind, findings in found.warnings.items():
        _print_section(f"Warning: {kind}", [findings], shown)
    _print_section("Errors", by_kind(found.errors), shown)
    print(f"\n{corpus.name}: errors {len(found.errors):,}, warnings {sum(map(len, found.warnings.values())):,}")
    return 1 if found.errors else 0


def _print_section(title: str, kinds: Sequence[Sequence[object]], shown: int | None) -> None:
    if total := sum(map(len, kinds)):
        print(f"\n{title} ({total:,})")
    for findings in kinds:
        for finding in findings[:shown]:
            print(f"  {printable(str(finding))}")
        if shown is not None and len(findings) > shown:
            print(f"  and {len(findings) - shown:,} more of this kind; --all shows them")


def _count_rows(splits: list[SplitCounts], shown: int | None) -> Iterator[list[str]]:
    yield ["records", *(f"{split.records:,}" for split in splits)]
    if any(split.model_labelled for split in splits):
        yield ["  model-labelled", *(f"{split.model_labelled:,}" for split in splits)]
    for title, counters in (
        ("mentions", [split.entity_types for split in splits]),
        ("relations", [split.relation_types for split in splits]),
        ("facts", [split.fact_types for split in splits]),
    ):
        if title == "facts" and not any(counters):
            continue
        yield [title, *(f"{counter.total():,}" for counter in counters)]
        names = [name for name, _ in sum(counters, Counter[str]()).most_common()]
        for name in names[:shown]:
            yield [f"  {name or '(no type)'}", *(f"{counter[name]:,}" for counter in counters)]
        if rest := names[len(names[:shown]) :]:
            totals = (sum(counter[name] for name in rest) for counter in counters)
            yield [f"  {len(rest):,} more types; --all shows them", *(f"{total:,}" for total in totals)]


def add_convert_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    what = f"a folder, or one file; FORMAT is one of {', '.join(TOOLS)}, and without it records are written"
    parser.add_argument("--output", required=True, metavar="[FORMAT:]PATH", help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace the splits that the output already has")
    add_symmetric(parser)


def run_convert(arguments: argparse.Namespace) -> None:
    corpus = open_corpus(arguments.corpus, reader_options(arguments))
    for written in convert(corpus, arguments.output, symmetric=arguments.symmetric, overwrite=arguments.overwrite):
        logger.info("%s: %s records, %s relations", written.path, f"{written.records:,}", f"{written.relations:,}")

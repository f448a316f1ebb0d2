"""hf-relx compare: two files of predictions against one file of gold records."""

import argparse
import json
from pathlib import Path

from hf_relx.cli.score import add_scoring_arguments, matchings_of
from hf_relx.cli.score_tables import print_comparison
from hf_relx.evaluation.comparison import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser)
    parser.add_argument("a", type=Path, metavar="A.jsonl", help="one system's predictions")
    parser.add_argument("b", type=Path, metavar="B.jsonl", help="the other's; differences are B minus A")


def run(arguments: argparse.Namespace) -> None:
    comparison = compare(*matchings_of(arguments, [arguments.a, arguments.b]))
    if arguments.json:
        print(json.dumps(comparison))
    else:
        print(f"A: {arguments.a}\nB: {arguments.b}\n")
        print_comparison(comparison)

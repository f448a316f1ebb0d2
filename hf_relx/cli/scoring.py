"""The commands for files of predictions and gold records: score and compare."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from hf_relx.cli.arguments import add_reading_flags, add_symmetric, values_of
from hf_relx.cli.printing import print_comparison, print_scores
from hf_relx.data.errors import InputError
from hf_relx.evaluation.scorer import Matching, compare
from hf_relx.evaluation.user_records import match_files


def add_score_arguments(parser: argparse.ArgumentParser) -> None:
    _add_shared_arguments(parser)
    parser.add_argument("predicted", type=Path, metavar="PREDICTED.jsonl", help="predictions for those records")


def run_score(arguments: argparse.Namespace) -> None:
    (matching,) = _matchings(arguments, [arguments.predicted])
    scores = matching.scores(intervals=True)
    if arguments.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD.jsonl", help="records with the right relations")
    add_symmetric(parser)
    add_reading_flags(parser)
    parser.add_argument(
        "--strict", action="store_true", help="for mentions found from raw text: both entity types must be right too"
    )
    parser.add_argument(
        "--max_sentence_gap",
        type=int,
        default=0,
        metavar="N",
        help="with --strict, a miss counts as a sentence break if its mentions are over N sentences apart (default: 0)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, with figures from 0 to 1")


def _matchings(arguments: argparse.Namespace, predicted: Sequence[Path]) -> list[Matching]:
    if arguments.max_sentence_gap < 0:
        raise InputError(f"--max_sentence_gap must be 0 or more, not {arguments.max_sentence_gap}")
    options = values_of(arguments, "symmetric", "strict", "max_sentence_gap", "negative_labels", "skip_invalid")
    return match_files(arguments.gold, predicted, **options)


def add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    _add_shared_arguments(parser)
    parser.add_argument("a", type=Path, metavar="A.jsonl", help="one system's predictions")
    parser.add_argument("b", type=Path, metavar="B.jsonl", help="the other's; differences are B minus A")


def run_compare(arguments: argparse.Namespace) -> None:
    comparison = compare(*_matchings(arguments, [arguments.a, arguments.b]))
    if arguments.json:
        print(json.dumps(comparison))
    else:
        print(f"A: {arguments.a}\nB: {arguments.b}\n")
        print_comparison(comparison)

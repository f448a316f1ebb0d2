"""hf-relx score: a file of predictions against a file of gold records."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from hf_relx.cli.score_tables import print_scores
from hf_relx.corpora.jsonl import read_jsonl
from hf_relx.data.errors import InputError
from hf_relx.evaluation.alignment import flagged_symmetric
from hf_relx.evaluation.scorer import Matching, match


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser)
    parser.add_argument("predicted", type=Path, metavar="PREDICTED.jsonl", help="predictions for those records")


def run(arguments: argparse.Namespace) -> None:
    (matching,) = match_files(arguments, [arguments.predicted])
    scores = matching.scores(intervals=True)
    if arguments.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD.jsonl", help="records with the right relations")
    parser.add_argument(
        "--symmetric",
        nargs="+",
        action="extend",
        default=[],
        metavar="TYPE",
        help="relation types that have no direction, besides those that the files flag",
    )
    parser.add_argument("--strict", action="store_true", help="both entity types must be right too")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with figures from 0 to 1")


def match_files(arguments: argparse.Namespace, paths: Sequence[Path]) -> list[Matching]:
    """Match each file of predictions with the gold file, all under the same symmetric types."""
    gold = list(read_jsonl(arguments.gold))
    if not gold:
        raise InputError(f"{arguments.gold} holds no records")
    predictions = [list(read_jsonl(path)) for path in paths]
    everything = [record for records in (gold, *predictions) for record in records]
    types = {relation["type"] for record in everything for relation in record["relations"]}
    if unknown := sorted(set(arguments.symmetric) - types):
        raise InputError(f"--symmetric names {unknown}, but the files' relation types are {sorted(types)}")
    symmetric = {*arguments.symmetric, *flagged_symmetric(everything)}
    matchings = []
    for path, predicted in zip(paths, predictions, strict=True):
        try:
            matchings.append(match(gold, predicted, symmetric=symmetric, strict=arguments.strict))
        except InputError as error:
            raise InputError(f"{path} against {arguments.gold}: {error}") from None
    return matchings

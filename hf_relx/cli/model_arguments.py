"""The arguments that `predict`, `evaluate` and `serve` share."""

import argparse

from hf_relx.cli.assignments import parse_assignments
from hf_relx.cli.corpus_arguments import add_corpus
from hf_relx.data.processes import usable_cores
from hf_relx.inference.extractor import ExtractionOptions

_MOST_WORKERS = 8


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model folder or Hub id")
    parser.add_argument("--schema", help="which head to use, if the model has several")
    parser.add_argument(
        "--threshold", type=float, help="keep relations that score at least this (default: what training fitted)"
    )
    parser.add_argument(
        "--min_precision", type=float, help="keep only scores that were at least this precise on validation data"
    )
    parser.add_argument(
        "--tagger",
        nargs="?",
        const="",
        help="replace the mentions with those of this Hub model or spaCy pipeline; alone, with the model's own",
    )
    parser.add_argument(
        "--entity_types", nargs="+", action="extend", metavar="THEIRS=OURS", help="map the tagger's types; drop others"
    )
    parser.add_argument(
        "--mixed_precision",
        choices=("no", "bf16", "fp16"),
        default="no",
        help="half precision speeds up a transformer and moves its scores a little",
    )


def add_corpus_run_arguments(parser: argparse.ArgumentParser) -> None:
    """For the commands that run the model over a corpus."""
    add_corpus(parser)
    parser.add_argument("--split", help="default: the only split, else the test splits")
    parser.add_argument(
        "--num_workers",
        type=int,
        default=min(usable_cores(), _MOST_WORKERS),
        help=f"processes on a CPU (default: one a core, up to {_MOST_WORKERS})",
    )


def extraction_options(arguments: argparse.Namespace) -> ExtractionOptions:
    return ExtractionOptions(
        schema=arguments.schema,
        threshold=arguments.threshold,
        min_precision=arguments.min_precision,
        tagger=arguments.tagger or None,
        entity_types=parse_assignments("entity_types", arguments.entity_types or ()) or None,
    )

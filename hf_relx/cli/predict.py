"""hf-relx predict"""

import argparse
import gc
from pathlib import Path

from hf_relx.cli.corpus_arguments import reader_options
from hf_relx.cli.model_arguments import add_corpus_run_arguments, add_model_arguments, extraction_options
from hf_relx.data.processes import use_one_thread
from hf_relx.prediction.predict import predict_corpus
from hf_relx.prediction.workers import ModelChoice, Workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_corpus_run_arguments(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="triples if it ends in .csv, .tsv or .parquet, else JSON Lines; - is JSON Lines on standard output "
        "(default: print a table)",
    )


def run(arguments: argparse.Namespace) -> None:
    use_one_thread()
    choice = ModelChoice(arguments.model, extraction_options(arguments), arguments.mixed_precision)
    workers = Workers(choice, arguments.num_workers)
    # Each full collection would walk the libraries' million objects, and dirty a forked worker's shared pages.
    gc.freeze()
    predict_corpus(
        workers,
        arguments.corpus,
        arguments.output,
        split=arguments.split,
        reader_options=reader_options(arguments),
        replace_mentions=arguments.tagger is not None,
    )

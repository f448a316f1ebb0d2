"""hf-relx evaluate"""

import argparse
import json
from pathlib import Path

from hf_relx.cli.corpus_arguments import reader_options
from hf_relx.cli.model_arguments import add_corpus_run_arguments, add_model_arguments, extraction_options
from hf_relx.cli.score_tables import print_scores
from hf_relx.data.processes import is_main_process, use_one_thread
from hf_relx.prediction.evaluate import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_corpus_run_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page of plots and errors")


def run(arguments: argparse.Namespace) -> None:
    use_one_thread()
    scores = evaluate(
        arguments.model,
        arguments.corpus,
        split=arguments.split,
        reader_options=reader_options(arguments),
        replace_mentions=arguments.tagger is not None,
        report=arguments.report,
        mixed_precision=arguments.mixed_precision,
        num_workers=arguments.num_workers,
        **extraction_options(arguments),
    )
    if not is_main_process():
        return
    if arguments.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)

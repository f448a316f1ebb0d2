"""The commands for a trained model: predict, evaluate, serve, export and push.

Each imports what it alone needs, so that `predict` gives its first answer at once.
"""

import argparse
import gc
import json
import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hf_relx.bulk.predict import predict_corpus
from hf_relx.bulk.workers import Workers
from hf_relx.cli.arguments import add_corpus, add_list_argument, parse_assignments, reader_options, values_of
from hf_relx.data.errors import InputError
from hf_relx.data.processes import is_main_process, usable_cores, use_one_thread
from hf_relx.extractor import Extractor
from hf_relx.serving.server import Limits

logger = logging.getLogger(__name__)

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
    add_list_argument(parser, "--entity_types", "THEIRS=OURS", "map the tagger's types; drop others")
    parser.add_argument("--screen", metavar="MODEL", help="a faster model, which picks the sentences that are read")
    parser.add_argument(
        "--device", help="such as cpu, cuda:1 or mps (default: a GPU, unless the family is faster on several cores)"
    )
    parser.add_argument(
        "--mixed_precision",
        choices=("no", "bf16", "fp16"),
        default="no",
        help="half precision speeds up a transformer and moves its scores a little",
    )


def add_corpus_run_arguments(parser: argparse.ArgumentParser, default_split: str = "the test splits") -> None:
    """For the commands that run the model over a corpus."""
    add_corpus(parser)
    parser.add_argument("--split", help=f"default: the only split, else {default_split}")
    parser.add_argument(
        "--num_workers",
        type=int,
        default=min(usable_cores(), _MOST_WORKERS),
        help=f"processes on a CPU (default: one a core, up to {_MOST_WORKERS})",
    )


def model_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """As `Extractor.from_pretrained` takes them."""
    return values_of(arguments, "schema", "threshold", "min_precision", "screen", "device", "mixed_precision") | {
        "tagger": arguments.tagger or None,
        "entity_types": parse_assignments("entity_types", arguments.entity_types) or None,
    }


def corpus_run_options(arguments: argparse.Namespace) -> dict[str, Any]:
    replace_mentions = arguments.tagger is not None
    return {"split": arguments.split, "reader_options": reader_options(arguments), "replace_mentions": replace_mentions}


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_corpus_run_arguments(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="triples in .csv, .tsv, .xlsx or .parquet, or records in .jsonl; .gz packs a text format, and - is "
        "records on standard output (default: print a table)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an output that exists")
    add_list_argument(parser, "--keep_columns", "NAME", "fields of the records to add to each triple's row")


def run_predict(arguments: argparse.Namespace) -> None:
    use_one_thread()
    workers = Workers(arguments.model, arguments.num_workers, **model_options(arguments))
    # Each full collection would walk the libraries' million objects, and dirty a forked worker's shared pages.
    gc.freeze()
    options = corpus_run_options(arguments) | values_of(arguments, "output", "keep_columns", "overwrite")
    predict_corpus(workers, arguments.corpus, **options)


def add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_corpus_run_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a page of plots and errors")


def run_evaluate(arguments: argparse.Namespace) -> None:
    from hf_relx.bulk.evaluate import evaluate
    from hf_relx.cli.printing import print_scores

    use_one_thread()
    options = model_options(arguments) | corpus_run_options(arguments) | values_of(arguments, "report", "num_workers")
    scores = evaluate(arguments.model, arguments.corpus, **options)
    if not is_main_process():
        return
    if arguments.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)


def add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes any that is free")
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: %(default)s; off loopback, set HF_RELX_SERVE_TOKEN"
    )
    parser.add_argument(
        "--max_body_bytes", type=int, default=Limits.body_bytes, help="refuse larger requests (default: %(default)s)"
    )
    parser.add_argument(
        "--max_requests", type=int, default=Limits.requests, help="refuse more at once (default: %(default)s)"
    )


def run_serve(arguments: argparse.Namespace) -> None:
    if missing := [name for name in ("fastapi", "uvicorn") if not find_spec(name)]:
        raise InputError(f"serving needs {' and '.join(missing)}: pip install 'hf_relx[serve]'")
    from hf_relx.serving.application import create_application, warm_up
    from hf_relx.serving.server import listen, server_for, token_from_environment, url_of

    if "OMP_NUM_THREADS" not in os.environ:
        use_one_thread()
    token, limits = token_from_environment(), Limits(arguments.max_body_bytes, arguments.max_requests)
    # A model takes seconds to load, so a port that is taken is refused first.
    with listen(arguments.host, arguments.port, has_token=token is not None) as listener:
        extractor = Extractor.from_pretrained(arguments.model, **model_options(arguments))
        warm_up(extractor)
        replace_mentions = arguments.tagger is not None
        application = create_application(extractor, token=token, limits=limits, replace_mentions=replace_mentions)
        # Each full collection would walk the libraries' million objects while requests wait.
        gc.freeze()
        # Beside a long request, a short one waits this long for the interpreter after each tensor operation.
        sys.setswitchinterval(0.0005)
        logger.info("Serving %s at %s", arguments.model, url_of(listener))
        server_for(application).run([listener])


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a cnn or transformer model: a folder or a Hub id")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--int8", action="store_true", help="8-bit weights: smaller and faster, at nearly equal F1")
    parser.add_argument("--overwrite", action="store_true", help="replace an exported model")


def run_export(arguments: argparse.Namespace) -> None:
    from hf_relx.exporting.export import export

    export(arguments.model, arguments.output, int8=arguments.int8, overwrite=arguments.overwrite)


def add_push_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument("repository", metavar="REPO", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="make a new repository public")


def run_push(arguments: argparse.Namespace) -> None:
    from hf_relx.hub.push import push_model

    push_model(arguments.model, arguments.repository, public=arguments.public)

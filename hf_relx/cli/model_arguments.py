"""The arguments that `predict` and `evaluate` share."""

import argparse
import logging
from pathlib import Path

from hf_relx.corpora.corpus import Corpus, format_of, open_corpus
from hf_relx.data.errors import InputError
from hf_relx.hub.files import model_files
from hf_relx.models.schema import Schema
from hf_relx.prediction.predictor import PredictorSettings

from .corpus_arguments import add_corpus, reader_options

logger = logging.getLogger(__name__)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model folder or Hub id")
    add_corpus(parser)
    parser.add_argument("--split", help="default: the only split, else the test splits")
    parser.add_argument("--schema", help="which head to use, if the model has several")
    parser.add_argument(
        "--min_precision", type=float, help="keep only scores that were at least this precise on validation data"
    )
    parser.add_argument(
        "--tagger",
        nargs="?",
        const="",
        help="find the mentions with this Hub model or spaCy pipeline; alone, with the model's own tagger",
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
    parser.add_argument("--num_workers", type=int, help="processes on a CPU (default: one a core, up to 8)")


def predictor_settings(arguments: argparse.Namespace) -> PredictorSettings:
    finds_mentions = arguments.tagger is not None or format_of(arguments.corpus) == "text"
    if arguments.entity_types and not finds_mentions:
        raise InputError("--entity_types maps a tagger's types, so it needs --tagger")
    if arguments.num_workers is not None and arguments.num_workers < 1:
        raise InputError(f"--num_workers must be at least 1, not {arguments.num_workers}")
    mapping = [item.partition("=")[::2] for item in arguments.entity_types or ()]
    if not all(theirs and ours for theirs, ours in mapping):
        raise InputError(f"--entity_types takes THEIRS=OURS, not {' '.join(arguments.entity_types)}")
    return PredictorSettings(
        model=arguments.model,
        schema=arguments.schema,
        min_precision=arguments.min_precision,
        finds_mentions=finds_mentions,
        tagger=arguments.tagger or None,
        entity_types=tuple(mapping),
        mixed_precision=arguments.mixed_precision,
    )


def open_for_schema(arguments: argparse.Namespace, schema: Schema) -> Corpus:
    """Read a corpus as the model's training data was read, if it is in the same format."""
    saved = schema.reader_options if format_of(arguments.corpus) == schema.reader_format else {}
    return open_corpus(arguments.corpus, reader_options(arguments), saved=saved)


def model_paths(arguments: argparse.Namespace) -> list[Path]:
    """The local files of the model and the tagger, which no output may replace."""
    tagger = [Path(arguments.tagger)] if arguments.tagger and Path(arguments.tagger).exists() else []
    return [*model_files(Path(arguments.model)), *tagger]


def report_threshold(schema: Schema, min_precision: float | None) -> None:
    if min_precision is not None:
        threshold, precision, recall = schema.point_reaching(min_precision)
        logger.info(
            "Keeping scores from %.3f. On validation data that gave precision %.3f, and recall %.3f instead of %.3f",
            *(threshold, precision, recall, schema.operating_points[0][2]),
        )

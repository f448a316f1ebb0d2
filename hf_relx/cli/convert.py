"""hf-relx convert: write a corpus as one JSON Lines file a split."""

import argparse
import logging
from pathlib import Path

from hf_relx.cli.corpus_arguments import add_corpus, add_symmetric, reader_options
from hf_relx.corpora.conversion import convert
from hf_relx.corpora.corpus import open_corpus

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder for <split>.jsonl")
    parser.add_argument("--overwrite", action="store_true", help="replace the splits that the folder already has")
    add_symmetric(parser)


def run(arguments: argparse.Namespace) -> None:
    corpus = open_corpus(arguments.corpus, reader_options(arguments))
    for written in convert(corpus, arguments.output, symmetric=arguments.symmetric, overwrite=arguments.overwrite):
        logger.info("%s: %s records, %s relations", written.path, f"{written.records:,}", f"{written.relations:,}")

"""hf-relx export"""

import argparse
from pathlib import Path

from hf_relx.exporting.export import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a cnn or transformer model: a folder or a Hub id")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--int8", action="store_true", help="8-bit weights: smaller and faster, at nearly equal F1")
    parser.add_argument("--overwrite", action="store_true", help="replace an exported model")


def run(arguments: argparse.Namespace) -> None:
    export(arguments.model, arguments.output, int8=arguments.int8, overwrite=arguments.overwrite)

"""hf-relx push"""

import argparse
from pathlib import Path

from hf_relx.hub.push import push_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument("repository", metavar="REPO", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="make a new repository public")


def run(arguments: argparse.Namespace) -> None:
    push_model(arguments.model, arguments.repository, public=arguments.public)

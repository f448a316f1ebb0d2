"""hf-relx push"""

import argparse
from pathlib import Path

from hf_relx.data.errors import InputError
from hf_relx.hub.push import check_access, push_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument("repository", metavar="REPO", help="such as your-name/your-model")
    parser.add_argument("--public", action="store_true", help="make a new repository public")


def run(arguments: argparse.Namespace) -> None:
    for name in ("config.json", "processor_config.json"):
        if not (arguments.model / name).is_file():
            raise InputError(f"{arguments.model} is not a finished model folder: it has no {name}")
    check_access(arguments.repository, public=arguments.public)
    push_model(arguments.model, arguments.repository, public=arguments.public)

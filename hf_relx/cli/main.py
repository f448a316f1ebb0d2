"""Dispatch to a command. Only the chosen one is imported, so help and the model-free commands start at once."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from hf_relx.data.errors import InputError

COMMANDS = {
    "train": "train a model on one corpus or several",
    "experiment": "train a recipe's variants over several seeds and tabulate them",
    "predict": "find relations and write them as JSON Lines",
    "graph": "merge predictions into a graph: GraphML, Turtle, Neo4j or an HTML page",
    "evaluate": "score a model on a corpus",
    "score": "score a file of predictions against gold records",
    "compare": "compare two files of predictions",
    "convert": "write a corpus as JSON Lines records",
    "check": "report all of a corpus's problems",
    "push": "upload a model to the Hugging Face Hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="hf-relx", description="Typed, directed relations between entity mentions.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            command = importlib.import_module(f"hf_relx.cli.{name}")
            command.add_arguments(subparser)
    arguments = parser.parse_args(argv)
    _log_to_standard_error()
    try:
        return command.run(arguments) or 0
    except (InputError, OSError) as error:
        print(f"hf-relx {arguments.command}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _log_to_standard_error() -> None:
    logger = logging.getLogger("hf_relx")
    logger.handlers = [logging.StreamHandler()]
    # Every process of a launch would say the same things.
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    if "transformers" in sys.modules:
        # Its bars for loading and saving weights are over at once. Downloads keep theirs.
        sys.modules["transformers"].logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"delay": 2}))

"""hf-relx train"""

import argparse
import os

from hf_relx.data.errors import InputError
from hf_relx.evaluation.scorer import mean_scores
from hf_relx.evaluation.tables import format_scores
from hf_relx.training.options import TrainingOptions, overridden, read_recipe
from hf_relx.training.run import run_training

from .training_flags import add_training_flags, given_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", metavar="RECIPE.yaml", help="options as YAML; flags override them")
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    recipe = read_recipe(arguments.recipe) if arguments.recipe else {}
    if "variants" in recipe or "seeds" in recipe:
        raise InputError(f"{arguments.recipe} describes several runs; give it to hf-relx experiment")
    TrainingOptions.from_mapping(recipe, arguments.recipe)
    results = run_training(TrainingOptions.from_mapping(overridden(recipe, given_options(arguments))))
    for schema, splits in results["scores"].items():
        shown = {name: scores for name, scores in splits.items() if name.startswith("test")} or splits
        if shown and os.environ.get("RANK", "0") == "0":
            print(f"\n{schema}: {', '.join(shown)}\n{format_scores(mean_scores(shown))}")

"""hf-relx experiment"""

import argparse
import os

from hf_relx.experiments.recipe import Recipe
from hf_relx.experiments.run import Experiment
from hf_relx.experiments.tables import write_tables
from hf_relx.training.options import read_recipe

from .training_flags import add_training_flags, given_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE.yaml", help="training options, seeds and variants; flags override it")
    parser.add_argument("--seeds", nargs="+", type=int, help="the seeds to run each variant with")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="variants, or the corpus they train on")
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    flags = given_options(arguments) | ({"seeds": arguments.seeds} if arguments.seeds else {})
    recipe = Recipe(read_recipe(arguments.recipe), flags, arguments.recipe, arguments.only)
    experiment = Experiment(recipe)
    outcomes = experiment.run()
    if os.environ.get("RANK", "0") == "0":
        print(write_tables(experiment.table, outcomes, recipe.metric))

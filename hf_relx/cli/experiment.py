"""hf-relx experiment"""

import argparse

from hf_relx.cli.training_flags import add_training_flags, given_options
from hf_relx.data.processes import is_main_process, limit_kernel_caches
from hf_relx.experiments.recipe import Recipe
from hf_relx.training.options import read_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE.yaml", help="training options, seeds and variants; flags override it")
    parser.add_argument("--seeds", nargs="+", type=int, help="the seeds to run each variant with")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="variants, or the corpus they train on")
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    flags = given_options(arguments)
    if arguments.seeds:
        flags["seeds"] = arguments.seeds
    recipe = Recipe(read_recipe(arguments.recipe), flags, arguments.recipe, arguments.only)
    limit_kernel_caches()
    # torch takes seconds to import, which help and a mistyped option do without.
    from hf_relx.experiments.run import Experiment
    from hf_relx.experiments.tables import write_tables

    experiment = Experiment(recipe)
    outcomes = experiment.run()
    if is_main_process():
        print(write_tables(experiment.table, outcomes, recipe.metric))

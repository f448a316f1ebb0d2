"""hf-relx train"""

import argparse

from hf_relx.cli.score_tables import print_scores
from hf_relx.cli.tables import printable
from hf_relx.cli.training_flags import add_training_flags, given_options
from hf_relx.data.errors import InputError
from hf_relx.data.processes import is_main_process, limit_kernel_caches
from hf_relx.evaluation.scorer import mean_scores
from hf_relx.training.options import TrainingOptions, overridden, read_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", metavar="RECIPE.yaml", help="options as YAML; flags override them")
    add_training_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    recipe = read_recipe(arguments.recipe) if arguments.recipe else {}
    if "variants" in recipe or "seeds" in recipe:
        raise InputError(f"{arguments.recipe} describes several runs; give it to hf-relx experiment")
    TrainingOptions.from_mapping(recipe, arguments.recipe)
    options = TrainingOptions.from_mapping(overridden(recipe, given_options(arguments)))
    limit_kernel_caches()
    # torch takes seconds to import, which help and a mistyped option do without.
    from hf_relx.training.run import run_training

    for schema, splits in run_training(options)["scores"].items():
        shown = {name: scores for name, scores in splits.items() if name.startswith("test")} or splits
        if shown and is_main_process():
            print(f"\n{printable(schema)}: {', '.join(shown)}")
            print_scores(mean_scores(shown))

"""The commands that train, with flags that are made from the options' own declarations."""

import argparse
from dataclasses import Field
from typing import Any

from hf_relx.cli.arguments import parse_assignments, parse_yaml_assignments
from hf_relx.cli.printing import print_scores
from hf_relx.data.errors import InputError
from hf_relx.data.options import accepts, choices_of, declared_options, default_of
from hf_relx.data.processes import is_main_process, limit_kernel_caches
from hf_relx.data.rendering import printable
from hf_relx.data.results import shown_splits
from hf_relx.evaluation.scorer import mean_scores
from hf_relx.experiments.recipe import Recipe
from hf_relx.features.family_settings import FAMILY_SETTINGS
from hf_relx.features.settings import ModelSettings
from hf_relx.training.options import TrainingOptions, option_fields, overridden, read_recipe

_COMMON_OPTIONS = (
    *("data", "output_dir", "model", "backbone", "language", "symmetric", "negative_labels", "skip_invalid"),
    *("reader_options", "find_mentions", "max_sentence_gap", "num_train_epochs", "seed", "init_from"),
    *("label_descriptions", "teacher", "unlabelled", "overwrite", "push_to_hub"),
)
# An empty list says something for these.
_MAY_BE_EMPTY = ("score_splits", "negative_labels")


def add_train_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", nargs="?", metavar="RECIPE.yaml", help="options as YAML; flags override them")
    add_training_flags(parser)


def run_train(arguments: argparse.Namespace) -> None:
    recipe = read_recipe(arguments.recipe) if arguments.recipe else {}
    if "variants" in recipe or "seeds" in recipe:
        raise InputError(f"{arguments.recipe} describes several runs; give it to hf-relx experiment")
    TrainingOptions.from_mapping(recipe, arguments.recipe)  # so that a fault in the file is reported as the file's
    options = TrainingOptions.from_mapping(overridden(recipe, given_options(arguments)))
    limit_kernel_caches()
    # torch takes seconds to import, which help and a mistyped option do without.
    from hf_relx.training.run import run_training

    for schema, splits in run_training(options)["scores"].items():
        shown = shown_splits(splits)
        if shown and is_main_process():
            print(f"\n{printable(schema)}: {', '.join(shown)}")
            print_scores(mean_scores(shown))


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE.yaml", help="training options, seeds and variants; flags override it")
    parser.add_argument("--seeds", nargs="+", type=int, help="the seeds to run each variant with")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="variants, or the corpus they train on")
    add_training_flags(parser)


def run_experiment(arguments: argparse.Namespace) -> None:
    flags = given_options(arguments)
    if arguments.seeds:
        flags["seeds"] = arguments.seeds
    recipe = Recipe(read_recipe(arguments.recipe), flags, arguments.recipe, arguments.only)
    limit_kernel_caches()
    # torch takes seconds to import, which help and a mistyped option do without.
    from hf_relx.experiments.run import Experiment
    from hf_relx.experiments.tabulation import write_tables

    experiment = Experiment(recipe)
    outcomes = experiment.run()
    if is_main_process():
        print(write_tables(experiment.table, outcomes, recipe.metric))


class _HelpForAll(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:  # type: ignore[override]
        every = argparse.ArgumentParser(prog=parser.prog, usage=parser.usage)
        add_training_flags(every, shows_all=True)
        every.print_help()
        parser.exit()


def add_training_flags(parser: argparse.ArgumentParser, *, shows_all: bool = False) -> None:
    parser.usage = "%(prog)s [RECIPE.yaml] [OPTION ...]"
    parser.add_argument("--help_all", action=_HelpForAll, nargs=0, help="show every option, the families' too")
    of_models = parser.add_argument_group(
        "model options", "In a sum, --FAMILY.OPTION sets one member's alone; --finder.OPTION sets the mention finder's."
    )
    for name, declared in option_fields().items():
        shown = "." not in name and (shows_all or name in _COMMON_OPTIONS)
        settings: dict[str, Any] = {"default": argparse.SUPPRESS, "dest": name}
        settings["help"] = _help(name, declared) if shown else argparse.SUPPRESS
        if declared.type is bool:
            settings["action"] = argparse.BooleanOptionalAction
        elif accepts(declared, bool):
            settings |= {"nargs": "?", "const": True, "metavar": "BOOL"}
        elif accepts(declared, list) or accepts(declared, dict):
            settings |= {"nargs": "*" if name in _MAY_BE_EMPTY else "+", "action": "extend"}
        group = parser if name in declared_options(TrainingOptions) else of_models
        group.add_argument(f"--{name}", **settings)


def given_options(arguments: argparse.Namespace) -> dict[str, object]:
    known, given = option_fields(), {}
    for name, value in vars(arguments).items():
        if name in known:
            given[name] = _mapping(name, value) if accepts(known[name], dict) else value
    return given


def _help(name: str, declared: Field) -> str:
    text = declared.metadata["help"]
    if choices := choices_of(declared):
        text += f"; one of {', '.join(choices)}"
    if name in declared_options(TrainingOptions) or name in declared_options(ModelSettings):
        default = default_of(declared)
        return text if default is None or default is False else f"{text} (default: {default})"
    defaults = []
    for family, settings in FAMILY_SETTINGS.items():
        if own := declared_options(settings).get(name):
            defaults.append(family if own.default is None else f"{family}: {own.default}")
    return f"{text} ({', '.join(defaults)})"


def _mapping(name: str, items: list[str]) -> object:
    if name == "train_fraction" and len(items) == 1 and "=" not in items[0]:
        return items[0]
    if name != "reader_options":
        return parse_assignments(name, items)
    nested: dict[str, Any] = {}
    for dotted, value in parse_yaml_assignments(name, items).items():
        corpus, _, key = dotted.rpartition(".")
        (nested.setdefault(corpus, {}) if corpus else nested)[key] = value
    return nested

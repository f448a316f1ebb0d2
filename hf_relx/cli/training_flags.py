"""Flags for every training option, made from the options' own declarations."""

import argparse
from dataclasses import Field
from typing import Any

from hf_relx.cli.assignments import parse_assignments, parse_reader_options
from hf_relx.data.options import accepts, choices_of, declared_options, default_of
from hf_relx.features.family_settings import FAMILY_SETTINGS
from hf_relx.features.settings import ModelSettings
from hf_relx.training.options import TrainingOptions, option_fields

# An empty list says something for these.
_MAY_BE_EMPTY = ("score_splits", "negative_labels")


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    of_models = parser.add_argument_group(
        "model options", "In a sum, --FAMILY.OPTION sets one member's alone; --finder.OPTION sets the mention finder's."
    )
    for name, declared in option_fields().items():
        settings: dict[str, Any] = {"default": argparse.SUPPRESS, "help": _help(name, declared), "dest": name}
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
    if "." in name:
        return argparse.SUPPRESS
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
    for dotted, value in parse_reader_options(items).items():
        corpus, _, key = dotted.rpartition(".")
        (nested.setdefault(corpus, {}) if corpus else nested)[key] = value
    return nested

"""Flags for every training option, made from the options' own declarations."""

import argparse
from dataclasses import Field
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.models.configuration import FAMILY_CONFIGS, RelxConfig
from hf_relx.training.options import TrainingOptions, declared_options, option_fields

from .corpus_arguments import reader_value


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    of_models = parser.add_argument_group("model options", "In a sum, --FAMILY.OPTION sets one member's alone.")
    for name, declared in option_fields().items():
        settings: dict[str, Any] = {"default": argparse.SUPPRESS, "help": _help(name, declared), "dest": name}
        if declared.type is bool:
            settings["action"] = argparse.BooleanOptionalAction
        elif "list[" in str(declared.type) or "dict[" in str(declared.type):
            settings |= {"nargs": "*" if name == "score_splits" else "+", "action": "extend"}
        (parser if name in declared_options(TrainingOptions) else of_models).add_argument(f"--{name}", **settings)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    known = option_fields()
    given = {name: value for name, value in vars(arguments).items() if name in known}
    return {name: _mapping(name, value) if "dict[" in str(known[name].type) else value for name, value in given.items()}


def _help(name: str, declared: Field) -> str:
    if "." in name:
        return argparse.SUPPRESS
    text = declared.metadata["help"]
    if choices := declared.metadata.get("choices"):
        text += f"; one of {', '.join(choices)}"
    if name in declared_options(TrainingOptions) or name in declared_options(RelxConfig):
        return text if declared.default in (None, False) else f"{text} (default: {declared.default})"
    owners = {family: declared_options(config).get(name) for family, config in FAMILY_CONFIGS.items()}
    return f"{text} ({', '.join(f'{family}: {own.default}' for family, own in owners.items() if own)})"


def _mapping(name: str, items: list[str]) -> Any:
    if name == "train_fraction" and len(items) == 1 and "=" not in items[0]:
        return items[0]
    mapping: dict[str, Any] = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"--{name} takes KEY=VALUE, not {item!r}")
        if name != "reader_options":
            mapping[key] = value
        else:
            corpus, _, key = key.rpartition(".")
            (mapping.setdefault(corpus, {}) if corpus else mapping)[key] = reader_value(key, value)
    return mapping

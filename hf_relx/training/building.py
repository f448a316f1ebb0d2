"""Make an untrained model and its processor, from pretrained parts or from another model's encoder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_records
from hf_relx.data.record import Record
from hf_relx.models.configuration import FAMILY_CONFIGS, RelxConfig, combine, own_fields
from hf_relx.models.encoding import WordVectorEncoding
from hf_relx.models.encoding_transformer import TransformerEncoding
from hf_relx.models.modeling import RelxModel
from hf_relx.models.processing import RelxProcessor, asset_names
from hf_relx.models.schema import Schema
from hf_relx.registration import load_model
from hf_relx.text.parsing import load_spacy
from hf_relx.text.wordnet import LEXICON_FILE, NOUN_CLASSES, read_noun_classes

from .backbone import load_backbone
from .options import DEFAULT_MODEL, TrainingOptions, declared_options
from .schemas import entity_types_in, infer_schema
from .word_vectors import load_word_vectors


def build_model(
    records: Iterable[Record], *, model: str = DEFAULT_MODEL, symmetric: Sequence[str] = (), **options: Any
) -> tuple[RelxModel, RelxProcessor]:
    """An untrained model for the relation types in `records`, for the stock `Trainer` or a loop of your own.

    >>> model, processor = build_model(corpus["train"], model="gru", state_size=100)
    """
    records = list(normalize_records(records))
    checked = TrainingOptions.from_mapping(options).model_options
    if strays := options.keys() - checked.keys():
        raise InputError(f"{', '.join(sorted(strays))}: an option of training, not of the model")
    return build(
        member_configs(model, checked), [infer_schema("default", records, symmetric)], entity_types_in(records)
    )


def member_configs(model: str, options: Mapping[str, Any], base: RelxConfig | None = None) -> list[RelxConfig]:
    """A config for each family in `model`: its defaults, or `base`'s settings, under `options`."""
    families = model.split("+")
    if set(families) - set(FAMILY_CONFIGS) or len(set(families)) < len(families):
        raise InputError(f"model cannot be {model!r}: choose from {', '.join(FAMILY_CONFIGS)}, or join several with +")
    members, used = [], set()
    for index, family in enumerate(families):
        config_class = FAMILY_CONFIGS[family]
        settings = {}
        if base is not None:
            inherited = [*own_fields(config_class), *declared_options(RelxConfig), "word_table_shape"]
            settings = {name: getattr(base.member_configs()[index], name) for name in inherited}
            settings["adversary_weight"] = 0.0
        for name, declared in declared_options(config_class).items():
            keys = [name, f"{family}.{name}"] if name in own_fields(config_class) else [name]
            for key in filter(options.__contains__, keys):
                used.add(key)
                if base is None or declared.metadata.get("adjustable"):
                    settings[name] = options[key]
                elif _public_name(options[key]) != settings[name]:
                    raise InputError(f"{key} cannot change: the model to start from has {settings[name]!r}")
        members.append(config_class(**settings))
    if len({member.templates for member in members if hasattr(member, "templates")}) > 1:
        raise InputError("the members of a sum read the same features, so their templates must be the same")
    if unused := sorted(options.keys() - used):
        raise InputError(f"{model} has no option {', '.join(unused)}")
    return members


def build(
    members: list[RelxConfig], schemas: list[Schema], entity_types: list[str], init_from: str | None = None
) -> tuple[RelxModel, RelxProcessor]:
    base, base_processor = load_model(init_from) if init_from else (None, None)
    known_types = base.config.entity_types if base else []
    entity_types = list(dict.fromkeys([*known_types, *_mention_types(members[0], entity_types)]))
    for member in members:
        member.schemas, member.entity_types = list(map(asdict, schemas)), entity_types
        member.fit_to_schemas()
    assets, weights = (base_processor.assets, {}) if base_processor else _load_pretrained_parts(members)
    config = combine(members)
    model = AutoModel.from_config(config)
    if base:
        _inherit_weights(model, base)
    for name, module in model.named_modules():
        if (part := name.rpartition(".")[2]) in weights:
            module.load_state_dict({key: weights[part][key] for key in module.state_dict()})
    return model, RelxProcessor(config, assets)


def _public_name(source: Any) -> Any:
    """A saved model holds no local path."""
    return Path(source).resolve().name if isinstance(source, str) and Path(source).exists() else source


def _mention_types(config: RelxConfig, gold: list[str]) -> list[str]:
    if config.entity_tags == "spacy":
        return sorted(load_spacy(config.spacy_pipeline, frozenset({"entities"})).pipe_labels.get("ner", ()))
    return {"gold": gold, "wordnet": NOUN_CLASSES, "none": []}[config.entity_tags]


def _load_pretrained_parts(members: list[RelxConfig]) -> tuple[dict[str, str], dict[str, dict[str, torch.Tensor]]]:
    """The processor's files, and weights by the name of the module that takes them. Completes the configs."""
    assets, weights = {}, {}
    if WordVectorEncoding.tokenizer in asset_names(combine(members)):
        table, assets[WordVectorEncoding.tokenizer] = load_word_vectors(members[0].word_vectors, members[0].max_vectors)
        weights["word_vectors"] = {"table": table}
    if members[0].entity_tags == "wordnet":
        assets[LEXICON_FILE] = json.dumps(read_noun_classes())
    for member in members:
        member.word_vectors = _public_name(member.word_vectors)
        member.word_table_shape = list(table.shape) if "word_vectors" in weights else None
        if TransformerEncoding.tokenizer in asset_names(member):
            backbone = load_backbone(member.backbone)
            member.backbone, member.backbone_config = _public_name(member.backbone), backbone.settings
            member.max_pieces = min(member.max_pieces, backbone.longest_input)
            assets[TransformerEncoding.tokenizer], weights["backbone"] = backbone.tokenizer, backbone.weights
    return assets, weights


@torch.no_grad()
def _inherit_weights(model: RelxModel, base: RelxModel) -> None:
    """Copy the encoder, and the head of each schema that has the same name and labels as before."""
    old_heads = {(schema.name, *schema.labels): str(i) for i, schema in enumerate(base.config.schema_list())}
    heads = [old_heads.get((schema.name, *schema.labels)) for schema in model.config.schema_list()]
    if not any(heads) and not model.encoder_parameters():
        raise InputError(f"{base.name_or_path} has no encoder and no head for these schemas, so nothing to start from")
    old_weights = base.state_dict()
    for name, weight in model.state_dict().items():
        parts = name.split(".")
        if "discriminator" in parts:
            continue
        if "heads" in parts:
            place = parts.index("heads") + 1
            if (head := heads[int(parts[place])]) is None:
                continue
            parts[place] = head
        # Only the tables that gained rows for new entity types differ in size.
        old = old_weights[".".join(parts)]
        weight[: len(old)] = old

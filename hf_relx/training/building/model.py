"""Make an untrained model and its processor, from pretrained parts or from another model."""

from collections.abc import Iterable, Sequence
from typing import Any

import psutil
import torch

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key, without_negative_labels
from hf_relx.data.normalize import normalize_records
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.assets import Assets
from hf_relx.hub.files import ModelSource
from hf_relx.models.families import load_model, new_model
from hf_relx.models.glue.processor import RelxProcessor
from hf_relx.models.parts.base import RelxModel
from hf_relx.text.entities import sense_of
from hf_relx.text.parsing import load_pipeline
from hf_relx.text.wordnet import NOUN_CLASSES
from hf_relx.training.building.descriptions import read_descriptions
from hf_relx.training.building.inheritance import inherit_weights
from hf_relx.training.building.pretrained import load_pretrained_parts
from hf_relx.training.building.settings import chosen_settings, with_heads
from hf_relx.training.data.heads import entity_types_in, infer_head
from hf_relx.training.options import TrainingOptions

# The options of a run that say what the model is, beside those of its families.
_SHAPING_OPTIONS = {
    "model",
    "symmetric",
    "negative_labels",
    "find_mentions",
    "multi_label",
    "from_facts",
    "max_sentence_gap",
    "init_from",
    "label_descriptions",
}
# Training holds the weights, their gradients, the optimiser's state, their running mean and the best so far.
_COPIES_IN_TRAINING = 6


def build_model(records: Iterable[object], **options: Any) -> tuple[RelxModel, RelxProcessor]:
    """An untrained model for the relations in `records`, for the stock `Trainer` or a loop of your own.

    It takes the options of `train` that shape a model, such as `model`, `symmetric` and `find_mentions`.

    >>> model, processor = build_model(corpus["train"], model="gru", state_size=100)
    """
    checked = TrainingOptions.from_mapping(options)
    given = {name for name, value in options.items() if value is not None}
    if misplaced := given - checked.model_options.keys() - _SHAPING_OPTIONS:
        raise InputError(f"{', '.join(sorted(misplaced))}: an option of training, not of the model")
    chosen = chosen_settings(checked)
    labelled = [without_negative_labels(record, checked.negative_labels) for record in normalize_records(records)]
    head = infer_head("default", labelled, checked, chosen)
    head.provenance.negative_labels = checked.negative_labels
    settings = with_heads(chosen, [head], checked)
    return build(settings, entity_types_in(labelled), checked)


def build(
    settings: ModelSettings, entity_types: Sequence[str], options: TrainingOptions
) -> tuple[RelxModel, RelxProcessor]:
    """Completes `settings`, which the processor then shares."""
    base = load_model(ModelSource(options.init_from)) if options.init_from else None
    inherited = [settings.first_spellings.get(name, name) for name in settings.entity_types]
    inherited_positions = settings.type_positions or list(range(len(inherited)))
    settings.entity_types = _extended(settings.entity_types, _mention_types(settings, entity_types))
    respelled = zip(settings.entity_types, inherited, strict=False)
    settings.first_spellings = {name: first for name, first in respelled if name != first}
    settings.type_positions = _shared_positions(settings, inherited_positions)
    _describe_labels(settings, entity_types, options.label_descriptions)
    parts = load_pretrained_parts(settings, base.assets.texts if base else {})
    _refuse_too_large(settings)
    model = new_model(settings)
    model.assets = Assets(parts.texts)
    if base:
        inherit_weights(model, base)
    for name, module in model.named_modules():
        if weights := parts.weights.get(name.rpartition(".")[2]):
            module.load_state_dict({key: weights[key] for key in module.state_dict()})
    return model, RelxProcessor(settings, model.assets)


def _extended(inherited: Sequence[str], own: Sequence[str]) -> list[str]:
    """The base's types keep their positions, and so their rows, under the new data's spelling."""
    spellings = {spelling_key(name): name for name in own if name not in inherited}
    respelled = [name if name in own else spellings.pop(spelling_key(name), name) for name in inherited]
    return list(dict.fromkeys([*respelled, *own]))


def _shared_positions(settings: ModelSettings, inherited: list[int]) -> list[int]:
    """Schemas teach each other little unless like types, such as PER and Person, share their weights."""
    own_types = [set(settings.entity_types_of(head)) for head in settings.heads]
    in_use, positions = set().union(*own_types), dict[str, int]()
    for position, name in enumerate(settings.entity_types):
        alike = [at for other, at in positions.items() if other in in_use and sense_of(other) == sense_of(name)]
        # A schema must tell its own types apart.
        taken = {positions.get(other) for own in own_types if name in own for other in own}
        wanted = inherited[position : position + 1] or alike
        positions[name] = next((at for at in wanted if at not in taken), position)
    return list(positions.values())


def _describe_labels(settings: ModelSettings, entity_types: Sequence[str], path: str | None) -> None:
    """Inherited descriptions are kept for the labels that the model still has."""
    relation_types = [name for head in settings.heads for name in head.schema.types]
    known = {*relation_types, *settings.entity_types}
    described = {label: text for label, text in settings.label_descriptions.items() if label in known}
    given = read_descriptions(path, [*relation_types, *entity_types]) if path else {}
    settings.label_descriptions = described | given


def _mention_types(settings: ModelSettings, gold: Sequence[str]) -> Sequence[str]:
    if settings.entity_tags == "spacy":
        return sorted(load_pipeline(settings.parser, frozenset({"entities"})).pipe_labels.get("ner", ()))
    return {"gold": gold, "wordnet": NOUN_CLASSES, "none": []}[settings.entity_tags]


def _refuse_too_large(settings: ModelSettings) -> None:
    with torch.device("meta"):
        weights = sum(weight.numel() for weight in new_model(settings).parameters())
    needed, memory = 4 * weights * _COPIES_IN_TRAINING, psutil.virtual_memory().total
    if needed > memory:
        labels = sum(len(head.schema.labels) for head in settings.heads)
        raise InputError(
            f"with {len(settings.entity_types)} entity types and {labels} labels, {settings.family} has {weights:,} "
            f"weights and needs {needed / 1e9:.0f} GB to train, but this machine has {memory / 1e9:.0f} GB. "
            "Choose a smaller --model, such as lrfcm or cnn"
        )

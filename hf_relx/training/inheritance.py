"""Start a model from another's weights, keeping by name whatever the two have in common."""

import logging
from collections.abc import Hashable, Sequence

import torch
from torch import nn

from hf_relx.data.errors import InputError
from hf_relx.data.labels import label_key
from hf_relx.data.schema import Schema
from hf_relx.models.base import RelxModel

logger = logging.getLogger(__name__)


@torch.no_grad()
def inherit_weights(model: RelxModel, base: RelxModel) -> None:
    """Keep the encoder, the heads' inner layers, and the rows of each label and entity type that both models have.

    A head starts from the base's head of the same name, or else from the one that has most of its labels.
    """
    ours, theirs = ([head.schema for head in each.settings.heads] for each in (model, base))
    parents = [_closest(schema, theirs) for schema in ours]
    shared_types = [_common(schema.types, theirs[parent].types) for schema, parent in zip(ours, parents, strict=True)]
    if not any(shared_types) and not model.encoder_parameters() and not base.settings.finder:
        raise InputError(f"{base.name_or_path} has no encoder and none of these labels, so nothing to start from")
    base_modules = dict(base.named_modules())
    for name, module in model.named_modules():
        path, head = name.split("."), None
        if "heads" in path[:-1]:
            position = path.index("heads") + 1
            head = int(path[position])
            path[position] = str(parents[head])
        if "discriminator" in path or (source := base_modules.get(".".join(path))) is None:
            continue
        if head is not None and hasattr(module, "label_axis"):
            meanings = _mention_labels if "mention_head" in path else _relation_labels
            _copy_labels(module, source, meanings(ours[head]), meanings(theirs[parents[head]]))
        else:
            _copy_own_weights(module, source)
    for schema, parent, types in zip(ours, parents, shared_types, strict=True):
        entity_types = _common(_mention_types(schema) or model.settings.entity_types, base.settings.entity_types)
        logger.info(
            "%s: keeps the encoder and the inner layers of the head %r. Relation types kept: %s. Entity types kept: %s",
            *(schema.name, theirs[parent].name, _listed(types), _listed(entity_types)),
        )


def _closest(schema: Schema, others: Sequence[Schema]) -> int:
    likeness = [(other.name == schema.name, len(_common(schema.types, other.types))) for other in others]
    return likeness.index(max(likeness))


def _common(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    keys = set(map(label_key, theirs))
    return [name for name in ours if label_key(name) in keys]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) or "none"


def _mention_types(schema: Schema) -> list[str]:
    return schema.mentions.types if schema.mentions else []


def _relation_labels(schema: Schema) -> list[Hashable]:
    return [label and (label_key(label.type), label.backwards) for label in schema.labels]


def _mention_labels(schema: Schema) -> list[Hashable]:
    return [None, *map(label_key, _mention_types(schema))]


def _own_weights(module: nn.Module, source: nn.Module) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each weight that the module holds itself, with its namesake in the source."""
    theirs = dict(source.named_parameters(recurse=False)) | dict(source.named_buffers(recurse=False))
    ours = dict(module.named_parameters(recurse=False)) | dict(module.named_buffers(recurse=False))
    return [(weight, theirs[name]) for name, weight in ours.items() if name in theirs]


def _copy_own_weights(module: nn.Module, source: nn.Module) -> None:
    for weight, old in _own_weights(module, source):
        if weight.shape == old.shape:
            weight.copy_(old)
        else:
            # A table with a row for each entity type, or for each length of a mention, may have grown or shrunk.
            rows = min(len(weight), len(old))
            weight[:rows] = old[:rows]


def _copy_labels(module: nn.Module, source: nn.Module, ours: list[Hashable], theirs: list[Hashable]) -> None:
    axis: int = getattr(module, "label_axis")  # noqa: B009
    for weight, old in _own_weights(module, source):
        for index, meaning in enumerate(ours):
            if meaning in theirs:
                row, old_row = weight.select(axis, index), old.select(axis, theirs.index(meaning))
                # FCM's row for a label has a part for each pair of entity types, and new types come last.
                (row[: len(old_row)] if row.dim() else row).copy_(old_row)

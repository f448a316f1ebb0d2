"""Start a model from another's weights, keeping whatever the two have in common."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.data.schema import NO_RELATION, Label, Schema
from hf_relx.features.encoding import WORD_PIECES
from hf_relx.features.pieces import WordPieces
from hf_relx.features.transformer import BACKBONE_PIECES
from hf_relx.models.parts.base import RelxModel
from hf_relx.models.parts.layers import LabelScores
from hf_relx.models.parts.span_model import SpanModel
from hf_relx.models.transformer import TransformerModel
from hf_relx.training.building.descriptions import LabelEncoder

logger = logging.getLogger(__name__)


@torch.no_grad()
def inherit_weights(model: RelxModel, base: RelxModel) -> None:
    """Keep the encoder, the heads' inner layers, and the rows of each label and entity type that both models have.

    A head starts from the base's head of the same name, or else from the one that has most of its labels. If either
    model describes its labels, a new label starts from the base's labels that mean something like it.
    """
    ours, theirs = ([head.schema for head in each.settings.heads] for each in (model, base))
    parents = [_closest(schema, theirs) for schema in ours]
    shares_a_type = any(_common(schema.types, other.types) for schema in ours for other in theirs)
    if not shares_a_type and not model.encoder_parameters() and not base.settings.finder:
        raise InputError(f"{base.name_or_path} has no encoder and none of these labels, so nothing to start from")
    encoder, base_modules = _label_encoder(model, base), dict(base.named_modules())
    for name, module in model.named_modules():
        path, head = name.split("."), None
        if "heads" in path[:-1]:
            position = path.index("heads") + 1
            head = int(path[position])
            path[position] = str(parents[head])
        if "discriminator" in path or (source := base_modules.get(".".join(path))) is None:
            continue
        if head is None or not hasattr(module, "label_axis"):
            _copy_own_weights(module, source)
        elif "mention_head" in path:
            _mix_labels(module, source, _mention_mixing(ours[head], theirs[parents[head]], encoder))
        else:
            mixing = _relation_mixing(ours[head], theirs[parents[head]], encoder)
            _mix_labels(module, source, mixing)
            if ours[head].multi_label and isinstance(module, LabelScores):
                _start_behind_no_relation(module, np.flatnonzero(~mixing.any(1)))
    if isinstance(model, SpanModel) and isinstance(base, SpanModel):
        by_name = _type_mixing(model.settings.entity_types, base.settings.entity_types, encoder)
        _mix_labels(
            model.types, base.types, by_name @ np.eye(base.settings.type_count)[[0, *base.settings.type_rows()]]
        )
    for own, schema, parent in zip(model.settings.heads, ours, parents, strict=True):
        mixes_entity_types = isinstance(model, SpanModel) or (schema.mentions and theirs[parent].mentions)
        logger.info(
            "%s: %s the head %r. Relation types: %s. Entity types: %s",
            schema.name,
            "keeps the encoder and the inner layers of" if model.encoder_parameters() else "starts from",
            theirs[parent].name,
            _origins(schema.types, theirs[parent].types, encoder),
            _origins(
                model.settings.entity_types_of(own), base.settings.entity_types, encoder if mixes_entity_types else None
            ),
        )


def _closest(schema: Schema, others: Sequence[Schema]) -> int:
    likeness = [(other.name == schema.name, len(_common(schema.types, other.types))) for other in others]
    return likeness.index(max(likeness))


def _common(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    keys = set(map(spelling_key, theirs))
    return [name for name in ours if spelling_key(name) in keys]


def _mention_types(schema: Schema) -> list[str]:
    return schema.mentions.types if schema.mentions else []


def _label_encoder(model: RelxModel, base: RelxModel) -> LabelEncoder | None:
    if not (descriptions := base.settings.label_descriptions | model.settings.label_descriptions):
        return None
    table: torch.Tensor
    if (vectors := base.word_table()) is not None:
        pieces, table = WORD_PIECES, vectors.table
    elif transformers := [member for member in base.modules() if isinstance(member, TransformerModel)]:
        pieces, table = BACKBONE_PIECES, transformers[0].backbone.get_input_embeddings().weight
    else:
        return None
    return LabelEncoder(table.detach().float().numpy(), WordPieces(base.assets.texts[pieces]), descriptions)


def _type_mixing(ours: Sequence[str], theirs: Sequence[str], encoder: LabelEncoder | None) -> np.ndarray:
    """[1 + ours, 1 + theirs]: how much of each old type a new one starts from. The first on each side is no type."""
    mixing = np.zeros((1 + len(ours), 1 + len(theirs)))
    if encoder and ours and theirs:
        mixing[1:, 1:] = encoder.mixture(ours, theirs)
    position = {spelling_key(name): index for index, name in enumerate(theirs, start=1)}
    for index, name in enumerate(ours, start=1):
        if namesake := position.get(spelling_key(name)):
            mixing[index] = np.arange(mixing.shape[1]) == namesake
    mixing[0, 0] = 1
    return mixing


def _mention_mixing(ours: Schema, theirs: Schema, encoder: LabelEncoder | None) -> np.ndarray:
    return _type_mixing(_mention_types(ours), _mention_types(theirs), encoder)


def _relation_mixing(ours: Schema, theirs: Schema, encoder: LabelEncoder | None) -> np.ndarray:
    """Each direction goes to the same one, and a symmetric type takes half of both."""
    by_type = _type_mixing(ours.types, theirs.types, encoder)[1:, 1:]
    mixing = np.zeros((len(ours.labels), len(theirs.labels)))
    for backwards in (False, True):
        columns = [theirs.index_of(Label(name, backwards)) for name in theirs.types]
        for name, row in zip(ours.types, by_type, strict=True):
            mixing[ours.index_of(Label(name, backwards)), columns] += row / 2 if name in ours.symmetric else row
    mixing[0, 0] = 1
    return mixing


def _origins(ours: Sequence[str], theirs: Sequence[str], encoder: LabelEncoder | None) -> str:
    """Such as "Loc kept, Peop most like PER, Other new"."""
    phrases, kept = [], _common(ours, theirs)
    for name, row in zip(ours, _type_mixing(ours, theirs, encoder)[1:, 1:], strict=True):
        if name in kept:
            phrases.append(f"{name} kept")
        else:
            phrases.append(f"{name} most like {theirs[row.argmax()]}" if row.any() else f"{name} new")
    return ", ".join(phrases) or "none"


def _own_weights(module: nn.Module, source: nn.Module) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each weight that the module holds itself, with its namesake in the source."""
    theirs = dict(source.named_parameters(recurse=False)) | dict(source.named_buffers(recurse=False))
    ours = dict(module.named_parameters(recurse=False)) | dict(module.named_buffers(recurse=False))
    return [(weight, theirs[name]) for name, weight in ours.items() if name in theirs]


def _copy_own_weights(module: nn.Module, source: nn.Module) -> None:
    for weight, old in _own_weights(module, source):
        # A table may have other entity types or lengths of mentions, and a decoder may gain or lose the rivals.
        common = tuple(slice(min(sizes)) for sizes in zip(weight.shape, old.shape, strict=True))
        weight[common] = old[common]
        if isinstance(module, nn.Linear) and weight.dim() == 2:
            weight[:, old.shape[1] :] = 0


def _start_behind_no_relation(scores: LabelScores, labels: np.ndarray) -> None:
    """Give the labels that inherit nothing the odds against the inherited "no relation" that a new head's have."""
    scores.weight[labels] = scores.weight[NO_RELATION].clone()
    scores.bias[labels] = scores.bias[NO_RELATION] - scores.none_bias


def _mix_labels(module: nn.Module, source: nn.Module, mixing: np.ndarray) -> None:
    """`mixing` is [our labels, their labels]. A label that has none keeps the weights that it has."""
    axis, inheriting = getattr(module, "label_axis", 0), np.flatnonzero(mixing.any(1))
    for weight, old in _own_weights(module, source):
        mixed = torch.tensordot(torch.tensor(mixing[inheriting], dtype=old.dtype), old.movedim(axis, 0), dims=1)
        for index, values in zip(inheriting.tolist(), mixed, strict=True):
            row = weight.select(axis, index)
            # FCM's row for a label has a part for each pair of entity types, and new types come last.
            (row[: len(values)] if row.dim() else row).copy_(values)

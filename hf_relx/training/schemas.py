"""Infer what a model must know about its training records."""

import logging
from collections.abc import Collection, Mapping, Sequence

from hf_relx.data.errors import InputError
from hf_relx.data.labels import gold_relations, means_no_relation
from hf_relx.data.record import Record
from hf_relx.models.schema import Schema

logger = logging.getLogger(__name__)


def infer_schema(name: str, records: Sequence[Record], symmetric: Collection[str], known: Sequence[str] = ()) -> Schema:
    """`known` are types that the reader declares, whether or not they occur."""
    named = {*known, *(relation["type"] for record in records for relation in record["relations"])}
    for label in sorted(filter(means_no_relation, named)):
        logger.warning("%s: the label %r is read as no relation; rename it if it is a real type", name, label)
    relations = [relation for record in records for relation in gold_relations(record)]
    if not relations:
        raise InputError(f"{name}: the training data has no relations to learn from")
    types = sorted(label for label in named if not means_no_relation(label))
    unordered = {*symmetric, *(relation["type"] for relation in relations if relation.get("symmetric"))}
    return Schema(name, types, [kind for kind in types if kind in unordered])


def entity_types_in(records: Sequence[Record]) -> list[str]:
    return sorted({entity["type"] for record in records for entity in record["entities"] if entity.get("type")})


def share_loss(names: Sequence[str], given: Mapping[str, float]) -> list[float]:
    """Each schema's loss weight. With two, naming one gives Fu et al.'s lambda and 1 - lambda."""
    if len(names) == 1:
        return [1.0]
    left, unnamed = 1 - sum(given.values()), len(names) - len(given)
    if unnamed and left < -1e-9:
        raise InputError("loss_weights add up to more than 1, which leaves nothing for the unnamed schemas")
    return [given[name] if name in given else max(left, 0) / unnamed for name in names]

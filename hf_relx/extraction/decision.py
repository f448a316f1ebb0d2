"""The one place that turns logits into relations and mentions.

A pair's logits first become proposals: of the relations that its mentions' types allow, the likeliest, or all if the
schema gives a pair several. A calibration then turns each proposal's probability into a score, and keeps those that
reach a threshold.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hf_relx.data.record import FACT_FIELDS, Record
from hf_relx.data.schema import NO_MENTION, NO_RELATION, Calibration, Schema

# Keeps log-odds finite.
_EPSILON = 1e-12


class ScoredPairs(NamedTuple):
    origins: np.ndarray  # [pairs, 3]: the record, its earlier mention and its later one
    crossing: np.ndarray  # [pairs]: whether the two are in different sentences
    plausible: np.ndarray  # [pairs, labels]: the relations that the two mentions' types allow
    logits: np.ndarray  # [pairs, labels]


class Proposals(NamedTuple):
    """Relations that a model considers, one a row."""

    origins: np.ndarray  # [proposals, 3]: the record, its earlier mention and its later one
    crossing: np.ndarray  # whether the two are in different sentences
    labels: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Proposals"]) -> "Proposals":
        empty = cls(np.zeros((0, 3), dtype=np.int64), np.zeros(0, dtype=bool), np.zeros(0, dtype=np.int64), np.zeros(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def where(self, chosen: np.ndarray) -> "Proposals":
        return Proposals(*(column[chosen] for column in self))


def bag_logits(logits: np.ndarray, bags: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's logits as its whole bag's, as in the loss, and the labels for which it is the bag's best pair."""
    leads = logits - logits[:, NO_RELATION, None]
    either_way = np.concatenate([leads, leads[:, bags["reversed_labels"][0, : leads.shape[1]]]])
    members = either_way[bags["bag_members"] + len(leads) * bags["is_reversed"]]  # [pairs, bag, labels]
    members[~bags["in_bag"]] = -np.inf
    best = np.take_along_axis(bags["bag_members"], members.argmax(1), axis=1)
    summed = (highest := members.max(1)) + np.log(np.exp(members - highest[:, None]).sum(1))
    summed[:, NO_RELATION] = 0
    return summed, best == np.arange(len(leads))[:, None]


def propose(
    scored: ScoredPairs, schema: Schema, calibration: Calibration, certainty: np.ndarray | None = None
) -> Proposals:
    """`certainty` is each pair's probability that its mentions are right."""
    leads = (scored.logits - scored.logits[:, NO_RELATION, None]).astype(np.float64)
    if schema.multi_label:
        # Each label competes with no relation alone.
        pairs, labels = np.nonzero(scored.plausible)
        probabilities = sigmoid(leads[pairs, labels] / calibration.temperature)
    else:
        pairs = np.flatnonzero(scored.plausible.any(1))
        labels = np.where(scored.plausible, leads, -np.inf)[pairs].argmax(1)
        probabilities = _softmax(leads / calibration.temperature)[pairs, labels]
    if certainty is not None:
        probabilities *= certainty[pairs]
    proposals = Proposals(scored.origins[pairs], scored.crossing[pairs], labels, probabilities)
    if calibration.margin is None:
        return proposals
    return proposals.where(leads[pairs, labels] > -calibration.margin)


def accept(proposals: Proposals, calibration: Calibration) -> Proposals:
    """The proposals that reach the threshold, with scores in place of their probabilities."""
    scores = calibrated(proposals.probabilities, proposals.crossing, calibration).round(6)
    return proposals._replace(probabilities=scores).where(scores >= calibration.threshold)


def with_relations(records: Sequence[Record], accepted: Proposals, schema: Schema) -> list[Record]:
    """Copies of the records whose `relations` are the accepted proposals, in the order of their mentions."""
    predictions = [record.copy() for record in records]
    for prediction in predictions:
        prediction["relations"], prediction["model_labelled"] = [], True
        for name in FACT_FIELDS:
            prediction.pop(name, None)
    columns = (column.tolist() for column in accepted)
    for (record, earlier, later), _, label, score in sorted(zip(*columns, strict=True)):
        relation = schema.relation_of(label, earlier, later)
        relation["score"] = score
        predictions[record]["relations"].append(relation)
    return predictions


def likeliest_types(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each span, the index of its likeliest mention type and the probability of that."""
    probabilities = _softmax(logits)[:, NO_MENTION + 1 :]
    types = probabilities.argmax(1)
    return types, probabilities[np.arange(len(types)), types]


def direction_of_decision(logits: np.ndarray, *, related: bool) -> np.ndarray:
    """Weights on one pair's logits that measure its likeliest relation against no relation, or else the reverse."""
    direction = np.zeros_like(logits)
    direction[logits[1:].argmax() + 1], direction[NO_RELATION] = 1, -1
    return direction if related else -direction


def calibrated(probabilities: np.ndarray, crossing: np.ndarray | bool, calibration: Calibration) -> np.ndarray:
    return sigmoid(
        calibration.slope * log_odds(probabilities) + calibration.bias + calibration.crossing_bias * crossing
    )


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = probabilities.clip(_EPSILON, 1 - _EPSILON)
    return np.log(probabilities) - np.log1p(-probabilities)


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -values))


def _softmax(logits: np.ndarray) -> np.ndarray:
    # NumPy is many times as slow along a short last axis.
    logits = np.asfortranarray(logits)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)

"""Run a model over rows in batches of bounded size, and turn its logits into relations."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from hf_relx.data.record import Record

from .encoding import Batch, Row
from .modeling import RelxModel
from .processing import MAX_ROW_PAIRS, RelxProcessor
from .schema import NO_RELATION, Schema

_BATCH_WORDS = 1024
_BATCH_PLACES = 8192


class ScoredPairs(NamedTuple):
    origins: np.ndarray  # [pairs, 3]: the record, its earlier mention and its later one
    logits: np.ndarray  # [pairs, labels]

    @classmethod
    def joined(cls, parts: Sequence["ScoredPairs"]) -> "ScoredPairs":
        if not parts:
            return cls(np.zeros((0, 3), dtype=np.int64), np.zeros((0, 1), dtype=np.float32))
        return cls(np.concatenate([part.origins for part in parts]), np.concatenate([part.logits for part in parts]))


def scoring_batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Group rows of like length. Small batches stay in the processor's cache and are the faster for it."""
    batch: list[Row] = []
    pairs = 0
    for row in sorted(rows, key=lambda row: row["length"][0]):
        length, count = int(row["length"][0]), len(row["labels"])
        total = pairs + count
        if batch and (length * len(batch) > _BATCH_WORDS or length * total > _BATCH_PLACES or total > MAX_ROW_PAIRS):
            yield batch
            batch, pairs = [], 0
        batch.append(row)
        pairs += count
    if batch:
        yield batch


def to_device(inputs: dict[str, Any], device: torch.device) -> dict[str, Any]:
    """Move a batch, through pinned memory on a GPU so that the host does not wait for the copy."""
    if device.type == "cpu":
        return inputs
    moved = {}
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor):
            pinned = device.type == "cuda"
            value = (value.pin_memory() if pinned else value).to(device, non_blocking=pinned)
        moved[name] = to_device(value, device) if isinstance(value, dict) else value
    return moved


@torch.inference_mode()
def score_batch(model: RelxModel, processor: RelxProcessor, rows: Sequence[Row]) -> ScoredPairs:
    """Rows of one schema."""
    inputs = processor.collate(rows)["inputs"]
    logits, _ = model.score(to_device(inputs, model.device))
    labels = model.label_counts[inputs["schemas_present"][0]]
    return ScoredPairs(Batch(rows).values("origins").reshape(-1, 3), logits[:, :labels].cpu().numpy())


def choose_labels(logits: np.ndarray, margin: float) -> np.ndarray:
    """F1 is highest when a relation is named at somewhat under even odds, which is what the margin allows."""
    return (logits - margin * (np.arange(logits.shape[1]) == NO_RELATION)).argmax(1)


def decode(records: Sequence[Record], scored: ScoredPairs, schema: Schema, threshold: float = 0.0) -> list[Record]:
    """The records with `relations` replaced by those that the logits choose."""
    labels = choose_labels(scored.logits, schema.margin)
    related = np.flatnonzero(labels != NO_RELATION)
    probabilities = torch.from_numpy(scored.logits[related]).double().div(schema.temperature).softmax(1).numpy()
    scores = probabilities[np.arange(len(related)), labels[related]].round(6)
    found = zip(scored.origins[related].tolist(), labels[related].tolist(), scores.tolist(), strict=True)
    predictions = [{**record, "relations": []} for record in records]
    for (record, earlier, later), label, score in sorted(found):
        if score >= threshold:
            predictions[record]["relations"].append({**schema.relation_of(label, earlier, later), "score": score})
    return predictions

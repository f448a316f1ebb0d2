"""Plan an epoch's steps, and take one process's part of each. A plan depends only on the seed and the epoch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from hf_relx.models.encoding import starts_of
from hf_relx.models.processing import RelxProcessor

from .features import RowStore

Step = list[np.ndarray]  # the rows taken from each task

_SORTED_STEPS = 16
_MIN_STEPS = 16
_MIN_BATCH_SIZE = 4


def default_batch_size(usual: int, pairs: int) -> int:
    """A small corpus gets small batches, or it would see too few steps to learn anything."""
    return min(usual, max(pairs // _MIN_STEPS, _MIN_BATCH_SIZE))


def plan_epoch(stores: Sequence[RowStore], batch_size: int, *, seed: int, epoch: int) -> list[Step]:
    """Steps of about `batch_size` pairs that mix the tasks in proportion, so that every row is read exactly once."""
    random = np.random.default_rng([seed, epoch])
    count = -(-sum(int(store.pair_counts.sum()) for store in stores) // batch_size)
    parts = []
    for store in stores:
        order = random.permutation(len(store))
        # Sorting by length within a few steps saves padding and leaves the batches random.
        pools = _step_of_each(store.pair_counts[order], count) // _SORTED_STEPS
        order = order[np.lexsort((store.lengths[order], pools))]
        steps = _step_of_each(store.pair_counts[order], count)
        parts.append(np.split(order, np.searchsorted(steps, np.arange(1, count))))
    steps_in_order = ([part[step] for part in parts] for step in random.permutation(count))
    return [step for step in steps_in_order if any(map(len, step))]


def _step_of_each(pair_counts: np.ndarray, steps: int) -> np.ndarray:
    return (2 * starts_of(pair_counts) + pair_counts) * steps // (2 * pair_counts.sum())


def collate_share(
    step: Step, stores: Sequence[RowStore], processor: RelxProcessor, *, rank: int = 0, processes: int = 1
) -> dict[str, Any]:
    """The model's arguments for one process, weighted so that the mean of all processes' losses is the step's loss."""
    taken = [(store, row) for store, rows in zip(stores, step, strict=True) for row in rows.tolist()]
    mine = taken[rank::processes]
    # A process with nothing to do must still exchange gradients, so it runs a row at no weight.
    batch = processor.collate([store[row] for store, row in mine or taken[:1]])
    if processes > 1:
        pairs = np.array([store.pair_counts[rows].sum() for store, rows in zip(stores, step, strict=True)])
        peers = pairs[batch["inputs"]["schema"].numpy()]
        shares = np.column_stack([1 / peers, np.full(len(peers), 1 / pairs.sum())]) * processes * bool(mine)
        batch["shares"] = torch.tensor(shares, dtype=torch.float32)
    return batch

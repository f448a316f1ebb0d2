"""All that the loop is told about what it trains."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from hf_relx.training.batching import RowStore


@dataclass(frozen=True)
class Schedule:
    epochs: int
    # An epoch is this many passes over the data, of this many steps each.
    passes: int
    steps_per_pass: int
    # With no patience, the last epoch is kept and none is validated.
    patience: int | None
    averaging: float
    swap_mentions: float
    max_gradient_norm: float | None
    seed: int


@dataclass
class Stage:
    name: str
    schedule: Schedule
    # Each task's rows for a pass over the data, from the number of that pass.
    rows: Callable[[int], list[RowStore]]
    # From whether gradients may be sparse.
    optimizers: Callable[[bool], list[torch.optim.Optimizer]]

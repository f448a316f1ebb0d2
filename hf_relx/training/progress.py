"""How far a stage has come, and the best weights so far. It is saved in every checkpoint."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor


class Progress:
    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.weights = weights
        self.epoch = 0  # finished epochs
        self.step = 0  # finished steps of the next one
        self.sums: dict[str, Tensor] = {}  # of that epoch's figures, by name
        self.history: list[dict[str, float]] = []
        self.best_epoch = 0
        self._best_score: list[float] = []
        self._best: list[Tensor] = []
        self._average: list[Tensor] = []

    def add(self, figures: Mapping[str, Tensor]) -> None:
        for name, value in figures.items():
            self.sums[name] = self.sums[name] + value if name in self.sums else value

    @contextmanager
    def averaged(self, decay: float) -> Iterator[None]:
        """Fold this epoch's weights into their running mean, and put the mean in the model for a while."""
        if not decay:
            yield
            return
        with torch.no_grad():
            self._average = self._average or [weight.clone() for weight in self.weights]
            # Dividing by the sum of the decays keeps the first epochs from weighing too much.
            share = (1 - decay) / (1 - decay ** (self.epoch + 1))
            for mean, weight in zip(self._average, self.weights, strict=True):
                mean.lerp_(weight, share)
        self._swap_average()
        yield
        self._swap_average()

    def finish_epoch(self, summary: dict[str, float], selection_score: list[float] | None) -> None:
        """Keep the model's present weights, unless they have no score or an earlier epoch had a higher one."""
        self.epoch, self.step, self.sums = self.epoch + 1, 0, {}
        self.history.append(summary)
        if selection_score is not None and selection_score >= self._best_score:
            self.best_epoch, self._best_score = self.epoch, selection_score
            self._best = [weight.detach().to("cpu", copy=True) for weight in self.weights]

    def is_stale(self, patience: int | None) -> bool:
        return patience is not None and self.epoch - self.best_epoch >= patience

    @torch.no_grad()
    def restore_best(self) -> None:
        for weight, best in zip(self.weights, self._best, strict=True):
            weight.copy_(best)

    @torch.no_grad()
    def _swap_average(self) -> None:
        for index, weight in enumerate(self.weights):
            mean, self._average[index] = self._average[index], weight.clone()
            weight.copy_(mean)

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "weights"}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        device = self.weights[0].device
        self.sums = {name: value.to(device) for name, value in self.sums.items()}
        self._average = [mean.to(device) for mean in self._average]

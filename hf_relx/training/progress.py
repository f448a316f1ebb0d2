"""How far a run has come, and the best weights so far. It is saved in every checkpoint."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor


class Progress:
    def __init__(self, weights: Sequence[Tensor]) -> None:
        self._weights = weights
        self.epoch = 0  # finished epochs
        self.step = 0  # finished steps of the next one
        self.totals = torch.zeros(3, device=weights[0].device)  # that epoch's loss, pairs, and schemas guessed right
        self.history: list[dict[str, Any]] = []
        self.best_epoch = 0
        self._best_merit: list[float] = []
        self._best: list[Tensor] = []
        self._average: list[Tensor] = []

    @contextmanager
    def averaged(self, decay: float) -> Iterator[None]:
        """Fold this epoch's weights into their running mean, and put the mean in the model for a while."""
        if not decay:
            yield
            return
        with torch.no_grad():
            self._average = self._average or [weight.clone() for weight in self._weights]
            # Dividing by the sum of the decays keeps the first epochs from weighing too much.
            share = (1 - decay) / (1 - decay ** (self.epoch + 1))
            for mean, weight in zip(self._average, self._weights, strict=True):
                mean.lerp_(weight, share)
        self._swap_average()
        yield
        self._swap_average()

    def finish_epoch(self, summary: dict[str, Any], merit: list[float]) -> None:
        """Keep the model's present weights unless an earlier epoch had more merit."""
        self.epoch, self.step = self.epoch + 1, 0
        self.totals.zero_()
        self.history.append(summary)
        if merit >= self._best_merit:
            self.best_epoch, self._best_merit = self.epoch, merit
            self._best = [weight.detach().to("cpu", copy=True) for weight in self._weights]

    def is_stale(self, patience: int) -> bool:
        return self.epoch - self.best_epoch >= patience

    @torch.no_grad()
    def restore_best(self) -> None:
        for weight, best in zip(self._weights, self._best, strict=True):
            weight.copy_(best)

    @torch.no_grad()
    def _swap_average(self) -> None:
        for index, weight in enumerate(self._weights):
            mean, self._average[index] = self._average[index], weight.clone()
            weight.copy_(mean)

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_weights"}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        device = self._weights[0].device
        self.totals, self._average = self.totals.to(device), [mean.to(device) for mean in self._average]

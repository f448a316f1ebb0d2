"""Several optimisers that act as one."""

from collections.abc import Sequence
from typing import Any

import torch

_WARM_UP = 0.1


class Optimizers(torch.optim.Optimizer):
    """In fp16, Accelerate updates the loss scale after each optimiser's step, so a step must have only one."""

    def __init__(self, parts: Sequence[torch.optim.Optimizer]) -> None:
        self.parts, self.defaults = parts, {}
        self._peak_rates = [group["lr"] for group in self.param_groups]

    @property
    def param_groups(self) -> list[dict[str, Any]]:  # type: ignore[override]
        return [group for part in self.parts for group in part.param_groups]

    def weights(self) -> list[torch.Tensor]:
        return [weight for group in self.param_groups for weight in group["params"] if weight.requires_grad]

    def anneal(self, done: float) -> None:
        """Set the rates of the groups that warm up and decay, for the share of the run that is done."""
        for group, peak in zip(self.param_groups, self._peak_rates, strict=True):
            if group.get("anneal"):
                group["lr"] = peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

    def step(self, closure: Any = None) -> Any:
        for part in self.parts:
            part.step()

    def zero_grad(self, set_to_none: bool = True) -> None:
        for part in self.parts:
            part.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"parts": [part.state_dict() for part in self.parts]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for part, state in zip(self.parts, state_dict["parts"], strict=True):
            part.load_state_dict(state)

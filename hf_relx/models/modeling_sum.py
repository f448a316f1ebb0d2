"""Several families trained as one model, whose logits are the sum of theirs."""

from typing import Any

import torch
from torch import Tensor, nn

from .configuration import SumConfig
from .families import FAMILIES
from .modeling import Inputs, RelxModel


class SumModel(RelxModel):
    config_class = SumConfig

    def __init__(self, config: SumConfig) -> None:
        super().__init__(config)
        self.members: Any = nn.ModuleList(FAMILIES[member.family].model(member) for member in config.member_configs())
        self.post_init()

    def score(self, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        logits, schema_logits = zip(*(member.score(inputs) for member in self.members), strict=True)
        return torch.stack(logits).sum(0), _sum_of_present(list(schema_logits))

    def explain(self, inputs: Inputs, direction: Tensor) -> Tensor | None:
        """The part of the score that comes from members that can explain themselves."""
        return _sum_of_present([member.explain(inputs, direction) for member in self.members])

    def optimizers(self, *, sparse: bool) -> list[torch.optim.Optimizer]:
        return [optimizer for member in self.members for optimizer in member.optimizers(sparse=sparse)]


def _sum_of_present(terms: list[Tensor | None]) -> Tensor | None:
    present = [term for term in terms if term is not None]
    return torch.stack(present).sum(0) if present else None

"""Logistic regression over hashed features: the BASELINE of Yu, Gormley and Dredze (2015)."""

from typing import cast

import torch
from torch import Tensor
from torch.nn import functional

from .configuration import LoglinearConfig
from .layers import Table, dropout
from .modeling import Encoded, Inputs, RelxModel
from .sparse_adagrad import SparseAdagrad

# AdaGrad's epsilon. Near zero, a feature's first step is a full one even if its example was already right.
_DAMPING = 0.01


class _FeatureWeights(Table):
    sparse = False

    def forward(self, hashes: Tensor, starts: Tensor, kept: Tensor | None) -> Tensor:  # type: ignore[override]
        return functional.embedding_bag(
            hashes, self.weight, starts, mode="sum", sparse=self.sparse, per_sample_weights=kept
        )


class LoglinearModel(RelxModel):
    """Strong where wording repeats, and blind to words that training never saw; add LRFCM for those."""

    config_class = LoglinearConfig

    def __init__(self, config: LoglinearConfig) -> None:
        super().__init__(config)
        self.add_heads(lambda labels: _FeatureWeights(1 << self.config.hash_bits, labels))
        self.post_init()

    def encode(self, inputs: Inputs) -> Encoded:
        hashes, kept = inputs["hashes"], None
        if self.training:
            kept = dropout(torch.ones_like(hashes, dtype=self.dtype), self.config.dropout, True)
        return Encoded((hashes, inputs["hash_starts"], kept))

    def optimizers(self, *, sparse: bool) -> list[torch.optim.Optimizer]:
        for head in self.heads:
            cast(_FeatureWeights, head).sparse = sparse
        settings = {"lr": self.config.learning_rate, "eps": _DAMPING}
        if sparse:
            return [SparseAdagrad(self.parameters(), **settings)]
        return [torch.optim.Adagrad(self.parameters(), **settings, fused=self.device.type == "cpu")]

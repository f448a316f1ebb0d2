"""AdaGrad for a table of which each step touches a few rows."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class SparseAdagrad(torch.optim.Optimizer):
    """`torch.optim.Adagrad`'s steps for sparse row gradients, without the sparse arithmetic that makes it slow."""

    def __init__(self, weights: Iterable[Tensor], *, lr: float, eps: float) -> None:
        super().__init__(weights, {"lr": lr, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if "sum" not in self.state[weight]:
                    self.state[weight]["sum"] = torch.zeros_like(weight)
                rows, positions = weight.grad._indices()[0].unique(return_inverse=True)
                values = weight.grad._values()
                gradient = values.new_zeros(len(rows), values.shape[1]).index_add_(0, positions, values)
                squares = self.state[weight]["sum"].index_select(0, rows).addcmul_(gradient, gradient)
                self.state[weight]["sum"].index_copy_(0, rows, squares)
                weight.index_add_(0, rows, gradient.div_(squares.sqrt_().add_(group["eps"])), alpha=-group["lr"])

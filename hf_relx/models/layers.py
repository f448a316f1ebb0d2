"""Small modules that several families use. Each resets itself, which is how a model's weights are initialised."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class WordVectors(nn.Module):
    """Frozen word vectors: the mean of a word's pieces at unit length, or zero for a word with none."""

    table: Tensor

    def __init__(self, pieces: int, size: int) -> None:
        super().__init__()
        self.size = size
        # A buffer stays frozen through saving and loading; a parameter would not.
        self.register_buffer("table", torch.empty(pieces, size))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.table)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        sums = functional.embedding_bag(inputs["pieces"], self.table, inputs["piece_starts"], mode="sum")
        return functional.normalize(sums, dim=1)  # [words, size]


class Table(nn.Module):
    """Weights that start uniform within a bound. Rows for new entity types always come last."""

    def __init__(self, *shape: int, bound: float = 0.0) -> None:
        super().__init__()
        self.bound = bound
        self.weight = nn.Parameter(torch.empty(shape))

    def reset_parameters(self) -> None:
        if self.bound:
            nn.init.uniform_(self.weight, -self.bound, self.bound)
        else:
            nn.init.zeros_(self.weight)

    def forward(self, rows: Tensor) -> Tensor:
        return functional.embedding(rows, self.weight)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout from one random byte a value. On a CPU, torch's own draws took a third of an LRFCM step."""
    if not training or not (dropped := min(round(rate * 256), 255)):
        return values
    draws = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device).random_(-(2**63), None)
    kept = draws.view(torch.uint8)[: values.numel()].view(values.shape).ge_(dropped)
    return values * kept.to(values.dtype).mul_(256 / (256 - dropped))


class ByteDropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return dropout(values, self.p, self.training)


def decoder(size: int, hidden_size: int, labels: int, *, input_dropout: float, inner_dropout: float) -> nn.Module:
    """Fu et al.'s equations 7 and 8, before the softmax."""
    return nn.Sequential(
        nn.Dropout(input_dropout),
        nn.Linear(size, hidden_size),
        nn.ReLU(),
        nn.Dropout(inner_dropout),
        nn.Linear(hidden_size, labels),
    )


class GradientReversal(torch.autograd.Function):
    """Fu et al.'s equations 12 and 13."""

    @staticmethod
    def forward(context: object, representation: Tensor) -> Tensor:
        return representation.view_as(representation)

    @staticmethod
    def backward(context: object, *gradients: Tensor) -> Tensor:
        return -gradients[0]

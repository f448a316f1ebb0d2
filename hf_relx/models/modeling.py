"""What every family shares: a head for each schema, the schema discriminator and the loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from hf_relx.data.errors import InputError

from .configuration import RelxConfig
from .layers import GradientReversal

IGNORED = -100
# The logit of a label that a pair's schema lacks. Finite, so that it survives half precision and sums.
_ABSENT = -1e4

Inputs = dict[str, Any]


class Encoded(NamedTuple):
    for_heads: tuple[Any, ...]
    # What the schemas share and the discriminator reads: [pairs, size].
    shared: Tensor | None = None


@dataclass
class RelationOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # [pairs, labels of the largest schema]
    schema_logits: Tensor | None = None  # [pairs, schemas], from the discriminator


class RelxModel(PreTrainedModel):
    """A family calls `add_heads`, and defines `encode` and `optimizers`."""

    config_class = RelxConfig
    accepts_loss_kwargs = False

    def __init__(self, config: RelxConfig) -> None:
        super().__init__(config)
        self.label_counts = [len(schema.labels) for schema in config.schema_list()]
        self.loss_weights = [schema.loss_weight for schema in config.schema_list()]

    def add_heads(self, build: Callable[[int], nn.Module], *, shared_size: int | None = None) -> None:
        """`build` makes a head from its number of labels. A family that shares nothing has no `shared_size`."""
        self.heads = nn.ModuleList(build(labels) for labels in self.label_counts)
        self.discriminator = None
        if self.config.adversary_weight and shared_size:
            self.discriminator = nn.Linear(shared_size, len(self.heads))

    def encode(self, inputs: Inputs) -> Encoded:
        raise NotImplementedError

    def optimizers(self, *, sparse: bool) -> list[torch.optim.Optimizer]:
        """The family's optimisers. With `sparse`, which only one process can use, it may give sparse gradients.

        A parameter group with "anneal" set warms up and then decays to zero; others keep their rate.
        """
        raise NotImplementedError

    def explain(self, inputs: Inputs, direction: Tensor) -> Tensor | None:
        """Each word's share of `logits @ direction` for one pair, or None if the family cannot say."""
        return None

    def score(self, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """Each pair's logits under its own schema, and the discriminator's."""
        encoded = self.encode(inputs)
        schema_logits = None
        if self.discriminator is not None:
            schema_logits = self.discriminator(GradientReversal.apply(encoded.shared))  # equations 10 and 11
        logits = None
        for index, head in enumerate(self.heads):
            # In training every head runs, so all processes have the same gradients to exchange.
            if self.training or index in inputs["schemas_present"]:
                scores = head(*encoded.for_heads).float()
                if missing := max(self.label_counts) - self.label_counts[index]:
                    scores = functional.pad(scores, (0, missing), value=_ABSENT)
                logits = scores if logits is None else torch.where(inputs["schema"][:, None] == index, scores, logits)
        assert logits is not None
        return logits, schema_logits

    def forward(self, inputs: Inputs, labels: Tensor | None = None, shares: Tensor | None = None) -> RelationOutput:
        """Score a batch from the processor's `collate`.

        `shares` [pairs, 2] is each pair's part in its schema's mean loss and in the discriminator's. It is needed only
        when the batch is one process's part of a step.
        """
        logits, schema_logits = self.score(inputs)
        if labels is None:
            return RelationOutput(logits=logits, schema_logits=schema_logits)
        schema = inputs["schema"]
        if len(self.loss_weights) == 1 and shares is None:
            return RelationOutput(loss=functional.cross_entropy(logits, labels, ignore_index=IGNORED), logits=logits)
        losses = functional.cross_entropy(logits, labels, ignore_index=IGNORED, reduction="none")  # [pairs]
        if shares is None:
            peers = (schema[:, None] == schema).sum(1)
            shares = torch.stack([1 / peers, torch.full_like(losses, 1 / len(labels))], dim=1)
        means = [(losses * shares[:, 0] * (schema == index)).sum() for index in range(len(self.loss_weights))]
        loss = torch.stack([weight * mean for weight, mean in zip(self.loss_weights, means, strict=True)]).sum()
        if schema_logits is not None:
            confusion = functional.cross_entropy(schema_logits.float(), schema, reduction="none") * shares[:, 1]
            loss = loss + self.config.adversary_weight * confusion.sum()  # Fu et al.'s equations 9 and 14
        return RelationOutput(loss=loss, logits=logits, schema_logits=schema_logits)

    def encoder_parameters(self) -> list[nn.Parameter]:
        """The trained weights that all schemas share."""
        return [p for name, p in self.named_parameters() if not {"heads", "discriminator"} & set(name.split("."))]

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """As in transformers, except that missing weights are an error: the scores would be wrong unnoticed."""
        # By default transformers swaps in kernels from the Hub, and a saved folder must be enough.
        kwargs.setdefault("use_kernels", False)
        model, loading = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
        if missing := sorted(loading["missing_keys"]):
            raise InputError(f"{name}: the weights lack {', '.join(missing[:5])}, so they do not belong to this config")
        return (model, loading) if output_loading_info else model

    def _init_weights(self, module: nn.Module) -> None:
        if callable(reset := getattr(module, "reset_parameters", None)):
            reset()

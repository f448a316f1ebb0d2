"""A Hub encoder that reads a passage once and scores all its pairs from that pass."""

import inspect

import torch
from torch.nn import functional
from transformers import MODEL_MAPPING, AutoConfig, AutoModel

from .configuration import TransformerConfig
from .encoding_transformer import DISTANCE_BUCKETS, POOLED_SPANS
from .layers import ByteDropout, Table, decoder
from .modeling import Encoded, Inputs, RelxModel

_REFERENCE_WIDTH = 384
_FULL_ATTENTION = ("bert", "roberta", "xlm-roberta")


class TransformerModel(RelxModel):
    """The most accurate family, and the slowest.

    No markers are inserted, since they would differ from pair to pair. A learnt mark for each mention's type is added
    to its pieces' embeddings instead, so the encoder still knows where the mentions are.
    """

    config_class = TransformerConfig

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        backbone_config = AutoConfig.for_model(**config.backbone_config)
        pools = "add_pooling_layer" in inspect.signature(MODEL_MAPPING[type(backbone_config)]).parameters
        self.backbone = AutoModel.from_config(
            backbone_config, trust_remote_code=False, **({"add_pooling_layer": False} if pools else {})
        )
        for name, module in list(self.backbone.named_modules()):
            if type(module) is torch.nn.Dropout:
                self.backbone.set_submodule(name, ByteDropout(module.p))
        # Two marks a type: for a mention's first piece and for the rest.
        self.marks = Table(2 * config.type_count, self.backbone.get_input_embeddings().weight.shape[1])
        self.types = Table(config.type_count, config.embedding_size, bound=1.0)
        self.distances = Table(len(DISTANCE_BUCKETS) + 2, config.embedding_size, bound=1.0)
        size = (POOLED_SPANS + 1) * backbone_config.hidden_size + 3 * config.embedding_size
        self.add_heads(
            lambda labels: decoder(
                size, config.decoder_size, labels, input_dropout=config.dropout, inner_dropout=config.dropout
            ),
            shared_size=size,
        )
        self.post_init()

    def encode(self, inputs: Inputs) -> Encoded:
        embedded = self.backbone.get_input_embeddings()(inputs["input_ids"])  # [passages, pieces, width]
        marked = embedded.flatten(0, 1).index_add(0, inputs["marked_pieces"], self.marks(inputs["marks"]))
        mask, config = inputs["attention_mask"], self.backbone.config
        if config.model_type in _FULL_ATTENTION and config._attn_implementation == "sdpa" and not config.is_decoder:
            # Given a plain mask, transformers reads it on the host to see whether it can be dropped.
            mask = mask[:, None, None].bool()
        states = self.backbone(inputs_embeds=marked.view_as(embedded), attention_mask=mask)[0]
        pooled = functional.embedding_bag(
            inputs["pooled_pieces"], states.flatten(0, 1).to(embedded.dtype), inputs["pooled_starts"], mode="max"
        ).view(-1, POOLED_SPANS, states.shape[2])
        pairs = torch.cat(
            [
                pooled.flatten(1),
                pooled[:, 0] * pooled[:, 1],
                self.types(inputs["pair_types"]).flatten(1),
                self.distances(inputs["pair_distance"]),
            ],
            dim=1,
        )
        return Encoded((pairs,), pairs)

    def optimizers(self, *, sparse: bool) -> list[torch.optim.Optimizer]:
        # Half of a small backbone's weights; left alone, words that training never saw stay comparable with the rest.
        self.backbone.get_input_embeddings().requires_grad_(False)
        backbone_rate = self.config.backbone_learning_rate * min(_REFERENCE_WIDTH / self.backbone.config.hidden_size, 1)
        groups = [
            {"params": [p for p in self.backbone.parameters() if p.requires_grad], "lr": backbone_rate},
            {"params": [p for name, p in self.named_parameters() if not name.startswith("backbone.")]},
        ]
        groups = [{**group, "anneal": True} for group in groups]
        return [torch.optim.AdamW(groups, lr=self.config.learning_rate, fused=True)]

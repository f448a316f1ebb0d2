"""What the families share that encode a passage once, and read all its mentions and pairs off the states."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hf_relx.features.family_settings import SpanSettings
from hf_relx.features.spans import COUNT_LIMITS, DISTANCE_BUCKETS, MOST_SENTENCES_APART, POOLED_SPANS, STANDING_BUCKETS
from hf_relx.models.parts.base import Encoded, RelxModel
from hf_relx.models.parts.layers import Inputs, Linear, Table, decoder, dropout
from hf_relx.models.parts.mentions import MentionHead

_MAX_MODE = 2
_RIVAL_SIZE, _MOST_RIVAL_DROPOUT = 64, 0.1


class SpanModel(RelxModel):
    """A family calls `add_span_heads` and defines `read`.

    A pair is the max-pooled states of both mentions, of the words between them and of those just outside, the product
    of the mentions', and embeddings of their types and their distance in words, in mentions and in sentences.
    Types enter only here, after the encoder.
    """

    def add_span_heads(self, width: int, own: SpanSettings) -> None:
        self.types = Table(self.settings.type_count, own.embedding_size, bound=1.0)
        self.distances = Table(len(DISTANCE_BUCKETS) + 2, own.embedding_size, bound=1.0)
        self.counts = None
        if own.counts_mentions:
            self.counts = Table(sum(COUNT_LIMITS) + len(COUNT_LIMITS), own.embedding_size, bound=0.7)
        self.sentence_gaps = None
        if any(head.max_sentence_gap for head in self.settings.heads):
            self.sentence_gaps = Table(MOST_SENTENCES_APART + 1, own.embedding_size, bound=1.0)
        self.entity_projection = Linear(width, width) if own.pools_entities else None
        self.standings = Table(2 * (len(STANDING_BUCKETS) + 1), width, bound=0.1) if own.pools_entities else None
        size = (POOLED_SPANS + 1) * width + 3 * own.embedding_size
        self.rivals = Rivals(size, min(own.dropout, _MOST_RIVAL_DROPOUT)) if own.weighs_rivals else None
        size += 2 * _RIVAL_SIZE * own.weighs_rivals
        self.add_heads(
            lambda schema: decoder(
                size, own.decoder_size, schema, input_dropout=own.dropout, inner_dropout=own.dropout
            ),
            shared_size=size,
        )
        if own.finds_mentions:
            self.mention_head = MentionHead(width, own, self.settings)

    def read(self, inputs: Inputs) -> Tensor:
        """The states of a batch's passages, end to end: [positions, width]."""
        raise NotImplementedError

    def mention_states(self, inputs: Inputs) -> Tensor:
        return self.read(inputs)

    def get_mention_head(self) -> MentionHead:
        return self.mention_head

    def encode(self, inputs: Inputs) -> Encoded:
        states = inputs["states"] if "states" in inputs else self.read(inputs)
        pooled = _max_pooled(states.to(self.dtype), inputs["pooled_positions"], inputs["pooled_starts"])
        pooled = pooled.view(-1, POOLED_SPANS, states.shape[1])
        if self.entity_projection and self.standings:
            entities = _max_pooled(states.to(self.dtype), inputs["entity_positions"], inputs["entity_starts"])
            entities = self.entity_projection(entities) + self.standings(inputs["entity_standing"]).sum(1)
            mentions = pooled[:, :2] + functional.embedding(inputs["pair_entities"], entities)
            pooled = torch.cat([mentions, pooled[:, 2:]], dim=1)
        distance = self.distances(inputs["pair_distance"])
        if self.counts:
            distance = distance + self.counts(inputs["pair_counts_between"]).sum(1)
        if self.sentence_gaps:
            distance = distance + self.sentence_gaps(inputs["pair_sentences_apart"])
        parts = [
            pooled.flatten(1),
            pooled[:, 0] * pooled[:, 1],
            self.types(inputs["pair_types"]).flatten(1),
            distance,
        ]
        pairs = torch.cat(parts, dim=1)  # [pairs, size]
        if self.rivals:
            pairs = torch.cat([pairs, self.rivals(pairs, inputs["pair_rivalries"])], dim=1)
        if "asked_pairs" in inputs:
            pairs = pairs.index_select(0, inputs["asked_pairs"])
        return Encoded((pairs,), pairs)


class Rivals(nn.Module):
    """What the other pairs of a pair's two mentions say. In "Oslo, Norway and Lund, Sweden", Oslo has its country."""

    def __init__(self, pair_size: int, dropout_rate: float) -> None:
        super().__init__()
        self.dropout_rate = dropout_rate
        self.messages = Linear(pair_size, 2 * _RIVAL_SIZE)

    def forward(self, pairs: Tensor, rivalries: Tensor) -> Tensor:
        """Each pair leaves a message with each of its mentions, and reads the sum of the others there."""
        sent = self.messages(dropout(pairs, self.dropout_rate, self.training)).float().relu()
        sent, places = sent.view(-1, _RIVAL_SIZE), rivalries.flatten()  # [2 * pairs, size]
        sums = torch.zeros_like(sent).index_add(0, places, sent).index_select(0, places)
        return (sums - sent).clamp(min=0).log1p().view(-1, 2 * _RIVAL_SIZE).to(pairs.dtype)


def _max_pooled(states: Tensor, positions: Tensor, starts: Tensor) -> Tensor:
    """The maximum over each run of positions, or zero for an empty run: [runs, width]."""
    if not states.requires_grad:
        return functional.embedding_bag(positions, states, starts, mode="max")
    # The backward pass of embedding_bag's maximum loops over the width; a gather's does not.
    _, _, sizes, winners = torch.embedding_bag(states.detach(), positions, starts, False, _MAX_MODE)
    return states.gather(0, winners.clamp(min=0)) * (sizes > 0)[:, None]

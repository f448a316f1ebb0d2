"""A small encoder and a mention head, for a model whose own encoder cannot find mentions."""

import torch
from torch import nn

from hf_relx.features.family_settings import CnnSettings
from hf_relx.features.settings import ModelSettings
from hf_relx.models.convolution import ConvolutionalEncoder
from hf_relx.models.mention_head import MentionHead


class Finder(nn.Module):
    """It shares no trained weight with the rest of its model and trains after it, so it changes no pair's score."""

    def __init__(self, own: CnnSettings, settings: ModelSettings) -> None:
        super().__init__()
        assert settings.word_table_shape
        self.own = own
        self.encoder = ConvolutionalEncoder(settings.word_table_shape[1], own)
        self.mention_head = MentionHead(own.state_size, own, settings)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        group = {"params": self.parameters(), "anneal": True, "weight_decay": self.own.weight_decay}
        return [torch.optim.AdamW([group], lr=self.own.learning_rate, fused=True)]

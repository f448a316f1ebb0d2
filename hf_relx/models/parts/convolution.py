"""A small convolutional encoder over frozen word vectors."""

from torch import Tensor, nn
from torch.nn import functional

from hf_relx.features.cnn import DILATIONS
from hf_relx.features.family_settings import CnnSettings
from hf_relx.features.settings import ModelSettings
from hf_relx.features.shapes import AFFIX_BUCKETS, shape_count
from hf_relx.features.spans import GROUP_MARKS
from hf_relx.models.parts.layers import Inputs, Linear, Table, dropout, with_noise

_EMBEDDING_BOUND = 0.85


class ConvolutionalEncoder(nn.Module):
    """Residual, dilated convolutions three words wide. A batch's words lie end to end, with no padding."""

    def __init__(self, own: CnnSettings, settings: ModelSettings) -> None:
        super().__init__()
        assert settings.word_table_shape
        vector_size = settings.word_table_shape[1]
        self.own, self.scale, size = own, vector_size**0.5, own.state_size
        self.narrowing = Linear(vector_size, size)
        self.shapes = Table(shape_count(settings), size, bound=_EMBEDDING_BOUND)
        self.affixes = Table(AFFIX_BUCKETS, size, bound=0.03)
        self.marks = (
            None
            if own.finds_mentions
            else Table(2 * settings.type_count + GROUP_MARKS * own.pools_entities, size, bound=_EMBEDDING_BOUND)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(own.layers + 1))
        self.convolutions = nn.ModuleList(Linear(3 * size, size) for _ in range(own.layers))

    def forward(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        """From unit word vectors to states: [words, state_size]."""
        return self.in_context(self.narrowed(vectors), inputs)

    def narrowed(self, vectors: Tensor) -> Tensor:
        return self.narrowing(with_noise(vectors * self.scale, self.own.noise, self.training))

    def in_context(self, narrowed: Tensor, inputs: Inputs) -> Tensor:
        states = narrowed + self.shapes(inputs["word_shapes"])
        states = states + functional.embedding_bag(inputs["affixes"], self.affixes.weight, mode="sum")
        if self.marks:
            states = states.index_add(0, inputs["marked_words"], self.marks(inputs["word_marks"]))
        for layer, convolution in enumerate(self.convolutions):
            neighbours = inputs["neighbours"][layer % len(DILATIONS)]  # [words, 3]
            padded = functional.pad(self.norms[layer](states).to(narrowed.dtype), (0, 0, 0, 1))
            windows = padded.index_select(0, neighbours.flatten()).view(-1, 3 * states.shape[1])
            states = states + dropout(convolution(windows).relu(), self.own.state_dropout, self.training)
        return self.norms[-1](states)

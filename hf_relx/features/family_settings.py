"""Each family's settings. A field made with `option` is also a flag of `hf-relx train`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from hf_relx.data.options import Value, option
from hf_relx.data.schema import Schema


def adjustable(default: Value, about: str, **limits: object) -> Value:
    """An option that may change when training starts from another model."""
    return option(default, about, adjustable=True, **limits)


@dataclass(frozen=True)
class TrainingDefaults:
    """What the trainer uses unless it is told otherwise."""

    epochs: int = 20
    # A step takes this many pairs, or where mentions are learnt the passages of about this many words.
    batch_pairs: int = 32
    batch_words: int = 240
    # How many times as large a step may become beside larger corpora.
    max_batch_growth: int = 8
    # An epoch repeats a small corpus until it has this many steps.
    min_epoch_steps: int = 0
    averaging: float = 0.7
    patience: int | None = 5
    # The share of mentions that each pass swaps for others of their type.
    swap_mentions: float = 0.0
    max_gradient_norm: float | None = None
    gains_from_half_precision: bool = False


# The rate decays to zero, so the last epoch is the one to keep.
_ANNEALED = TrainingDefaults(averaging=0.0, patience=None, max_gradient_norm=1.0, gains_from_half_precision=True)
_WITH_MENTIONS = replace(_ANNEALED, batch_words=800, min_epoch_steps=16, swap_mentions=0.35)
# Without pairs to learn, the small encoder needs fewer epochs.
FINDER_DEFAULTS = replace(_WITH_MENTIONS, epochs=15)


@dataclass(kw_only=True)
class FamilySettings:
    # The name that `--model` takes.
    family: ClassVar[str]
    # Other defaults, for a model whose encoder does not also learn mentions.
    for_pairs_alone: ClassVar[Mapping[str, float]] = {}
    # Whether predicting is nearly all in the layers. If not, several cores do more than one core with a GPU.
    gains_from_a_gpu: ClassVar[bool] = False

    def training_defaults(self) -> TrainingDefaults:
        return TrainingDefaults()

    def fit_to(self, schemas: list[Schema]) -> None:
        """Settle the options whose defaults depend on the schemas."""


@dataclass(kw_only=True)
class FcmSettings(FamilySettings):
    family = "fcm"

    learning_rate: float = adjustable(0.05, "the optimiser's step size", gt=0)
    l2: float = adjustable(1e-3, "the weight of L2 regularisation", ge=0)
    templates: Literal["paper", "extended"] = option("extended", "the feature templates")
    optimizer: Literal["adagrad", "adam", "sgd"] = adjustable("adagrad", "the optimiser")
    dropout: float = adjustable(0.4, "the dropout rate", ge=0, lt=1)


@dataclass(kw_only=True)
class LrfcmSettings(FcmSettings):
    family = "lrfcm"

    rank: int = option(20, "the size of a feature's embedding", ge=1)


@dataclass(kw_only=True)
class LoglinearSettings(FamilySettings):
    family = "loglinear"

    learning_rate: float = adjustable(0.1, "the optimiser's step size", gt=0)
    dropout: float = adjustable(0.65, "the dropout rate", ge=0, lt=1)
    hash_bits: int | None = option(
        None, "the bits that features are hashed to: 20, or fewer past 32 labels", ge=4, le=26
    )

    @property
    def table_size(self) -> int:
        assert self.hash_bits, "fit_to settles it"
        return 1 << self.hash_bits

    def fit_to(self, schemas: list[Schema]) -> None:
        # Training holds five copies of the table, which this keeps to 128 MB.
        labels = sum(len(schema.labels) for schema in schemas)
        self.hash_bits = self.hash_bits or min(20, 25 - (labels - 1).bit_length())


@dataclass(kw_only=True)
class GruSettings(FamilySettings):
    family = "gru"
    gains_from_a_gpu = True

    learning_rate: float = adjustable(2e-3, "the optimiser's step size", gt=0)
    dropout: float = adjustable(0.3, "dropout on the word vectors and before the decoder", ge=0, lt=1)
    word_dropout: float = adjustable(0.15, "the share of words whose whole vector is dropped", ge=0, lt=1)
    decoder_dropout: float = adjustable(0.5, "dropout inside the decoder", ge=0, lt=1)
    word_scale: float = option(8.0, "the length of a word vector", gt=0)
    embedding_size: int = option(50, "the size of each position, type, chunk and path embedding", ge=1)
    state_size: int = option(150, "GRU units in each direction", ge=1)
    attention_size: int = option(100, "the size of the word context vector", ge=1)
    decoder_size: int = option(300, "the size of the decoder's hidden layer", ge=1)
    max_distance: int = option(30, "distances to a mention are clipped to this many words", ge=1)
    extra_features: bool = option(False, "add chunk and on-path embeddings, and give each schema its own attention")

    def training_defaults(self) -> TrainingDefaults:
        return TrainingDefaults(gains_from_half_precision=True)


@dataclass(kw_only=True)
class SpanSettings(FamilySettings):
    """For the families that encode a passage once, and read its mentions and pairs off the states."""

    learning_rate: float = adjustable(1e-3, "the optimiser's step size", gt=0)
    dropout: float = adjustable(0.1, "dropout before and inside the decoder", ge=0, lt=1)
    embedding_size: int = option(50, "the size of each type and distance embedding", ge=1)
    decoder_size: int = option(300, "the size of the decoder's hidden layer", ge=1)
    span_size: int = option(128, "the size of the mention head's hidden layer", ge=1)
    mention_weight: float = adjustable(0.3, "the weight of the mention loss beside the relation loss", gt=0)
    # Whether a pair's distance also counts the mentions between its two.
    counts_mentions: bool = True
    # Whether this encoder has a mention head. If it has none, it is shown where the mentions are.
    finds_mentions: bool = False
    # Whether a mention of a pair also draws on the other mentions of its entity.
    pools_entities: bool = False
    # Whether a pair also draws on its rivals: the other pairs of its two mentions.
    weighs_rivals: bool = False


@dataclass(kw_only=True)
class CnnSettings(SpanSettings):
    family = "cnn"
    # A few pairs a sentence teach far less than all of its spans do, so the encoder is held back more.
    for_pairs_alone: ClassVar[Mapping[str, float]] = {
        "dropout": 0.5,
        "state_dropout": 0.4,
        "noise": 1.3,
        "weight_decay": 0.3,
        "state_size": 384,
        "layers": 2,
    }

    learning_rate: float = adjustable(2e-3, "the optimiser's step size", gt=0)
    dropout: float = adjustable(0.25, "dropout before and inside the decoder", ge=0, lt=1)
    state_dropout: float = adjustable(0.1, "dropout after each convolution", ge=0, lt=1)
    noise: float = adjustable(0.8, "the spread of the noise on the word vectors, against their own", ge=0)
    mention_weight: float = adjustable(0.5, "the weight of the mention loss beside the relation loss", gt=0)
    weight_decay: float = adjustable(0.1, "AdamW's weight decay", ge=0)
    state_size: int = option(192, "the size of a word's state", ge=1)
    layers: int = option(4, "the number of convolutions", ge=1)

    def training_defaults(self) -> TrainingDefaults:
        return (
            replace(_WITH_MENTIONS, epochs=30) if self.finds_mentions else replace(_ANNEALED, epochs=25, batch_pairs=64)
        )


@dataclass(kw_only=True)
class TransformerSettings(SpanSettings):
    family = "transformer"
    gains_from_a_gpu = True

    backbone: str | None = option(None, "the Hub encoder to fine-tune (default: a MiniLM that reads the language)")
    max_pieces: int = option(512, "the most word pieces read at once, within the backbone's own limit", ge=8)
    backbone_learning_rate: float = adjustable(1e-4, "the step size for a backbone 384 wide; wider gets less", gt=0)
    # A plain dict: a nested live config loses its attention setting, and padding is then not masked.
    backbone_config: dict[str, Any] = field(default_factory=dict)
    # Whether pieces are cut from the whole passage, as the backbone's tokenizer would, or from one word at a time.
    own_pieces: bool = True

    def training_defaults(self) -> TrainingDefaults:
        if self.finds_mentions:
            # It has few epochs, so large steps would leave it too few.
            return replace(
                _WITH_MENTIONS, epochs=8, batch_words=240, max_batch_growth=2, min_epoch_steps=50, swap_mentions=0.15
            )
        if self.pools_entities:
            return replace(_ANNEALED, epochs=8)
        return TrainingDefaults(epochs=8, averaging=0.0, gains_from_half_precision=True)


FAMILY_SETTINGS: dict[str, type[FamilySettings]] = {
    settings.family: settings
    for settings in (LrfcmSettings, FcmSettings, LoglinearSettings, GruSettings, CnnSettings, TransformerSettings)
}

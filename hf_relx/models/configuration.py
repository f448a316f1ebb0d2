"""One config for each family. A field made with `option` is also a flag of `hf-relx train`."""

from dataclasses import field, fields
from typing import Any, ClassVar

from transformers import PreTrainedConfig

from hf_relx.data.errors import InputError

from .schema import Schema

FORMAT_VERSION = 1
TASK = "relation-extraction"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_INSTALLED = __name__.startswith("hf_relx.")


def option(default: Any, about: str, **limits: Any) -> Any:
    """`limits` are `choices`, or the bounds `ge`, `gt`, `le` and `lt`."""
    return field(default=default, metadata={"help": about, **limits})


def adjustable(default: Any, about: str, **limits: Any) -> Any:
    """An option that may change when training starts from another model."""
    return option(default, about, adjustable=True, **limits)


class RelxConfig(PreTrainedConfig):
    """What all families share."""

    format_version: int = FORMAT_VERSION
    # A list, because saving sorts the keys of a dict and heads go by position.
    schemas: list[dict[str, Any]] = field(default_factory=list)
    entity_types: list[str] = field(default_factory=list)
    word_table_shape: list[int] | None = None
    tagger: str | None = None
    entity_type_map: dict[str, str] | None = None

    word_vectors: str = option(SMALL_ENCODER, "a Hub encoder, a word2vec or GloVe file, or a spaCy pipeline")
    max_vectors: int = option(200_000, "how many of a vector file's or spaCy pipeline's first words to keep", ge=1)
    spacy_pipeline: str = adjustable("en_core_web_sm", "the installed spaCy pipeline that parses")
    entity_tags: str = option(
        "gold",
        "where mention types come from; all but gold withhold them",
        choices=("gold", "wordnet", "spacy", "none"),
    )
    adversary_weight: float = adjustable(0.0, "beta: the weight of the schema discriminator's loss; 0 omits it", ge=0)

    # What the trainer uses unless told otherwise.
    epochs: ClassVar[int] = 20
    batch_size: ClassVar[int] = 32
    averaging: ClassVar[float] = 0.7
    gains_from_half_precision: ClassVar[bool] = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"the model has format version {self.format_version} and this hf_relx reads up to {FORMAT_VERSION}; "
                "upgrade hf_relx"
            )
        if _INSTALLED:
            # With this entry, pipeline() would ask to trust the folder's code although the package is here.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    def to_diff_dict(self) -> dict[str, Any]:
        """What config.json holds: also the entries that load the processor and the pipeline without hf_relx."""
        saved = super().to_diff_dict()
        saved["auto_map"] = {**saved.get("auto_map", {}), "AutoProcessor": "processing.RelxProcessor"}
        saved["custom_pipelines"] = {TASK: {"impl": "pipeline.RelationExtractionPipeline", "pt": ["AutoModel"]}}
        return saved

    @property
    def family(self) -> str:
        """The name that `--model` takes."""
        return self.model_type.removeprefix("relx-")

    @property
    def protocol(self) -> list[str]:
        """What a score of this model must say about it."""
        tags = {"wordnet": "WordNet classes in their place", "spacy": "spaCy's tags in their place", "none": "no tags"}
        return [] if self.entity_tags == "gold" else [f"gold entity types withheld, {tags[self.entity_tags]}"]

    def fit_to_schemas(self) -> None:
        """Settle the options whose defaults depend on the schemas."""

    def member_configs(self) -> list["RelxConfig"]:
        return [self]

    def schema_list(self) -> list[Schema]:
        return [Schema(**schema) for schema in self.schemas]

    def schema_index(self, name: str | None = None) -> int:
        names = [schema["name"] for schema in self.schemas]
        if name is None and len(names) == 1:
            return 0
        if name not in names:
            problem = "has several schemas" if name is None else f"has no schema {name!r}"
            raise InputError(f"the model {problem}; name one with --schema (schema= in Python): {', '.join(names)}")
        return names.index(name)

    @property
    def type_count(self) -> int:
        """Untyped is a type of its own, with id 0."""
        return len(self.entity_types) + 1


class FcmConfig(RelxConfig):
    model_type = "relx-fcm"

    learning_rate: float = adjustable(0.05, "the optimiser's step size", gt=0)
    l2: float = adjustable(1e-3, "the weight of L2 regularisation", ge=0)
    templates: str = option("extended", "the feature templates", choices=("paper", "extended"))
    optimizer: str = adjustable("adagrad", "the optimiser", choices=("adagrad", "adam", "sgd"))
    dropout: float = adjustable(0.4, "the dropout rate", ge=0, lt=1)


class LrfcmConfig(FcmConfig):
    model_type = "relx-lrfcm"

    rank: int = option(20, "the size of a feature's embedding", ge=1)


class LoglinearConfig(RelxConfig):
    model_type = "relx-loglinear"

    learning_rate: float = adjustable(0.1, "the optimiser's step size", gt=0)
    dropout: float = adjustable(0.65, "the dropout rate", ge=0, lt=1)
    hash_bits: int | None = option(
        None, "the bits that features are hashed to: 20, or fewer past 32 labels", ge=4, le=26
    )

    def fit_to_schemas(self) -> None:
        # Training holds five copies of the table, which this keeps to 128 MB.
        labels = sum(len(schema.labels) for schema in self.schema_list())
        self.hash_bits = self.hash_bits or min(20, 25 - (labels - 1).bit_length())


class GruConfig(RelxConfig):
    model_type = "relx-gru"
    gains_from_half_precision = True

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


class TransformerConfig(RelxConfig):
    model_type = "relx-transformer"
    epochs = 8
    averaging = 0.0
    gains_from_half_precision = True

    # A plain dict: a nested live config loses its attention setting, and padding is then not masked.
    backbone_config: dict[str, Any] = field(default_factory=dict)

    backbone: str = option(SMALL_ENCODER, "the Hub encoder to fine-tune")
    max_pieces: int = option(512, "the most word pieces read at once, within the backbone's own limit", ge=8)
    learning_rate: float = adjustable(1e-3, "the optimiser's step size", gt=0)
    backbone_learning_rate: float = adjustable(1e-4, "the step size for a backbone 384 wide; wider gets less", gt=0)
    dropout: float = adjustable(0.1, "dropout before and inside the decoder", ge=0, lt=1)
    embedding_size: int = option(50, "the size of each type and distance embedding", ge=1)
    decoder_size: int = option(300, "the size of the decoder's hidden layer", ge=1)


FAMILY_CONFIGS: dict[str, type[RelxConfig]] = {
    "lrfcm": LrfcmConfig,
    "fcm": FcmConfig,
    "loglinear": LoglinearConfig,
    "gru": GruConfig,
    "transformer": TransformerConfig,
}


class SumConfig(RelxConfig):
    model_type = "relx-sum"

    # Each member's own fields, and its "family".
    members: list[dict[str, Any]] = field(default_factory=list)

    @property
    def family(self) -> str:
        return "+".join(member["family"] for member in self.members)

    def member_configs(self) -> list[RelxConfig]:
        shared = {name: getattr(self, name) for name in own_fields(RelxConfig, PreTrainedConfig)}
        return [
            FAMILY_CONFIGS[member["family"]](**shared, **{name: member[name] for name in member.keys() - {"family"}})
            for member in self.members
        ]


def own_fields(config_class: type, base: type = RelxConfig) -> list[str]:
    inherited = {inherited.name for inherited in fields(base)}
    return [own.name for own in fields(config_class) if own.name not in inherited]


def combine(members: list[RelxConfig]) -> RelxConfig:
    """The config of one family, or of the sum of several that agree on the shared fields."""
    if len(members) == 1:
        return members[0]
    return SumConfig(
        **{name: getattr(members[0], name) for name in own_fields(RelxConfig, PreTrainedConfig)},
        members=[{"family": m.family, **{name: getattr(m, name) for name in own_fields(type(m))}} for m in members],
    )

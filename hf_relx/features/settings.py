"""A model's settings as plain data: what config.json holds, for any back end."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

from hf_relx.data.errors import InputError
from hf_relx.data.options import option
from hf_relx.data.schema import HeadSettings
from hf_relx.features.family_settings import FAMILY_SETTINGS, CnnSettings, FamilySettings, SpanSettings, adjustable
from hf_relx.features.migration import FORMAT_VERSION, migrated

Member = TypeVar("Member", bound=FamilySettings)

# What a model names as its tagger when the tagger's files are inside the model's folder.
BUNDLED_TAGGER = "tagger"
_WITHHELD_TYPES = {
    "wordnet": "WordNet classes in their place",
    "spacy": "spaCy's tags in their place",
    "none": "no tags",
}


@dataclass(kw_only=True)
class ModelSettings:
    # One family, or the several that a sum adds up.
    members: list[FamilySettings]
    # A list, because saving sorts the keys of a dict and heads go by position.
    heads: list[HeadSettings] = field(default_factory=list)
    entity_types: list[str] = field(default_factory=list)
    # Each entity type's position, or that of another schema's type whose weights it shares.
    type_positions: list[int] = field(default_factory=list)
    # The types that were respelled since a model that this one started from, each as it was first spelt.
    first_spellings: dict[str, str] = field(default_factory=dict)
    # What relation types and entity types mean, for a model that starts from this one.
    label_descriptions: dict[str, str] = field(default_factory=dict)
    # The small encoder that finds mentions for a model whose own encoder cannot.
    finder: CnnSettings | None = None
    words: Literal["plain", "spacy"] = "plain"
    # Whether it learnt from text without letter case too, and so reads a sentence in capitals as lower case.
    reads_any_case: bool = False
    word_table_shape: list[int] | None = None
    tagger: str | None = None
    entity_type_map: dict[str, str] | None = None
    # The precision of a model that was exported for ONNX Runtime.
    exported_as: Literal["fp32", "int8"] | None = None
    # An export's 8-bit weights can overflow without VNNI in format 1, and cannot in format 2.
    export_format: int = 1

    language: str = option("en", "the text's language, as a code such as de or zh", min_length=2)
    word_vectors: str | None = option(
        None, "a Hub encoder, a word2vec or GloVe file, or a spaCy pipeline (default: a MiniLM that reads the language)"
    )
    max_vectors: int = option(200_000, "how many of a vector file's or spaCy pipeline's first words to keep", ge=1)
    spacy_pipeline: str | None = adjustable(
        None, "the installed spaCy pipeline that parses (default: the language's small one)"
    )
    entity_tags: Literal["gold", "wordnet", "spacy", "none"] = option(
        "gold", "where mention types come from; all but gold withhold them"
    )
    adversary_weight: float = adjustable(0.0, "beta: the weight of the schema discriminator's loss; 0 omits it", ge=0)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "ModelSettings":
        """Read the content of a config.json of any format version."""
        try:
            saved = migrated(saved)
            own = {declared.name: saved[declared.name] for declared in fields(cls) if declared.name in saved}
            own["members"] = [_family_settings(**member) for member in own["members"]]
            own["heads"] = [HeadSettings.from_dict(head) for head in own["heads"]]
            own["finder"] = own["finder"] and CnnSettings(**own["finder"])
        except (KeyError, TypeError) as error:
            raise InputError(f"the model's config.json is damaged: {error!r}") from None
        return cls(**own)

    def to_dict(self) -> dict[str, Any]:
        members = [{"family": member.family, **asdict(member)} for member in self.members]
        return {"format_version": FORMAT_VERSION, **asdict(self), "members": members}

    @property
    def family(self) -> str:
        """The name that `--model` takes."""
        return "+".join(member.family for member in self.members)

    @property
    def finds_mentions(self) -> bool:
        return any(head.schema.mentions for head in self.heads)

    @property
    def span_encoder(self) -> SpanSettings | None:
        """The model's one family, if that reads a passage once for all of its pairs. Only such a model is exported."""
        return self.members[0] if len(self.members) == 1 and isinstance(self.members[0], SpanSettings) else None

    @property
    def joint_encoder(self) -> SpanSettings | None:
        """The same, if it also finds the mentions, which otherwise takes a `finder`."""
        return self.span_encoder if self.span_encoder and self.span_encoder.finds_mentions else None

    @property
    def weighs_rivals(self) -> bool:
        return bool(self.span_encoder and self.span_encoder.weighs_rivals)

    @property
    def language_code(self) -> str:
        """Without any region: pt for pt-BR."""
        return self.language.replace("_", "-").partition("-")[0].lower()

    @property
    def parser(self) -> str:
        """The spaCy pipeline to use where one is needed."""
        genre = "web" if self.language_code in ("en", "zh") else "news"
        return self.spacy_pipeline or f"{self.language_code}_core_{genre}_sm"

    @property
    def type_count(self) -> int:
        """Untyped is a type of its own, with id 0."""
        return len(self.entity_types) + 1

    @property
    def protocol(self) -> list[str]:
        """What a score of this model must say about it."""
        phrases = ["8-bit weights"] if self.exported_as == "int8" else []
        if self.entity_tags != "gold":
            phrases.append(f"gold entity types withheld, {_WITHHELD_TYPES[self.entity_tags]}")
        return phrases

    @property
    def encoders(self) -> list[FamilySettings]:
        """The members, and the finder if there is one."""
        return [*self.members, self.finder] if self.finder else self.members

    def type_rows(self) -> list[int]:
        """Each entity type's row in the tables of types, whose first row is for no type."""
        return [1 + position for position in self.type_positions or range(len(self.entity_types))]

    def entity_types_of(self, *heads: HeadSettings) -> list[str]:
        """The entity types that some of these heads were trained on."""
        seen = [head.provenance.entity_types for head in heads]
        if self.entity_tags != "gold":
            return self.entity_types
        return [name for name in self.entity_types if any(own is None or name in own for own in seen)]

    def mention_types_of(self, head: HeadSettings) -> list[str]:
        """The entity types that this head's predictions can have."""
        types = head.schema.mentions.types if head.schema.mentions else self.entity_types_of(head)
        return [name for name in types if name]

    def member(self, kind: type[Member]) -> Member:
        """The settings of a model that has one family."""
        (member,) = self.members
        assert isinstance(member, kind)
        return member

    def of_member(self, member: FamilySettings) -> "ModelSettings":
        """The settings of one member of a sum, as a model of its own that only scores pairs."""
        return replace(self, members=[member], finder=None)

    def head_index(self, schema: str | None = None) -> int:
        names = [head.schema.name for head in self.heads]
        if schema is None and len(names) == 1:
            return 0
        if schema is None or schema not in names:
            problem = "has several schemas" if schema is None else f"has no schema {schema!r}"
            raise InputError(f"the model {problem}; name one with --schema (schema= in Python): {', '.join(names)}")
        return names.index(schema)


def _family_settings(family: str, **settings: Any) -> FamilySettings:
    return FAMILY_SETTINGS[family](**settings)

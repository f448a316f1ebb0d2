"""The requests and responses, as OpenAPI describes them."""

from typing import Annotated, cast

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from hf_relx.extractor import ExtractionOptions

_Probability = Annotated[float, Field(ge=0, le=1, strict=True)]


class EntityMessage(BaseModel, extra="allow"):
    """Offsets count code points, and the end is exclusive. A mention that the model found has `text` and `score`."""

    start: int
    end: int
    type: str | None = None
    text: str | None = None
    score: float | None = None
    entity: str | int | None = Field(default=None, description="Equal for the mentions of one entity in a record.")


class RelationMessage(BaseModel):
    """`head` and `tail` index the record's entities."""

    head: int
    tail: int
    type: str
    score: float
    symmetric: bool = False


class FactMessage(BaseModel):
    """`head` and `tail` are `entity` values. The score is the best of the relations that state it."""

    head: str | int
    tail: str | int
    type: str
    score: float
    symmetric: bool = False


class InputRecord(BaseModel, extra="allow"):
    """A record without `entities` gets them from the model. Other fields come back as they were sent."""

    text: str
    id: str | int | None = None
    entities: list[EntityMessage] | None = None
    pairs: list[tuple[int, int]] | None = Field(default=None, description="Judge only these pairs of entities.")


class Prediction(BaseModel, extra="allow"):
    id: str | int
    text: str
    sentences: list[tuple[int, int]]
    entities: list[EntityMessage]
    relations: list[RelationMessage]
    facts: list[FactMessage]
    model_labelled: bool
    unread_sentences: list[int] = Field(default=[], description="Indexes of the sentences that a screen skipped.")


class ExtractRequest(BaseModel):
    # Nothing else is accepted: a tagger or a model would be a name for the server to load.
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"inputs": "Ida Voss founded Pike & Reed."}]}
    )

    # Records are checked by `normalize_records`, as everywhere else.
    inputs: SkipValidation[str | InputRecord | list[str | InputRecord]]
    threshold: _Probability | None = Field(default=None, description="Keep relations that score at least this.")
    min_precision: _Probability | None = Field(
        default=None, description="Use the lowest threshold that was this precise on validation data."
    )
    schema_name: str | None = Field(default=None, alias="schema", description="The head, if the model has several.")

    def options(self) -> ExtractionOptions:
        """Those that were set, so that the server's own hold for the rest."""
        return cast(ExtractionOptions, self.model_dump(by_alias=True, exclude={"inputs"}, exclude_none=True))


class SchemaDescription(BaseModel):
    name: str
    relation_types: list[str]
    symmetric: list[str]
    entity_types: list[str]
    reads_raw_text: bool = Field(description="If false, each input must be a record with `entities`.")
    needs_pairs: bool = Field(description="If true, each record must also list the `pairs` to judge.")


class ModelDescription(BaseModel):
    default: str | None = Field(description="The schema of a request that names none. If null, each must name one.")
    schemas: list[SchemaDescription]


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")

"""The record that every reader, command and model exchanges.

    {"id": "d1", "text": "Ida Voss runs Pike & Reed.",
     "entities": [{"start": 0, "end": 8, "type": "PER"}, {"start": 14, "end": 25, "type": "ORG"}],
     "relations": [{"head": 0, "tail": 1, "type": "leads"}]}

Offsets count code points, and an end is exclusive. Fields that are not declared here pass through.
"""

from collections.abc import Collection, Iterable
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

MAX_CHARACTERS = 2_000_000
MAX_MENTIONS = 100_000
MAX_PAIRS = 100_000

Span = tuple[int, int]


class Entity(TypedDict):
    """One mention. A mention that a model found has `text` and `score`."""

    start: int
    end: int
    type: NotRequired[str]
    text: NotRequired[str]
    score: NotRequired[float]
    head_span: NotRequired[list[int]]
    level: NotRequired[str]
    # Equal for the mentions of one entity within a record.
    entity: NotRequired[str | int]


class Relation(TypedDict):
    """`head` and `tail` index the record's entities. A prediction has a `score`."""

    head: int
    tail: int
    type: str
    symmetric: NotRequired[bool]
    score: NotRequired[float]


class Fact(TypedDict):
    """`head` and `tail` are `entity` values. A prediction has a `score`."""

    head: str | int
    tail: str | int
    type: str
    symmetric: NotRequired[bool]
    score: NotRequired[float]


Link = TypeVar("Link", Relation, Fact)
FACT_FIELDS: tuple[Literal["facts", "unmentioned_facts"], ...] = ("facts", "unmentioned_facts")


class Record(TypedDict):
    """`entities` is absent only from a record whose mentions a model is still to find."""

    id: str | int
    text: str
    entities: NotRequired[list[Entity]]
    relations: list[Relation]
    facts: NotRequired[list[Fact]]
    # Gold facts of an entity that has no mention. Nothing learns from them, and they count as misses.
    unmentioned_facts: NotRequired[list[Fact]]
    # The pairs that were judged. Without it, every mention and every relation of the text is marked.
    pairs: NotRequired[list[list[int]]]
    sentences: NotRequired[list[list[int]]]
    # Indexes of the sentences that a screen kept a model from reading. Nothing is known of their labels.
    unread_sentences: NotRequired[list[int]]
    tokens: NotRequired[list[list[int]]]
    document: NotRequired[str | int]
    # [offset, page] wherever the text turns to another page. Empty for a document without pages among ones with them.
    page_starts: NotRequired[list[list[int]]]
    # Whether its labels are a model's, which no person has reviewed.
    model_labelled: NotRequired[bool]


def span_of(entity: Entity) -> Span:
    return entity["start"], entity["end"]


def document_of(record: Record) -> str:
    """The unit that splitting and resampling keep whole."""
    return str(record.get("document", record["id"]))


def all_facts(record: Record) -> list[Fact]:
    return [fact for name in FACT_FIELDS for fact in record.get(name, ())]


def links_of(record: Record) -> list[Relation | Fact]:
    """Everything in a record that has a relation type."""
    return [*record["relations"], *all_facts(record)]


def without_mentions(record: Record) -> Record:
    """A copy with no entities, and so with none of the relations, facts and pairs that point at them."""
    bare = record.copy()
    bare["relations"] = []
    bare.pop("entities", None)
    bare.pop("pairs", None)
    bare.pop("unread_sentences", None)
    for name in FACT_FIELDS:
        bare.pop(name, None)
    return bare


def relation_key(relation: Relation | Fact, symmetric: Collection[str] = ()) -> tuple[str, Any, Any]:
    """Equal for two relations or facts of a record that say the same, as a symmetric one does in either order."""
    head, tail = relation["head"], relation["tail"]
    if relation.get("symmetric") or relation["type"] in symmetric:
        head, tail = sorted((head, tail), key=lambda end: (isinstance(end, str), end))
    return relation["type"], head, tail


def distinct_relations(relations: Iterable[Link], symmetric: Collection[str] = ()) -> list[Link]:
    """The relations or facts without repeats. Of equal ones, the first with the highest score is kept."""
    kept: dict[object, Link] = {}
    for relation in relations:
        key = relation_key(relation, symmetric)
        if key not in kept or relation.get("score", 0) > kept[key].get("score", 0):
            kept[key] = relation
    return list(kept.values())


def has_scored_facts(record: Record) -> bool:
    return any("score" in fact for fact in record.get("facts", ()))

"""Line predictions up with gold: records by id, mentions by span."""

import reprlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_relx.data.errors import InputError
from hf_relx.data.labels import means_no_relation
from hf_relx.data.record import Record

Span = tuple[int, int]
Relation = dict[str, Any]


class Claim(NamedTuple):
    """What a relation asserts, in a form that is equal wherever two files agree."""

    head: Span
    tail: Span
    type: str
    entity_types: tuple[str, str]  # blank unless the protocol is strict

    @property
    def pair(self) -> tuple[Span, Span]:
        return _unordered(self.head, self.tail)


@dataclass
class AlignedRecord:
    """A gold record and its prediction, each with the relations that count."""

    gold: Record
    predicted: Record | None
    gold_claims: dict[Claim, Relation]
    predicted_claims: dict[Claim, Relation]
    unjudged_predictions: int


def flagged_symmetric(records: Iterable[Record]) -> set[str]:
    return {relation["type"] for record in records for relation in record["relations"] if relation.get("symmetric")}


def join(gold: Iterable[Record], predicted: Iterable[Record]) -> list[tuple[Record, Record | None]]:
    """Give each gold record its prediction, refusing predictions that were made for other records."""
    gold_by_id, predicted_by_id = _by_id(gold, "gold"), _by_id(predicted, "predicted")
    for name, record in predicted_by_id.items():
        if name not in gold_by_id:
            raise InputError(
                f"predicted record {name!r} is not in the gold data, whose ids are {reprlib.repr(list(gold_by_id))}"
            )
        ours, theirs = gold_by_id[name]["text"], record["text"]
        if ours != theirs:
            differences = (index for index, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
            at = next(differences, min(len(ours), len(theirs)))
            raise InputError(
                f"record {name!r}: the texts differ from character {at}, where gold has {ours[at : at + 30]!r} "
                f"and the prediction has {theirs[at : at + 30]!r}"
            )
    return [(record, predicted_by_id.get(name)) for name, record in gold_by_id.items()]


def align(gold: Record, predicted: Record | None, *, symmetric: Collection[str], strict: bool) -> AlignedRecord:
    # A gold mention without a type has none to get wrong.
    untyped = {span_of(entity) for entity in gold["entities"] if not entity.get("type")} if strict else None
    gold_claims = _claims(gold, symmetric, untyped)
    made = _claims(predicted, symmetric, untyped) if predicted else {}
    counted = made
    if made and "pairs" in gold:
        spans = [span_of(entity) for entity in gold["entities"]]
        labelled = [(relation["head"], relation["tail"]) for relation in gold["relations"]]
        judged = {_unordered(spans[first], spans[second]) for first, second in [*gold["pairs"], *labelled]}
        meant = _gold_spans_meant(spans)
        counted = {
            claim: relation
            for claim, relation in made.items()
            if any(_unordered(head, tail) in judged for head in meant(claim.head) for tail in meant(claim.tail))
        }
    return AlignedRecord(gold, predicted, gold_claims, counted, len(made) - len(counted))


def _gold_spans_meant(gold_spans: list[Span]) -> Callable[[Span], list[Span]]:
    """A predicted span stands for itself if gold has it, or else for those it overlaps: a near miss is wrong."""
    exact = set(gold_spans)
    ordered, longest = sorted(exact), max((end - start for start, end in exact), default=0)

    def meant(span: Span) -> list[Span]:
        if span in exact:
            return [span]
        near = ordered[bisect_left(ordered, (span[0] - longest, 0)) : bisect_left(ordered, (span[1], 0))]
        return [other for other in near if other[1] > span[0]]

    return meant


def span_of(entity: dict[str, Any]) -> Span:
    return entity["start"], entity["end"]


def _unordered(first: Span, second: Span) -> tuple[Span, Span]:
    return (first, second) if first <= second else (second, first)


def _by_id(records: Iterable[Record], side: str) -> dict[str, Record]:
    by_id: dict[str, Record] = {}
    for record in records:
        if (name := str(record["id"])) in by_id:
            raise InputError(f"two {side} records have the id {name!r}; scoring joins records by id")
        by_id[name] = record
    return by_id


def _claims(record: Record, symmetric: Collection[str], untyped: set[Span] | None) -> dict[Claim, Relation]:
    """A record's distinct relations; of repeats, the one with the highest score. No `untyped` means ignore types."""

    def mention(index: int) -> tuple[Span, str]:
        entity = record["entities"][index]
        span = span_of(entity)
        return span, "" if untyped is None or span in untyped else entity.get("type", "")

    claims: dict[Claim, Relation] = {}
    for relation in record["relations"]:
        if means_no_relation(relation["type"]):
            continue
        head, tail = mention(relation["head"]), mention(relation["tail"])
        if relation["type"] in symmetric and tail < head:
            head, tail = tail, head
        claim = Claim(head[0], tail[0], relation["type"], (head[1], tail[1]))
        if claim not in claims or relation.get("score", 0) > claims[claim].get("score", 0):
            claims[claim] = relation
    return claims

"""What gold and a prediction each claim, lined up: records by their ids, and mentions and relations by their spans."""

import reprlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import product, takewhile
from typing import Any, NamedTuple

from hf_relx.data.errors import InputError
from hf_relx.data.record import Entity, Fact, Record, Relation, Span, links_of, span_of
from hf_relx.data.scores import Cause
from hf_relx.text.sentences import is_abbreviated

NO_PREDICTION: Record = {"id": "", "text": "", "entities": [], "relations": [], "facts": []}
_QUOTED_CHARACTERS = 30


class TypedSpan(NamedTuple):
    """A mention, in a form that is equal wherever two files agree."""

    span: Span
    type: str  # blank where the protocol ignores it


class Claim(NamedTuple):
    """What a relation asserts of two `TypedSpan`s, or a fact of two entities."""

    head: Any
    tail: Any
    type: str

    @property
    def pair(self) -> frozenset[Span]:
        return frozenset((self.head.span, self.tail.span))


# Each distinct claim, with its score if it has one.
Claims = dict[Claim, float | None]


class AlignedRecord:
    """A gold record and its prediction, each with the mentions and relations that count."""

    def __init__(self, gold: Record, predicted: Record, *, symmetric: Collection[str], strict: bool) -> None:
        """`strict` makes entity types part of every mention and claim."""
        self.gold, self.predicted, self.strict = gold, predicted, strict
        mention_of = mention_reader(gold, strict=strict)
        wanted, found = (list(map(mention_of, record.get("entities", ()))) for record in (gold, predicted))
        self.gold_mentions, self.predicted_mentions = set(wanted), set(found)
        self.gold_claims = claims_of(gold["relations"], wanted.__getitem__, symmetric)
        self.predicted_claims = claims_of(predicted["relations"], found.__getitem__, symmetric)
        self.unjudged_predictions = 0
        if "pairs" in gold:
            self._drop_unjudged([mention.span for mention in wanted])

    def causes_of_misses(self, max_sentence_gap: int) -> dict[Claim, Cause]:
        """For each missed relation, the first step of extraction that lost it."""
        breaks = [start for start, _ in self.predicted.get("sentences", [])[1:]]
        found = {mention.span for mention in self.predicted_mentions}

        def cause(mentions: Sequence[TypedSpan]) -> Cause:
            unfound = [mention.span for mention in mentions if mention.span not in found]
            if any(bisect_right(breaks, start) != bisect_right(breaks, end - 1) for start, end in unfound):
                return "sentence_break"
            if unfound:
                return "missed_mention"
            if not self.predicted_mentions.issuperset(mentions):
                return "wrong_entity_type"
            first, second = (bisect_right(breaks, mention.span[0]) for mention in mentions)
            return "sentence_break" if abs(first - second) > max_sentence_gap else "pair_classifier"

        missed = (claim for claim in self.gold_claims if claim not in self.predicted_claims)
        return {claim: cause([claim.head, claim.tail]) for claim in missed}

    def _drop_unjudged(self, spans: Sequence[Span]) -> None:
        """Gold with `pairs` says nothing of other pairs or of unmarked mentions. A near miss still counts, as wrong."""
        judged = {frozenset((spans[first], spans[second])) for first, second in self.gold["pairs"]}
        judged.update(claim.pair for claim in self.gold_claims)
        closest = _closest_spans({mention.span for mention in self.predicted_mentions}, set(spans))
        counted = {
            claim: score
            for claim, score in self.predicted_claims.items()
            if not judged.isdisjoint(map(frozenset, product(closest[claim.head.span], closest[claim.tail.span])))
        }
        self.unjudged_predictions, self.predicted_claims = len(self.predicted_claims) - len(counted), counted
        self.predicted_mentions = {mention for mention in self.predicted_mentions if closest[mention.span]}


def claims_of(links: Iterable[Relation | Fact], meaning: Callable[[Any], Any], symmetric: Collection[str]) -> Claims:
    """`meaning` says what a head or a tail stands for. Of links that come to say the same, the best score is kept."""
    claims: Claims = {}
    for link in links:
        head, tail = meaning(link["head"]), meaning(link["tail"])
        if link["type"] in symmetric and tail < head:
            head, tail = tail, head
        claim = Claim(head, tail, link["type"])
        if claim not in claims or link.get("score", 0) > (claims[claim] or 0):
            claims[claim] = link.get("score")
    return claims


def join(gold: Iterable[Record], predicted: Iterable[Record]) -> list[tuple[Record, Record]]:
    """Join by id, in gold's order. A prediction for another record or another text is refused."""
    gold_by_id, predicted_by_id = _by_id(gold, "gold"), _by_id(predicted, "predicted")
    for name, record in predicted_by_id.items():
        if name not in gold_by_id:
            raise InputError(
                f"predicted record {name!r} is not in the gold data, whose ids are {reprlib.repr(list(gold_by_id))}"
            )
        if (wanted := gold_by_id[name]["text"]) != record["text"]:
            start = sum(takewhile(bool, map(str.__eq__, wanted, record["text"])))
            quoted = slice(start, start + _QUOTED_CHARACTERS)
            raise InputError(
                f"record {name!r}: the texts differ from character {start}, where gold has {wanted[quoted]!r} "
                f"and the prediction has {record['text'][quoted]!r}"
            )
    return [(record, predicted_by_id.get(name, NO_PREDICTION)) for name, record in gold_by_id.items()]


def _by_id(records: Iterable[Record], side: str) -> dict[str, Record]:
    by_id: dict[str, Record] = {}
    for record in records:
        name = str(record["id"])
        if name in by_id:
            raise InputError(f"two {side} records have the id {name!r}; scoring joins records by id")
        by_id[name] = record
    return by_id


def flagged_symmetric(records: Iterable[Record]) -> set[str]:
    return {link["type"] for record in records for link in links_of(record) if link.get("symmetric")}


def mention_reader(gold: Record, *, strict: bool) -> Callable[[Entity], TypedSpan]:
    """How the mentions of this record, and of a prediction for it, are compared."""
    gold_entities = gold.get("entities", [])
    # A gold mention without a type has none to get wrong.
    untyped = {span_of(entity) for entity in gold_entities if not entity.get("type")}
    # No model puts a sentence's full stop in a name unless a token holds it, so only then can gold ask for one.
    with_stop = {} if "tokens" in gold else _by_span_without_stop(gold["text"], set(map(span_of, gold_entities)))

    def mention_of(entity: Entity) -> TypedSpan:
        span = with_stop.get(span_of(entity), span_of(entity))
        return TypedSpan(span, entity.get("type", "") if strict and span not in untyped else "")

    return mention_of


def _by_span_without_stop(text: str, spans: set[Span]) -> dict[Span, Span]:
    shortened = {}
    for start, end in spans:
        if text[end - 1] == "." and (name := text[start : end - 1].rstrip()) and not is_abbreviated(name):
            shortened[start, start + len(name)] = start, end
    return {short: span for short, span in shortened.items() if short not in spans}


def _closest_spans(spans: set[Span], marked: set[Span]) -> dict[Span, list[Span]]:
    """For each span: itself if it is marked, or else the marked ones that overlap it."""
    ordered, longest = sorted(marked), max((end - start for start, end in marked), default=0)
    closest = {span: [span] for span in marked}
    for start, end in spans - marked:
        near = ordered[bisect_left(ordered, (start - longest, 0)) : bisect_left(ordered, (end, 0))]
        closest[start, end] = [other for other in near if other[1] > start]
    return closest

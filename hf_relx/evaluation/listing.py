"""One mistake as the report lists it: its sentence, its claims, and what was wrong with its mentions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hf_relx.data.record import Record, Span, span_of
from hf_relx.evaluation.alignment import Mention, SpanIndex
from hf_relx.evaluation.excerpts import Piece, WordWeight, excerpt
from hf_relx.evaluation.mistakes import Kind, Mistake

# Given a predicted record and two of its entities' indexes, how hard each word pushed toward the model's decision.
Explain = Callable[[Record, int, int], list[WordWeight]]

MAX_QUOTED_CHARACTERS = 80
MAX_QUOTED_OVERLAPS = 3


class QuotedClaim(NamedTuple):
    side: str  # "model" or "gold"
    type: str
    head: str
    tail: str


class MentionError(NamedTuple):
    """A mention that one side has, and what the other side has in its place."""

    side: str
    mention: str
    other_side: str
    instead: list[str]


@dataclass
class ListedError:
    id: str
    kind: Kind
    score: float | None
    claims: list[QuotedClaim]
    mention_errors: list[MentionError]
    pieces: list[Piece]

    @property
    def types(self) -> list[str]:
        return sorted({claim.type for claim in self.claims})

    @property
    def heaviest(self) -> float:
        return max(abs(piece.weight) for piece in self.pieces)


def listed_error(mistake: Mistake, explain: Explain | None) -> ListedError:
    record, marked = mistake.record, mistake.claims[0]
    text = record.gold["text"]
    weights = []
    if explain and record.predicted and (pair := _scored_pair(mistake, record.predicted)):
        weights = explain(record.predicted, *pair)
    claims = [
        QuotedClaim(side, claim.type, _quoted(claim.head, text), _quoted(claim.tail, text))
        for side, claim in [("model", mistake.predicted), ("gold", mistake.gold)]
        if claim
    ]
    return ListedError(
        id=str(record.gold["id"]),
        kind=mistake.kind,
        score=mistake.score,
        claims=claims,
        mention_errors=list(_mention_errors(mistake)) if record.strict else [],
        pieces=excerpt(record.gold, marked.head.span, marked.tail.span, weights),
    )


def _scored_pair(mistake: Mistake, predicted: Record) -> tuple[int, int] | None:
    """The pair's indexes in the prediction, unless the model never scored it."""
    claim = mistake.claims[0]
    indexes: dict[Span, int] = {span_of(entity): index for index, entity in enumerate(predicted.get("entities", []))}
    head, tail = indexes.get(claim.head.span), indexes.get(claim.tail.span)
    if head is None or tail is None or head == tail or mistake.kind == Kind.SENTENCE_BREAK:
        return None
    return head, tail


def _mention_errors(mistake: Mistake) -> Iterator[MentionError]:
    record, text = mistake.record, mistake.record.gold["text"]
    if mistake.gold and mistake.predicted:
        return  # the two claims stand side by side, with their entity types
    claim = mistake.claims[0]
    if mistake.gold:
        side, other_side, others, spans = "gold", "the model", record.predicted_mentions, record.predicted_spans
    else:
        side, other_side, others, spans = "the model", "gold", record.gold_mentions, record.gold_spans
    for mention in sorted({claim.head, claim.tail} - others):
        instead = [_quoted(other, text) for other in _in_place_of(mention, others, spans)]
        yield MentionError(side, _quoted(mention, text), other_side, instead)


def _in_place_of(mention: Mention, others: set[Mention], spans: SpanIndex) -> list[Mention]:
    closest = set(spans.closest(mention.span))
    return sorted(other for other in others if other.span in closest)[:MAX_QUOTED_OVERLAPS]


def _quoted(mention: Mention, text: str) -> str:
    start, end = mention.span
    words = text[start:end]
    if len(words) > MAX_QUOTED_CHARACTERS:
        words = words[:MAX_QUOTED_CHARACTERS] + "…"
    return f"{words} ({mention.type})" if mention.type else words

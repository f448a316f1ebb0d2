"""The text round a pair of mentions, cut wherever its marking changes so that marks may nest and overlap."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hf_relx.data.record import Record, Span
from hf_relx.text.sentences import split_sentences

CONTEXT = 250

# A word's start and end, and how hard it pushed toward the model's decision.
WordWeight = tuple[int, int, float]


class Piece(NamedTuple):
    text: str
    inside: tuple[str, ...] = ()  # "head", "tail" or both
    ends: tuple[str, ...] = ()  # those of them that end here
    weight: float = 0.0


_ELLIPSIS = Piece(" […] ")


def excerpt(record: Record, head: Span, tail: Span, weights: Sequence[WordWeight] = ()) -> list[Piece]:
    """The mentions' sentences, less whatever lies over CONTEXT characters from the start and the end of both."""
    edges = sorted({*head, *tail})
    start = _sentence_at(record, edges[0], (head, tail))[0]
    end = _sentence_at(record, edges[-1] - 1, (head, tail))[1]
    windows = []
    window_start = max(start, edges[0] - CONTEXT)
    for before, after in pairwise(edges):
        if after - before > 2 * CONTEXT:
            windows.append((window_start, before + CONTEXT))
            window_start = after - CONTEXT
    windows.append((window_start, min(end, edges[-1] + CONTEXT)))

    pieces, shown_until = [], start
    for low, high in windows:
        if low > shown_until:
            pieces.append(_ELLIPSIS)
        pieces += _cut(record["text"], low, high, {"head": head, "tail": tail}, weights)
        shown_until = high
    if end > shown_until:
        pieces.append(_ELLIPSIS)
    return pieces


def _sentence_at(record: Record, position: int, mentions: Sequence[Span]) -> Span:
    sentences: Sequence[Sequence[int]] = record.get("sentences", [])
    if not sentences:
        # Only the neighbourhood is split, since the text may be a book.
        offset = max(0, position - 2 * CONTEXT)
        nearby = record["text"][offset : position + 2 * CONTEXT]
        clipped = [(max(start - offset, 0), min(end - offset, len(nearby))) for start, end in mentions]
        found = split_sentences(nearby, [(start, end) for start, end in clipped if start < end])
        sentences = [(start + offset, end + offset) for start, end in found]
    return next(((start, end) for start, end in sentences if start <= position < end), (position, position + 1))


def _cut(text: str, low: int, high: int, mentions: dict[str, Span], weights: Sequence[WordWeight]) -> list[Piece]:
    weights = [(start, end, weight) for start, end, weight in weights if start < high and end > low]
    spans = [*mentions.values(), *((start, end) for start, end, _ in weights)]
    cuts = {edge for span in spans for edge in span if low < edge < high}
    return [
        Piece(
            text[left:right],
            inside=tuple(role for role, (start, end) in mentions.items() if start <= left < end),
            ends=tuple(role for role, (_, end) in mentions.items() if end == right),
            weight=sum(weight for start, end, weight in weights if start <= left < end),
        )
        for left, right in pairwise(sorted({low, high, *cuts}))
    ]

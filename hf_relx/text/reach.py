"""Which gold relations no model could predict, and why."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from hf_relx.data.labels import gold_relations
from hf_relx.data.record import Record
from hf_relx.text.candidates import find_candidates
from hf_relx.text.windows import Budget

Unreached = dict[str, list[tuple[Record, dict[str, Any]]]]


def out_of_reach(
    records: Iterable[Record],
    symmetric: Collection[str] = (),
    *,
    types: Collection[str] | None = None,
    budget: Budget | None = None,
) -> Unreached:
    """Group the gold relations that are certain misses by reason. `types` are those that the model knows."""
    unreached: Unreached = defaultdict(list)
    for record in records:
        candidates = find_candidates(record, budget or Budget())
        scored = {
            frozenset((earlier.entity, later.entity))
            for passage in candidates.passages
            for earlier, later in passage.mention_pairs()
        }
        too_long = set(map(frozenset, candidates.too_long))
        labels: dict[frozenset[int], list[tuple[str, int | None]]] = defaultdict(list)
        for relation in gold_relations(record):
            pair = frozenset((relation["head"], relation["tail"]))
            unordered = relation["type"] in symmetric or relation.get("symmetric")
            label = relation["type"], None if unordered else relation["head"]
            if label in labels[pair]:
                continue
            labels[pair].append(label)
            if types is not None and relation["type"] not in types:
                reason = f"the type {relation['type']!r} was not in the training data"
            elif len(pair) == 1:
                reason = "a mention is related to itself"
            elif pair in too_long:
                reason = "the mentions do not fit in one window"
            elif pair not in scored:
                reason = (
                    "the pair is not in 'pairs'" if "pairs" in record else "the mentions are in different sentences"
                )
            elif len(labels[pair]) > 1:
                reason = "the pair already has another label"
            else:
                continue
            unreached[reason].append((record, relation))
    return dict(unreached)


def describe_reach(unreached: Unreached, records: Iterable[Record]) -> str:
    total = sum(len(gold_relations(record)) for record in records)
    reasons = "; ".join(f"{len(found):,} where {reason}" for reason, found in unreached.items())
    count = sum(map(len, unreached.values()))
    return f"{count:,} of {total:,} gold relations are out of reach" + (
        f" and count as misses: {reasons}" * bool(count)
    )

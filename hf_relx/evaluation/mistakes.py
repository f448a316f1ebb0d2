"""What went wrong, pair by pair: the report's errors and its confusion matrix."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .alignment import AlignedRecord, Claim

MAX_MATRIX_TYPES = 40


@dataclass
class Mistake:
    """A gold relation that was missed, a prediction that is not in gold, or one of each on the same two spans."""

    record: AlignedRecord
    gold: Claim | None
    predicted: Claim | None

    @property
    def claims(self) -> list[Claim]:
        """The prediction first, where there is one."""
        return [claim for claim in (self.predicted, self.gold) if claim]

    @property
    def score(self) -> float | None:
        return self.record.predicted_claims[self.predicted].get("score") if self.predicted else None

    @property
    def kind(self) -> str:
        if not (self.gold and self.predicted):
            return "missed" if self.gold else "not in gold"
        if self.gold.type != self.predicted.type:
            return "wrong type"
        return "wrong entity type" if self.gold.head == self.predicted.head else "wrong direction"


def find_mistakes(records: Sequence[AlignedRecord]) -> list[Mistake]:
    """Every mistake, most confident first. Those without a score come last, in the order of the records."""
    mistakes = [mistake for record in records for mistake in _mistakes_in(record)]
    return sorted(mistakes, key=lambda mistake: math.inf if mistake.score is None else -mistake.score)


def spread(mistakes: Sequence[Mistake], limit: int) -> list[Mistake]:
    """At most `limit`, in their order. Types and kinds take turns, so that common ones crowd out no rare one."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = []
    for mistake in mistakes:
        group = mistake.claims[0].type, mistake.kind
        turns.append(taken[group])
        taken[group] += 1
    return [mistakes[index] for index in sorted(sorted(range(len(turns)), key=turns.__getitem__)[:limit])]


def confusion_matrix(mistakes: Sequence[Mistake], per_type: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Gold types by predicted types. Rare types past MAX_MATRIX_TYPES share the last label.

    After the labels come a row and a column for no relation, then a column for the right type on the wrong arguments.
    """
    by_frequency = sorted(per_type, key=lambda name: -per_type[name]["gold"] - per_type[name]["predicted"])
    labels = sorted(by_frequency[:MAX_MATRIX_TYPES])
    position = dict.fromkeys(per_type, len(labels)) | {name: index for index, name in enumerate(labels)}
    if rare := len(per_type) - len(labels):
        labels.append(f"({rare:,} rarer)")
    nothing = len(labels)
    rows = [[0] * (nothing + 2) for _ in range(nothing + 1)]
    for name, row in per_type.items():
        rows[position[name]][position[name]] += row["correct"]
    for mistake in mistakes:
        gold, predicted = (position[claim.type] if claim else nothing for claim in (mistake.gold, mistake.predicted))
        rows[gold][-1 if mistake.kind in ("wrong direction", "wrong entity type") else predicted] += 1
    return {"labels": labels, "rows": rows, "mistyped": any(item.kind == "wrong entity type" for item in mistakes)}


def _mistakes_in(record: AlignedRecord) -> Iterator[Mistake]:
    missed = defaultdict(list)
    for claim in record.gold_claims:
        if claim not in record.predicted_claims:
            missed[claim.pair, claim.type].append(claim)
    # A wrong prediction stands for a miss of its own type if there is one, and only then for any miss on its pair.
    unexplained = defaultdict(list)
    for claim in record.predicted_claims:
        if claim in record.gold_claims:
            continue
        if same_type := missed[claim.pair, claim.type]:
            yield Mistake(record, same_type.pop(), claim)
        else:
            unexplained[claim.pair].append(claim)
    for (pair, _), claims in missed.items():
        for claim in claims:
            yield Mistake(record, claim, unexplained[pair].pop() if unexplained[pair] else None)
    yield from (Mistake(record, None, claim) for claims in unexplained.values() for claim in claims)

"""What went wrong, pair by pair and as a confusion matrix, for the report."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hf_relx.data.record import Span
from hf_relx.data.scores import CAUSE_NAMES, Cause, TypeScores
from hf_relx.evaluation.claims import AlignedRecord, Claim, TypedSpan
from hf_relx.evaluation.scorer import Matching

MAX_MATRIX_TYPES = 40
MAX_QUOTED_CHARACTERS = 80
MAX_QUOTED_OVERLAPS = 3

_NO_RELATION = "(no relation)"
# Kinds of mistake that are no confusion of two relation types get a row or a column of their own.
_OWN_LABELS = {
    **dict.fromkeys(["missed mention", "wrong mention", "wrong entity type"], "(mention error)"),
    "wrong direction": "(wrong direction)",
    "sentence break": "(sentence break)",
}


class Mistake:
    """A gold relation that was missed, a prediction that is not in gold, or one of each on the same two spans."""

    def __init__(self, record: AlignedRecord, gold: Claim | None, predicted: Claim | None, cause: Cause | None) -> None:
        """`cause` is that of the miss, under the strict protocol."""
        self.record, self.gold, self.predicted = record, gold, predicted
        self.claims = {side: claim for side, claim in (("model", predicted), ("gold", gold)) if claim}
        self.main_claim = next(iter(self.claims.values()))
        self.types = tuple(sorted({claim.type for claim in self.claims.values()}))
        self.score = record.predicted_claims[predicted] if predicted else None
        if cause and cause != "pair_classifier":
            self.kind = CAUSE_NAMES[cause]
        elif not predicted:
            self.kind = "missed"
        elif record.strict and not record.gold_mentions.issuperset([predicted.head, predicted.tail]):
            self.kind = "wrong mention"
        elif not gold:
            self.kind = "not in gold"
        else:
            self.kind = "wrong direction" if gold.type == predicted.type else "wrong type"

    def mention_errors(self) -> Iterator[tuple[TypedSpan, list[TypedSpan]]]:
        """Each mention that the other side lacks, with what that has in its place. Two claims show this themselves."""
        if self.record.strict and len(self.claims) == 1:
            others = self.record.predicted_mentions if self.gold else self.record.gold_mentions
            for mention in sorted({self.main_claim.head, self.main_claim.tail} - others):
                start, end = mention.span
                near = sorted(other for other in others if other.span[0] < end and start < other.span[1])
                yield mention, ([other for other in near if other.span == mention.span] or near)[:MAX_QUOTED_OVERLAPS]

    def quoted(self, mention: TypedSpan) -> str:
        words = self.record.gold["text"][slice(*mention.span)]
        if len(words) > MAX_QUOTED_CHARACTERS:
            words = words[:MAX_QUOTED_CHARACTERS] + "…"
        return f"{words} ({mention.type})" if mention.type else words


def find_mistakes(matching: Matching) -> list[Mistake]:
    """Every mistake, most confident first. Those without a score come last, in the order of the records."""
    mistakes = []
    for record in matching.records:
        causes = record.causes_of_misses(matching.max_sentence_gap) if matching.strict else {}
        for gold, predicted in _paired_errors(record):
            mistakes.append(Mistake(record, gold, predicted, causes.get(gold) if gold else None))
    return sorted(mistakes, key=lambda mistake: math.inf if mistake.score is None else -mistake.score)


def spread(mistakes: Sequence[Mistake], limit: int) -> list[Mistake]:
    """At most `limit`, in their order. Types and kinds take turns, so that common ones crowd out no rare one."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = []
    for mistake in mistakes:
        group = mistake.main_claim.type, mistake.kind
        turns.append(taken[group])
        taken[group] += 1
    by_turn = sorted(range(len(mistakes)), key=turns.__getitem__)
    return [mistakes[index] for index in sorted(by_turn[:limit])]


def _paired_errors(record: AlignedRecord) -> Iterator[tuple[Claim | None, Claim | None]]:
    """Each missed claim and each wrong prediction once, as (gold, predicted), together if they share their spans."""
    missed: defaultdict[tuple[frozenset[Span], str], list[Claim]] = defaultdict(list)
    for claim in record.gold_claims:
        if claim not in record.predicted_claims:
            missed[claim.pair, claim.type].append(claim)
    # A wrong prediction stands for a miss of its own type if there is one, and only then for any miss on its pair.
    unpaired: defaultdict[frozenset[Span], list[Claim]] = defaultdict(list)
    for claim in record.predicted_claims:
        if claim in record.gold_claims:
            continue
        if same_type := missed[claim.pair, claim.type]:
            yield same_type.pop(), claim
        else:
            unpaired[claim.pair].append(claim)
    for (pair, _), claims in missed.items():
        for claim in claims:
            yield claim, unpaired[pair].pop() if unpaired[pair] else None
    for claims in unpaired.values():
        for claim in claims:
            yield None, claim


class ConfusionMatrix(NamedTuple):
    """Rows are gold and columns are predicted. Both begin with the same `type_count` relation types."""

    rows: list[str]
    columns: list[str]
    counts: list[list[int]]
    type_count: int


def confusion_matrix(mistakes: Sequence[Mistake], per_type: Mapping[str, TypeScores]) -> ConfusionMatrix:
    """A type's row adds up to its gold relations, and its column to its predictions. Rare types share one label."""
    by_frequency = sorted(per_type, key=lambda name: -per_type[name]["gold"] - per_type[name]["predicted"])
    label_of = {name: name for name in sorted(by_frequency[:MAX_MATRIX_TYPES])}
    rare = by_frequency[MAX_MATRIX_TYPES:]
    label_of |= dict.fromkeys(rare, f"({len(rare):,} rarer)")

    cells: Counter[tuple[str, str]] = Counter()
    for name, scores in per_type.items():
        cells[label_of[name], label_of[name]] += scores["correct"]
    for mistake in mistakes:
        row = label_of[mistake.gold.type] if mistake.gold else _NO_RELATION
        column = label_of[mistake.predicted.type] if mistake.predicted else _NO_RELATION
        if own_label := _OWN_LABELS.get(mistake.kind):
            sides = (mistake.gold, (row, own_label)), (mistake.predicted, (own_label, column))
            cells.update(cell for claim, cell in sides if claim)
        else:
            cells[row, column] += 1

    shared = [*dict.fromkeys(label_of.values()), _NO_RELATION]
    rows = shared + sorted({row for row, _ in cells}.difference(shared))
    columns = shared + sorted({column for _, column in cells}.difference(shared))
    return ConfusionMatrix(rows, columns, [[cells[row, column] for column in columns] for row in rows], len(shared) - 1)

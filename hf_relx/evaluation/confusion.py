"""The report's confusion matrix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hf_relx.data.scores import TypeScores
from hf_relx.evaluation.mistakes import Kind, Mistake

MAX_MATRIX_TYPES = 40

_NO_RELATION = "(no relation)"
_MENTION_ERROR = "(mention error)"
# Mistakes that are no confusion of two relation types get a row or a column of their own.
_OWN_LABELS = {
    Kind.WRONG_DIRECTION: "(wrong direction)",
    Kind.MISSED_MENTION: _MENTION_ERROR,
    Kind.WRONG_MENTION: _MENTION_ERROR,
    Kind.WRONG_ENTITY_TYPE: _MENTION_ERROR,
    Kind.SENTENCE_BREAK: "(sentence break)",
}


class ConfusionMatrix(NamedTuple):
    """Rows are gold and columns are predicted. Both begin with the same relation types."""

    rows: list[str]
    columns: list[str]
    counts: list[list[int]]


def confusion_matrix(mistakes: Sequence[Mistake], per_type: Mapping[str, TypeScores]) -> ConfusionMatrix:
    """Rare types past MAX_MATRIX_TYPES share one label."""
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
        if mistake.gold:
            column = _OWN_LABELS.get(mistake.kind, column)
        else:
            row = _OWN_LABELS.get(mistake.kind, row)
        cells[row, column] += 1

    shared = [*dict.fromkeys(label_of.values()), _NO_RELATION]
    rows = shared + sorted({row for row, _ in cells}.difference(shared))
    columns = shared + sorted({column for _, column in cells}.difference(shared))
    return ConfusionMatrix(rows, columns, [[cells[row, column] for column in columns] for row in rows])

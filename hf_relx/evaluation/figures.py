"""The arithmetic: precision, recall and F1 with their bootstrap, and how well scores tell right from wrong."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from hf_relx.data.scores import FIGURE_NAMES, Counts, Headline, Intervals, Scores, TypeScores

RESAMPLES = 1000
BINS = 10
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)

# Each prediction's score, and whether it is right.
ScoredPredictions = Sequence[tuple[float, bool]]


class Answers(NamedTuple):
    """One record's relations, facts or mentions. Each has a `type`, and a predicted one may have a score."""

    document: str
    gold: Collection[Any]
    predicted: Mapping[Any, float | None]


class Marking:
    """Predictions beside gold. Gold, predicted and correct items are counted by type and by document."""

    def __init__(self, answers: Sequence[Answers]) -> None:
        self.answers = answers
        self._types = sorted({item.type for record in answers for item in (*record.gold, *record.predicted)})
        # Sorted, so that the order of a file changes no resample.
        self.documents = sorted({record.document for record in answers})
        type_numbers = {name: number for number, name in enumerate(self._types)}
        document_numbers = {name: number for number, name in enumerate(self.documents)}
        documents, cells = [], []
        for record in answers:
            correct = [item for item in record.predicted if item in record.gold]
            for row, items in enumerate([record.gold, record.predicted, correct]):
                documents += [document_numbers[record.document]] * len(items)
                cells += [row * len(self._types) + type_numbers[item.type] for item in items]
        self._item_documents, self._item_cells = np.array([documents, cells], dtype=np.intp)
        gold, predicted, right = self._table().sum(axis=1).tolist()
        self.counts = Counts(gold=gold, predicted=predicted, correct=right)

    def scores(self, protocol: Iterable[str], intervals: bool) -> Scores:
        """`intervals` adds a bootstrap over the documents."""
        stated = "; ".join(protocol)
        scores: Scores = {**self.headline(), "counts": self.counts, "per_type": self.per_type(), "protocol": stated}
        judged = self.judged_predictions()
        if judged and len(judged) == self.counts["predicted"] and all(0 <= score <= 1 for score, _ in judged):
            scores["calibration_error"] = expected_calibration_error(judged)
        if intervals:
            scores["intervals"] = central_intervals(self.resampled())
        return scores

    def micro(self, f1_name: str, intervals: bool) -> Any:
        """The micro figures alone, with their counts and, if asked for, their intervals."""
        names = {"precision": "precision", "recall": "recall", "micro_f1": f1_name}

        def renamed(figures: Mapping[str, object]) -> dict[str, object]:
            return {names[name]: value for name, value in figures.items() if name in names}

        scores = renamed(self.headline()) | {"counts": self.counts}
        return scores | {"intervals": renamed(central_intervals(self.resampled()))} if intervals else scores

    def per_type(self) -> dict[str, TypeScores]:
        return {name: type_scores(*column) for name, column in zip(self._types, self._table().T.tolist(), strict=True)}

    def headline(self, document_weights: np.ndarray | None = None) -> Headline:
        table = self._table(document_weights)
        micro = _precision_recall_f1(table.sum(axis=1))
        by_gold_type = _precision_recall_f1(table[:, table[0] > 0])  # [3, types in gold]
        macro = by_gold_type.sum(axis=1) / max(by_gold_type.shape[1], 1)
        return cast(Headline, dict(zip(FIGURE_NAMES, micro.tolist() + macro.tolist(), strict=True)))

    def judged_predictions(self) -> list[tuple[float, bool]]:
        """The score of each prediction that has one, and whether it is right."""
        return [
            (float(score), item in record.gold)
            for record in self.answers
            for item, score in record.predicted.items()
            if score is not None
        ]

    def resampled(self) -> Iterator[Headline]:
        """Any two systems on one gold set get the same draws. A single document gives none."""
        size = len(self.documents)
        if size < 2:
            return
        generator = np.random.default_rng(0)
        for _ in range(RESAMPLES):
            yield self.headline(np.bincount(generator.integers(size, size=size), minlength=size))

    def _table(self, document_weights: np.ndarray | None = None) -> np.ndarray:  # [gold/predicted/correct, types]
        weights = None if document_weights is None else document_weights[self._item_documents]
        return np.bincount(self._item_cells, weights, 3 * len(self._types)).reshape(3, len(self._types))


def central_intervals(resamples: Iterable[Headline]) -> Intervals:
    """The range that holds the middle 95% of each figure."""
    drawn = list(resamples)
    if not drawn:
        return {}
    return {name: np.quantile([figures[name] for figures in drawn], [0.025, 0.975]).tolist() for name in FIGURE_NAMES}


def type_scores(gold: int, predicted: int, correct: int) -> TypeScores:
    precision, recall, f1 = _precision_recall_f1(np.array([gold, predicted, correct])).tolist()
    return TypeScores(precision=precision, recall=recall, f1=f1, gold=gold, predicted=predicted, correct=correct)


def _precision_recall_f1(table: np.ndarray) -> np.ndarray:
    """Precision is 0 when nothing is predicted, and recall is 0 when gold has nothing."""
    gold, predicted, correct = table
    return np.array([correct, correct, 2 * correct]) / np.maximum([predicted, gold, predicted + gold], 1)


def threshold_curve(judged: ScoredPredictions) -> list[tuple[float, int, int]]:
    """Each distinct score, rising, with how many predictions reach it and how many of those are right."""
    scores, right = _columns(judged)
    thresholds, ranks = np.unique(scores, return_inverse=True)
    kept, correct = (np.bincount(ranks, weights)[::-1].cumsum()[::-1].astype(int).tolist() for weights in (None, right))
    return list(zip(thresholds.tolist(), kept, correct, strict=True))


def reliability_bins(judged: ScoredPredictions) -> list[tuple[float, float, int]]:
    """For each tenth of the scale that holds predictions: their mean score, their precision and their number."""
    scores, right = _columns(judged)
    numbers = np.clip((scores * BINS).astype(int), 0, BINS - 1)
    bins = [numbers == number for number in np.unique(numbers)]
    return [(float(scores[inside].mean()), float(right[inside].mean()), int(inside.sum())) for inside in bins]


def expected_calibration_error(judged: ScoredPredictions) -> float:
    """The mean gap between a score and how often such scores are right; 0 for no predictions."""
    gaps = [abs(score - precision) * size for score, precision, size in reliability_bins(judged)]
    return sum(gaps) / max(len(judged), 1)


def _columns(judged: ScoredPredictions) -> np.ndarray:  # [2, predictions]
    return np.array(judged, dtype=np.float64).reshape(-1, 2).T

"""Make a score mean what it says, and choose thresholds by it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Judged = Sequence[tuple[float, bool]]

MAX_TEMPERATURE = 100.0
MIN_PREDICTIONS = 20
BINS = 10


class CurvePoint(NamedTuple):
    """How many predictions reach a threshold, and how many of those are right."""

    threshold: float
    kept: int
    correct: int


class ReliabilityBin(NamedTuple):
    mean_score: float
    precision: float
    size: int


def fit_temperature(logits: np.ndarray, labels: np.ndarray, correct: np.ndarray) -> float:
    """The T at which softmax(logits / T) of each predicted label best predicts whether it is right.

    `logits` is [predicted relations, labels]. Platt's smoothed targets, and a standard normal prior on log T,
    keep a handful of predictions from driving T far from 1.
    """
    correct = np.asarray(correct, dtype=bool)
    if not len(correct):
        return 1.0
    logits = np.asarray(logits, dtype=np.float64)
    gaps = logits - np.take_along_axis(logits, labels[:, None], axis=1)
    right, wrong = correct.sum(), (~correct).sum()
    targets = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))

    def loss(log_temperature: float) -> float:
        odds = np.exp(np.minimum(gaps / np.exp(log_temperature), 100))
        scores = np.minimum(1 / odds.sum(axis=1), 1 - 1e-12)
        return log_temperature**2 / 2 - (targets * np.log(scores) + (1 - targets) * np.log1p(-scores)).sum()

    # The loss need not be convex, so narrow a grid and do not follow a slope.
    limit = np.log(MAX_TEMPERATURE)
    best = 0.0
    for reach in (limit, limit / 10, limit / 100):
        best = min(np.clip(best + np.linspace(-reach, reach, 21), -limit, limit), key=loss)
    return float(np.exp(best))


def threshold_curve(judged: Judged) -> list[CurvePoint]:
    """A point for each distinct score, rising."""
    scores, right = _columns(judged)
    thresholds, ranks = np.unique(scores, return_inverse=True)
    kept = _sums_from_here_on(np.bincount(ranks))
    correct = _sums_from_here_on(np.bincount(ranks, right))
    return list(map(CurvePoint, thresholds.tolist(), kept, correct))


def operating_points(judged: Judged, gold_count: int) -> list[list[float]]:
    """[threshold, precision, recall] for keeping `score >= threshold`, by rising threshold and precision.

    The first point keeps everything. Then come the lowest threshold to reach each further whole percent of precision,
    and the most precise of all, among those that keep at least MIN_PREDICTIONS.
    """
    if not judged:
        return [[0.0, 0.0, 0.0]]
    (_, total, total_correct), *curve = threshold_curve(judged)
    best = [0.0, total_correct / total, total_correct / max(gold_count, 1)]
    points, percent = [best], 100 * total_correct // total
    for threshold, kept, correct in curve:
        if kept >= MIN_PREDICTIONS and correct / kept > best[1]:
            best = [threshold, correct / kept, correct / max(gold_count, 1)]
            if 100 * correct // kept > percent:
                points.append(best)
                percent = 100 * correct // kept
    return points if points[-1] is best else [*points, best]


def reliability_bins(judged: Judged) -> list[ReliabilityBin]:
    """Each tenth of the scale that holds a prediction."""
    scores, right = _columns(judged)
    numbers = np.clip((scores * BINS).astype(int), 0, BINS - 1)
    bins = []
    for number in np.unique(numbers):
        inside = numbers == number
        bins.append(ReliabilityBin(float(scores[inside].mean()), float(right[inside].mean()), int(inside.sum())))
    return bins


def expected_calibration_error(judged: Judged) -> float:
    """The mean gap between a score and how often such scores are right; 0 for no predictions."""
    gaps = [abs(tenth.mean_score - tenth.precision) * tenth.size for tenth in reliability_bins(judged)]
    return sum(gaps) / max(len(judged), 1)


def _sums_from_here_on(counts: np.ndarray) -> list[int]:
    return counts[::-1].cumsum()[::-1].astype(int).tolist()


def _columns(judged: Judged) -> np.ndarray:  # [2, predictions]
    return np.array(judged, dtype=np.float64).reshape(-1, 2).T

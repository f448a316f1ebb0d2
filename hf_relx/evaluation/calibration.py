"""Measure how well scores tell right predictions from wrong ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Judged = Sequence[tuple[float, bool]]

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


def threshold_curve(judged: Judged) -> list[CurvePoint]:
    """A point for each distinct score, rising."""
    scores, right = _columns(judged)
    thresholds, ranks = np.unique(scores, return_inverse=True)
    kept = _sums_from_here_on(np.bincount(ranks))
    correct = _sums_from_here_on(np.bincount(ranks, right))
    return list(map(CurvePoint, thresholds.tolist(), kept, correct))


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

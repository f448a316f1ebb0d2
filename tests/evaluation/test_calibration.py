import json

import numpy as np
import pytest

from hf_relx.data.errors import InputError
from hf_relx.evaluation.calibration import (
    MIN_PREDICTIONS,
    expected_calibration_error,
    fit_temperature,
    operating_points,
)
from hf_relx.models.schema import Schema


def fit_top(logits, correct):
    return fit_temperature(logits, logits.argmax(1), correct)


def point_reaching(points, precision):
    try:
        return Schema("any", [], operating_points=points).point_reaching(precision)
    except InputError:
        return None


def top_scores(logits):
    return 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)


@pytest.mark.parametrize("temperature", [0.3, 1, 4, 15])
def test_the_temperature_that_distorted_calibrated_logits_is_recovered(temperature):
    generator = np.random.default_rng(0)
    logits = 3 * generator.normal(size=(5000, 6))
    correct = generator.random(5000) < top_scores(logits)
    fitted = fit_top((logits * temperature).astype(np.float32), correct)
    assert fitted == pytest.approx(temperature, rel=0.08)
    assert expected_calibration_error(list(zip(top_scores(logits * temperature / fitted), correct, strict=True))) < 0.03


def test_no_predictions_leave_the_temperature_alone():
    assert fit_top(np.empty((0, 3)), np.empty(0, dtype=bool)) == 1


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("right", [True, False])
def test_a_few_predictions_that_all_agree_move_the_temperature_little(size, right):
    logits = np.tile([0.0, 2.0, 0.5, -np.inf], (size, 1))
    assert 0.5 < fit_top(logits, np.full(size, right)) < 4


def test_many_predictions_that_all_agree_move_it_far_but_within_bounds():
    logits = np.tile([0.0, 2.0], (2000, 1))
    assert 0.99 < top_scores(logits / fit_top(logits, np.full(2000, True)))[0] < 1
    assert 20 < fit_top(logits, np.full(2000, False)) <= 100.001


@pytest.mark.parametrize("decimals", [1, 8])
def test_each_whole_percent_gets_the_threshold_that_a_full_search_finds(decimals):
    generator = np.random.default_rng(1)
    scores = generator.random(1500).round(decimals)
    right = generator.random(1500) < scores**3
    points = operating_points(list(zip(scores, right, strict=True)), 1000)
    assert len(points) <= 102
    assert json.loads(json.dumps(points)) == points == sorted(points)
    every = [
        [threshold, right[scores >= threshold].mean(), right[scores >= threshold].sum() / 1000]
        for threshold in [0, *np.unique(scores)]
        if (scores >= threshold).sum() >= MIN_PREDICTIONS
    ]
    for wanted in [*np.arange(101) / 100, max(point[1] for point in every)]:
        assert point_reaching(points, wanted) == next((point for point in every if point[1] >= wanted), None)


def test_a_handful_of_right_predictions_at_the_top_promises_nothing():
    points = operating_points([(0.99, True)] * 5 + [(0.5, True), (0.5, False)] * 50, 110)
    assert points == [[0, 55 / 105, 0.5]]
    assert point_reaching(points, 0.9) is None


def test_no_predictions_reach_no_precision():
    assert point_reaching(operating_points([], 0), 0.1) is None


def test_calibration_error_weighs_each_bin_by_its_size():
    judged = [(1.0, True), (1.0, True), (1.0, False), (0.25, False)]
    assert expected_calibration_error(judged) == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.25)
    assert expected_calibration_error([]) == 0

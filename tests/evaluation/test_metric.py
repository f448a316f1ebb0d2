import datasets
import evaluate
import numpy as np
import pytest

from hf_relx.data.errors import InputError
from hf_relx.evaluation import metric
from hf_relx.evaluation.scorer import match
from tests.evaluation.records import record, relation

# The first record lacks every optional field, and ids are of both kinds.
GOLD = [
    record(id="a", types=()),
    record(relation(0, 1, "met", symmetric=True), id=2, pairs=[[0, 1]], document="d"),
    record((0, 3, "at"), id="c", pairs=[], document="d"),
]
PREDICTED = [record((1, 0, "met", 0.8), (1, 2, "met", 0.6), id=2), record((0, 3, "at", 0.7), id="a")]


@pytest.fixture
def scorer(tmp_path):
    return metric.RelationExtraction(cache_dir=str(tmp_path))


def test_the_metric_gives_the_scorers_figures(scorer):
    scores = scorer.compute(predictions=PREDICTED, references=GOLD, intervals=True)
    assert scores == match(GOLD, PREDICTED).scores(intervals=True)
    assert scores["counts"] == {"gold": 2, "predicted": 2, "correct": 1}


def test_the_metric_loads_from_its_path(tmp_path):
    loaded = evaluate.load(metric.__file__, cache_dir=str(tmp_path))
    assert loaded.compute(predictions=PREDICTED, references=GOLD) == match(GOLD, PREDICTED).scores()


def test_records_without_ids_are_numbered_across_batches(scorer):
    forward, backward = record((0, 1, "met"), id=None), record((1, 0, "met"), id=None)
    scorer.add(prediction=forward, reference=backward)
    scorer.add_batch(predictions=[forward, forward], references=[forward, backward])
    assert scorer.compute(symmetric="met")["counts"] == {"gold": 3, "predicted": 3, "correct": 3}


def test_nulls_in_dataset_rows_equal_absent_fields(scorer):
    gold = [record((0, 1, "met"), id="a", pairs=[[0, 1]]), record(id="b")]
    predicted = [record((0, 1, "met", 0.5), id="a"), record((0, 1, "met"), id="b")]
    scores = scorer.compute(predictions=predicted, references=datasets.Dataset.from_list(gold))
    assert scores == match(gold, predicted).scores()


def test_a_bad_record_is_named_and_spoils_no_later_call(scorer):
    with pytest.raises(InputError, match=r"predictions, item 1 .*'tail' must be an index"):
        scorer.compute(predictions=[record((0, 1.0, "met"), id="a")], references=GOLD)
    assert scorer.compute(predictions=PREDICTED, references=GOLD) == match(GOLD, PREDICTED).scores()


def test_negative_labels_settle_a_label_that_could_be_either(scorer):
    records = [record((0, 1, "met"), (0, 2, "Other"), (1, 2, "NA"))]
    with pytest.raises(InputError, match=r"references, record 'r1'.*'Other'.*negative_labels"):
        scorer.compute(predictions=records, references=records)
    assert scorer.compute(predictions=records, references=records, negative_labels="Other")["counts"]["gold"] == 1
    assert scorer.compute(predictions=records, references=records, negative_labels=[])["counts"]["gold"] == 2


def test_types_that_differ_only_in_spelling_are_one_and_the_callers_records_are_unchanged(scorer):
    gold, predicted = [record((0, 1, "Met"))], [record((1, 0, "met"), types=["per", "per", "per", "org"])]
    scores = scorer.compute(predictions=predicted, references=gold, symmetric="MET", strict=True)
    assert scores["per_type"]["Met"]["f1"] == scores["mentions"]["f1"] == 1
    assert predicted[0]["relations"][0]["type"] == "met"


def test_numpy_numbers_are_numbers(scorer):
    predicted = record((np.int64(0), np.int64(1), "met", np.float32(0.5)))
    assert scorer.compute(predictions=[predicted], references=[record((0, 1, "met"))])["micro_f1"] == 1

"""Scores that count facts between entities."""

import json

import pytest

import hf_relx
from hf_relx.evaluation.facts import worded_facts
from hf_relx.evaluation.metric import RelationExtraction
from hf_relx.evaluation.scorer import match, mean_scores
from tests import toy
from tests.evaluation.records import SPANS, record, relation, write_jsonl

# "Ida" and "Cy" are one person.
NAMES = ("ida", "bob", "ida", "pike")


def with_entities(*facts, names=NAMES, relations=(), **fields):
    made = record(*relations, facts=[relation(*fact) for fact in facts], **fields)
    for mention, name in zip(made["entities"], names, strict=True):
        mention["entity"] = name
    return made


GOLD = with_entities(("ida", "bob", "met"), ("ida", "pike", "at"))


def fact_scores(gold, predicted, **options):
    return match(gold, predicted, **options).scores()["entity_level"]


def judged_facts(gold, predicted, **options):
    return sorted(match(gold, predicted, **options).facts.marking().judged_predictions())


def counts(scores):
    return tuple(scores["counts"].values())


def test_a_fact_needs_its_type_and_direction_and_a_pair_needs_neither():
    found = with_entities(("bob", "ida", "met", 0.6), ("ida", "pike", "at", 0.9), ("ida", "pike", "runs", 0.2))
    scores = fact_scores([GOLD], [found])
    assert (counts(scores), counts(scores["pair_only"])) == ((2, 3, 1), (2, 2, 2))
    assert judged_facts([GOLD], [found]) == [(0.2, False), (0.6, False), (0.9, True)]
    assert scores["calibration_error"] == pytest.approx(0.3) and "gold entities" in scores["protocol"]
    assert counts(fact_scores([GOLD], [found], symmetric=["met"])) == (2, 3, 2)


def test_entities_that_share_their_only_mention_are_told_apart_by_their_ids():
    fields = {"names": ("ida", "x", "y", "pike"), "spans": [SPANS[0], SPANS[1], SPANS[1], SPANS[3]]}
    gold = with_entities(("ida", "y", "met"), **fields)
    found = with_entities(("ida", "x", "met", 0.1), ("ida", "y", "met", 0.9), **fields)
    assert judged_facts([gold], [found]) == [(0.1, False), (0.9, True)]


@pytest.mark.parametrize(
    ("names", "types", "exact", "by_most"),
    [
        ((0, 1, 0, 2), "PER PER PER ORG", (2, 2, 2), (2, 2, 2)),
        ((0, 1, 0, 2), "PER PER PER LOC", (2, 2, 1), (2, 2, 2)),
        ((0, 1, 3, 2), "PER PER PER ORG", (2, 3, 0), (2, 2, 2)),
    ],
)
def test_from_raw_text_an_entity_must_be_exact_or_mostly_right(names, types, exact, by_most):
    facts = [(0, 1, "met", 0.5), (0, 2, "at", 0.4), (names[2], 2, "at", 0.7)]
    found = with_entities(*facts, names=names, types=types.split())
    scores = fact_scores([GOLD], [found], strict=True)
    assert (counts(scores), counts(scores["by_most_mentions"])) == (exact, by_most)
    assert judged_facts([GOLD], [found], strict=True) == [(0.5, True), (0.7, True)]


def test_a_gold_name_earns_nothing_on_other_mentions():
    found = with_entities(("ida", "bob", "met"), spans=[SPANS[0], (4, 7), *SPANS[2:]])
    scores = fact_scores([GOLD], [found])
    assert counts(scores) == (2, 1, 0) and "gold entities" not in scores["protocol"]


def test_ign_f1_leaves_what_training_holds_out_of_precision():
    known = worded_facts([with_entities((2, 1, "met"), names=range(4))])
    found = with_entities(("ida", "bob", "met"), ("ida", "pike", "at"), ("bob", "pike", "at"))
    scores = fact_scores([GOLD], [found], trained_on=known)
    assert (scores["micro_f1"], scores["ign_f1"]) == pytest.approx((4 / 5, 2 / 3))


def test_which_facts_count():
    found = with_entities(("ida", "bob", "met"), ("bob", "pike", "at"))
    unmentioned = {**GOLD, "unmentioned_facts": [relation("ida", "eve", "met")]}
    assert counts(fact_scores([unmentioned, {**GOLD, "id": 2}, record(id=3)], [found])) == (5, 2, 1)
    assert counts(fact_scores([{**GOLD, "pairs": [[0, 1]]}], [found])) == (2, 1, 1)
    assert "entity_level" not in match([record((0, 1, "met"))], [found]).scores()


def test_score_and_the_metric_pool_the_relations_of_a_prediction_without_facts(tmp_path, command):
    found = with_entities(relations=[(0, 1, "Met", 0.8), (2, 1, "met", 0.3)])
    del found["facts"]
    files = write_jsonl(tmp_path / "gold.jsonl", [GOLD]), write_jsonl(tmp_path / "found.jsonl", [found])
    scores = json.loads(command("score", *files, "--strict", "--json")[1])
    assert (counts(scores), counts(scores["entity_level"])) == ((2, 2, 1), (2, 1, 1))
    assert RelationExtraction().compute(predictions=[found], references=[GOLD], strict=True, intervals=True) == scores
    assert mean_scores({"a": scores, "b": scores})["entity_level"]["by_most_mentions"]["micro_f1"] == 2 / 3
    assert "entities by most mentions" in command("score", *files, "--strict")[1].split("Entity level")[1]


def test_training_and_evaluate_score_the_models_facts_and_not_the_gold_ones(tmp_path, tiny):
    for seed, split in enumerate(["train", "validation", "test"]):
        rows = toy.records(96 if split == "train" else 12, seed=seed)
        for row in rows:
            row["entities"] = [mention | {"entity": number} for number, mention in enumerate(row["entities"])]
            row["facts"] = row.pop("relations") + [relation(0, 0, "is")] * (split == "test")
        toy.write_jsonl(tmp_path / "corpus" / f"{split}.jsonl", rows)
    options = {"num_train_epochs": 6, "mixed_precision": "no", **tiny("cnn")}
    results = hf_relx.train(data=[str(tmp_path / "corpus")], output_dir=tmp_path / "model", **options)
    scores = hf_relx.evaluate(tmp_path / "model", tmp_path / "corpus", report=tmp_path / "report.html")
    for ours, trainings in zip(
        *((s, s["end_to_end"]) for s in (scores, results["scores"]["corpus"]["test"])), strict=True
    ):
        facts = ours["entity_level"]
        assert facts["counts"] == trainings["entity_level"]["counts"]
        assert facts["per_type"]["is"]["predicted"] == 0 and facts["counts"]["correct"] > 0 and "ign_f1" in facts
    assert "Facts, with gold entities" in (tmp_path / "model" / "README.md").read_text(encoding="utf-8")


def test_gold_made_by_correcting_a_predictions_relations_is_not_judged_by_its_old_facts():
    found = with_entities(("ida", "bob", "met", 0.6), relations=[relation(0, 1, "met", 0.6)])
    gold = found | {"relations": [relation(0, 3, "at")]}
    assert counts(fact_scores([gold], [found])) == (1, 1, 0)

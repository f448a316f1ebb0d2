import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_relx.cli.printing import print_scores
from hf_relx.data.errors import InputError
from hf_relx.evaluation.scorer import match, mean_scores
from tests.evaluation.records import SPANS, record, relation


def counts(gold, predicted, **options):
    """Gold, predicted and correct relations for one record."""
    return tuple(match([gold], [predicted], **options).scores()["counts"].values())


def test_macro_figures_average_over_the_types_in_gold():
    gold = record((0, 1, "met"), (0, 2, "met"), (0, 3, "at"))
    scores = match([gold], [record((0, 1, "met"), (0, 3, "at"), (1, 3, "at"), (1, 2, "owns"))]).scores()
    assert [scores[name] for name in ("precision", "recall", "micro_f1")] == pytest.approx([1 / 2, 2 / 3, 4 / 7])
    assert [scores[f"macro_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx([3 / 4, 3 / 4, 2 / 3])
    assert scores["per_type"]["owns"] == {"precision": 0, "recall": 0, "f1": 0, "gold": 0, "predicted": 1, "correct": 0}
    assert json.loads(json.dumps(scores)) == scores


def test_records_join_by_id_and_mentions_by_span():
    gold = [record((0, 1, "met"), id=1), record((0, 3, "at"), id=2)]
    predicted = [record((3, 0, "at"), id="2", spans=SPANS[::-1]), record((0, 1, "met"), id="1")]
    assert match(gold, predicted).scores()["micro_f1"] == 1


def test_two_mentions_with_one_span_are_one_mention():
    spans = [(0, 3), (0, 3), (8, 11)]
    gold = record((0, 2, "met"), (0, 1, "is"), spans=spans)
    assert counts(gold, record((1, 2, "met"), (0, 2, "met"), (0, 1, "is"), spans=spans)) == (2, 2, 2)


def test_a_record_without_a_prediction_counts_as_misses():
    scores = match([record((0, 1, "met")), record((0, 1, "met"), id="r2")], [record((0, 1, "met"))]).scores()
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    assert "no prediction for 1 of 2 records" in scores["protocol"]


@pytest.mark.parametrize(
    ("gold", "predicted", "cause"),
    [
        ([record()], [record(id="r9")], "'r9' is not in the gold data"),
        ([record()], [record(text="Ida met Rob and Cy at Pike.")], "'r1': the texts differ from character 8"),
        ([record()], [record(), record()], "two predicted records have the id 'r1'"),
        ([record(id=1), record(id="1")], [], "two gold records have the id '1'"),
    ],
)
def test_records_that_cannot_be_joined_are_refused(gold, predicted, cause):
    with pytest.raises(InputError, match=cause):
        match(gold, predicted)


def test_a_wrong_direction_is_a_false_positive_and_a_miss():
    assert counts(record((0, 1, "met")), record((1, 0, "met"))) == (1, 1, 0)


def test_a_symmetric_relation_counts_once_and_is_right_in_either_order():
    twice, flagged = record((0, 1, "met"), (1, 0, "met")), record(relation(1, 0, "met", symmetric=True))
    assert counts(twice, record((1, 0, "met")), symmetric=["met"]) == (1, 1, 1)
    assert counts(twice, flagged) == counts(flagged, twice) == counts(record((0, 1, "met")), flagged) == (1, 1, 1)


def test_repeats_count_once_with_their_highest_score():
    predicted = record((0, 1, "met", 0.2), (0, 1, "met", 0.9), (0, 1, "met", 0.4), (0, 2, "met", 0.3))
    matching = match([record((0, 1, "met"), (0, 1, "met"))], [predicted])
    assert matching.relations.judged_predictions() == [(0.9, True), (0.3, False)]
    assert matching.scores()["recall"] == 1
    assert matching.scores()["calibration_error"] == pytest.approx(0.2)


@pytest.mark.parametrize("score", [None, 7.5, -1])
def test_only_probabilities_have_a_calibration_error(score):
    predicted = record((0, 1, "met", 0.5), (0, 2, "met", score))
    assert "calibration_error" not in match([record()], [predicted]).scores()


def test_further_labels_both_directions_and_self_relations_all_count_in_recall():
    gold = record((0, 1, "met"), (1, 0, "met"), (0, 1, "likes"), (2, 2, "likes"))
    assert counts(gold, record((0, 1, "met"))) == (4, 1, 1)


@pytest.mark.parametrize("label", ["Other", "negative", "0", "a b/c.(d)", "関係"])
def test_any_string_is_a_relation_type(label):
    assert counts(record((0, 1, label)), record((0, 1, label))) == (1, 1, 1)


def test_unjudged_pairs_are_not_negatives():
    gold = record((0, 1, "met"), pairs=[[1, 0], [2, 0]])
    scores = match([gold], [record((0, 1, "met"), (0, 2, "met"), (1, 2, "met"), (1, 3, "at"))]).scores()
    assert scores["counts"] == {"gold": 1, "predicted": 2, "correct": 1}
    assert "judged pairs only (predictions on other pairs ignored: 2)" in scores["protocol"]


def test_a_pair_with_a_gold_label_is_judged_even_if_it_is_not_listed():
    gold = record((0, 1, "met"), (0, 2, "met"), pairs=[[0, 3]])
    assert counts(gold, record((0, 1, "met"), (2, 0, "met"), (0, 3, "at"), (1, 2, "met"))) == (2, 3, 1)


def test_the_strict_protocol_needs_both_spans_and_both_entity_types():
    gold, mistyped = record((0, 3, "at")), record((0, 3, "at"), types=["PER", "PER", "PER", "LOC"])
    assert counts(gold, mistyped) == counts(gold, gold, strict=True) == (1, 1, 1)
    assert counts(gold, mistyped, strict=True) == (1, 1, 0)
    assert counts(gold, record((0, 3, "at"), spans=[*SPANS[:3], (22, 27)]), strict=True) == (1, 1, 0)
    assert counts(gold, record((3, 0, "at")), strict=True, symmetric=["at"]) == (1, 1, 1)
    assert counts(record((0, 3, "at"), types=()), mistyped, strict=True) == (1, 1, 1)


def test_every_score_states_its_protocol():
    stated = match([record()], [record()], symmetric=["met"], protocol=["coarse labels"]).scores()["protocol"]
    for phrase in ("gold mentions", "direction counts", "counted once: met", "all pairs", "coarse labels"):
        assert phrase in stated
    assert match([record()], [record()], strict=True).scores()["protocol"].startswith("strict end-to-end")
    assert "gold mentions" not in match([record()], [record(spans=[(0, 7)])]).scores()["protocol"]


@pytest.mark.parametrize("gold", [[], [record(text="", spans=[])], [record(), record(id="r2")]])
def test_nothing_to_find_scores_zero(gold, capsys):
    scores = match(gold, gold).scores(intervals=True)
    assert scores["micro_f1"] == scores["macro_f1"] == 0
    print_scores(json.loads(json.dumps(scores, allow_nan=False)))
    assert "micro-F1" in capsys.readouterr().out


def half_found(size, document=lambda number: number):
    gold = [record((0, 1, "met"), id=number, document=document(number)) for number in range(size)]
    return gold, gold[: size // 2]


def test_intervals_agree_with_the_binomial_and_ignore_the_order_of_records():
    gold, predicted = half_found(400)
    intervals = match(gold, predicted).scores(intervals=True)["intervals"]
    assert intervals["recall"] == pytest.approx([0.451, 0.549], abs=0.008)
    assert match(gold[::-1], predicted).scores(intervals=True)["intervals"] == intervals


def test_intervals_resample_whole_documents():
    low, high = match(*half_found(400, lambda number: number // 50)).scores(intervals=True)["intervals"]["recall"]
    assert high - low > 0.5
    assert match(*half_found(4, lambda number: "one")).scores(intervals=True)["intervals"] == {}


def test_several_splits_are_reported_each_and_as_a_plain_mean(capsys):
    large, small = match(*half_found(10)).scores(intervals=True), match(*[[record((0, 1, "a\x1b[2J"))]] * 2).scores()
    assert mean_scores({"test": large}) == large
    mean = mean_scores({"test_a": large, "test_b": small})
    assert (mean["recall"], mean["splits"]) == (0.75, {"test_a": large, "test_b": small})
    print_scores(mean)
    text = capsys.readouterr().out
    assert re.search(r"== test_a ==.*95% interval.*== test_b ==.*== mean ==.*recall +75.00", text, re.DOTALL)
    assert "\x1b" not in text


triples = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from(["met", "near"])), max_size=12)


@settings(derandomize=True, database=None, deadline=None)
@given(triples, triples, st.permutations(range(4)))
def test_counts_equal_plain_set_arithmetic_in_any_entity_order(gold, predicted, order):
    def distinct(items):
        return {(frozenset(pair) if name == "near" else tuple(pair), name) for *pair, name in items}

    moved = [(order.index(head), order.index(tail), name) for head, tail, name in predicted]
    found = counts(record(*gold), record(*moved, spans=[SPANS[index] for index in order]), symmetric=["near"])
    assert found == (len(distinct(gold)), len(distinct(predicted)), len(distinct(gold) & distinct(predicted)))


def semeval_answers(path):
    for line in path.read_text().splitlines():
        number, label = line.split()
        name, _, direction = label.partition("(")
        relations = [] if name == "Other" else [(1, 0, name) if direction == "e2,e1)" else (0, 1, name)]
        yield record(*relations, id=number, pairs=[[0, 1]])


@pytest.mark.parametrize("case", [1, 2, 3, 5])
def test_the_semeval_organisers_cases_give_the_official_figures(public_corpora, case):
    folder = public_corpora / "semeval2010-scorer-cases"
    answers = (semeval_answers(folder / f"{name}{case}.txt") for name in ("answer_key", "proposed_answer"))
    scores = match(*answers).scores()
    official = (folder / f"result_scores{case}.txt").read_text().split("-- OFFICIAL >>>")[1]
    *per_type, micro, macro = re.findall(r"P =.*?([\d.]+)%.*?([\d.]+)%.*?([\d.]+)%", official)
    if case == 3:
        # One answer has a type that the key lacks. The official micro-average drops it; here it is a false positive.
        assert (micro[0], scores["per_type"]["Message-Topic"]["gold"]) == ("25.00", 0)
        micro = ("20.00", micro[1], "16.67")
    assert [f"{100 * scores[name]:.2f}" for name in ("precision", "recall", "micro_f1")] == list(micro)
    assert [f"{100 * scores[f'macro_{name}']:.2f}" for name in ("precision", "recall", "f1")] == list(macro)
    ours = [f"{100 * row['f1']:.2f}" for row in scores["per_type"].values() if row["gold"]]
    assert ours == [f1 for _, _, f1 in per_type[: len(ours)]]


def test_a_near_miss_of_a_judged_pair_is_wrong_and_not_unjudged():
    entities = [{"start": 0, "end": 3}, {"start": 8, "end": 11}, {"start": 12, "end": 15}]
    relations = [{"head": 0, "tail": 1, "type": "met"}, {"head": 0, "tail": 2, "type": "met"}]
    gold = {"id": 1, "text": "Ida met Bob Lee", "entities": entities[:2], "relations": relations[:1], "pairs": [[0, 1]]}
    predicted = gold | {"entities": [{"start": 0, "end": 2}, *entities[1:]], "relations": relations}
    assert match([gold], [predicted], strict=True).scores()["counts"] == {"gold": 1, "predicted": 1, "correct": 0}

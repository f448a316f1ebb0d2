import json
import re

import pytest

from hf_relx.cli.main import main
from tests.evaluation.records import record, write_jsonl


@pytest.fixture
def files(tmp_path):
    gold = [record((0, 1, "met"), id="a"), record((0, 3, "at"), id="b")]
    predicted = [record((0, 3, "at"), id="b", types=["LOC"]), record((1, 0, "met"), id="a")]
    return [write_jsonl(tmp_path / "gold.jsonl", gold), write_jsonl(tmp_path / "predicted.jsonl", predicted)]


@pytest.mark.parametrize(("options", "f1"), [([], 0.5), (["--symmetric", "met"], 1), (["--strict"], 0)])
def test_json_is_one_object_on_standard_output(files, capsys, options, f1):
    assert main(["score", *files, "--json", *options]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["micro_f1"] == scores["macro_f1"] == f1
    assert scores["intervals"]["micro_f1"][0] <= f1 <= scores["intervals"]["micro_f1"][1]


def test_the_table_shows_each_type_and_the_protocol(files, capsys):
    assert main(["score", *files]) == 0
    assert re.search(r"at +100.00.*met +0.00.*micro-F1 +50.00.*Protocol: gold", capsys.readouterr().out, re.DOTALL)


def test_a_misspelt_symmetric_type_is_refused(files, capsys):
    assert main(["score", *files, "--symmetric", "meet"]) == 1
    assert "'meet', which no relation has; the types are at, met" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (record(id="z"), r"bad.jsonl against .*gold.jsonl: predicted record 'z'"),
        (record((0, 9, "met"), id="a"), r"bad.jsonl, line 1.*'tail'"),
    ],
)
def test_bad_predictions_give_one_message_that_names_the_file(files, tmp_path, capsys, faulty, message):
    assert main(["score", files[0], write_jsonl(tmp_path / "bad.jsonl", [faulty])]) == 1
    printed = capsys.readouterr()
    assert not printed.out
    assert re.search(message, printed.err)


def test_an_empty_gold_file_is_refused(tmp_path, capsys):
    empty = write_jsonl(tmp_path / "empty.jsonl", [])
    assert main(["score", empty, empty]) == 1
    assert "empty.jsonl" in capsys.readouterr().err


@pytest.fixture
def score(tmp_path, command):
    def run(gold, predicted, *options):
        paths = write_jsonl(tmp_path / "gold.jsonl", gold), write_jsonl(tmp_path / "predicted.jsonl", predicted)
        status, output, errors = command("score", *paths, "--json", *options)
        return errors if status else json.loads(output)

    return run


@pytest.mark.parametrize("label", ["None", "no_relation", "n/a", "NO-REL", "<none>"])
def test_a_negative_label_earns_nothing_and_its_pair_stays_judged(score, label):
    gold = record((0, 1, "met"), (0, 2, label), (1, 2, label), pairs=[[0, 1]])
    scores = score([gold], [record((0, 1, label), (0, 2, "met"), (1, 2, label))])
    assert scores["counts"] == {"gold": 1, "predicted": 1, "correct": 0}
    assert f"read as no relation: {label}" in scores["protocol"]


def test_types_that_differ_only_in_spelling_are_one_and_are_spelt_as_in_gold(score):
    gold = record((0, 3, "works_for"), (0, 1, "Met"), (0, 2, "1"))
    predicted = record((0, 3, "Works For"), (1, 0, "met"), (0, 2, "-1"), types=["per", "Per", "per ", "org"])
    scores = score([gold], [predicted], "--strict", "--symmetric", "MET", "--negative_labels")
    assert {name: row["f1"] for name, row in scores["per_type"].items()} == {"-1": 0, "1": 0, "Met": 1, "works_for": 1}
    assert {name: row["f1"] for name, row in scores["mentions"]["per_type"].items()} == {"ORG": 1, "PER": 1}


def test_a_label_that_could_be_either_stops_the_command_until_it_is_settled(score):
    records = [record((0, 1, "positive"), (0, 2, "negative"))]
    assert re.search(r"gold.jsonl, record 'r1'.*'negative'.*--negative_labels", score(records, records))
    assert list(score(records, records, "--negative_labels")["per_type"]) == ["negative", "positive"]
    assert list(score(records, records, "--negative_labels", "negative")["per_type"]) == ["positive"]


def test_an_invalid_gold_record_is_skipped_with_its_prediction_only_when_asked(score):
    predicted = [record((0, 1, "met"), id=name) for name in "ab"]
    gold = [predicted[0], {**predicted[1], "text": 7}]
    assert "--skip_invalid" in score(gold, predicted)
    scores = score(gold, predicted, "--skip_invalid")
    assert scores["counts"] == {"gold": 1, "predicted": 1, "correct": 1}
    assert "left out of gold.jsonl: 1 invalid record" in scores["protocol"]
    assert "not in the gold data" in score(gold, [*predicted, record(id="c")], "--skip_invalid")


def test_the_sentence_gap_decides_what_counts_as_a_sentence_break(score):
    files = [record((0, 3, "at"))], [record(sentences=[[0, 11], [12, 27]])]
    assert score(*files, "--strict")["misses"]["sentence_break"] == 1
    assert score(*files, "--strict", "--max_sentence_gap", "1")["misses"]["sentence_break"] == 0


def test_a_type_that_only_facts_have_may_be_symmetric(score):
    gold, predicted = record((0, 1, "met")), record((0, 1, "met"))
    for one, (head, tail) in ((gold, (0, 1)), (predicted, (1, 0))):
        one["entities"] = [entity | {"entity": number} for number, entity in enumerate(one["entities"])]
        one["facts"] = [{"head": head, "tail": tail, "type": "ally"}]
    assert score([gold], [predicted], "--symmetric", "ally")["entity_level"]["micro_f1"] == 1

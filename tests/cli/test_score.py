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
    assert main(["score", *files, "--symmetric", "Met"]) == 1
    assert "['Met'], but the files' relation types are ['at', 'met']" in capsys.readouterr().err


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

import json
import re

import pytest

from hf_relx.cli.main import main
from tests.corpora.samples import IDA, as_brat, record, write, write_jsonl


@pytest.fixture
def check(capsys):
    def run(*arguments):
        status = main(["check", *map(str, arguments)])
        return status, capsys.readouterr().out

    return run


def relations(*labels):
    return [{"head": 0, "tail": 1, "type": label} for label in labels]


def test_a_clean_corpus_passes_with_its_counts(tmp_path, check):
    items = [record(IDA._replace(text=f"{IDA.text} {number}")) for number in range(15)]
    items[10:] = [item | {"relations": []} for item in items[10:]]
    status, out = check(write_jsonl(tmp_path / "a.jsonl", *items))
    assert status == 0 and "errors 0, warnings 0" in out
    assert re.search(r"records +15\nmentions +30\n.*\nrelations +10\n  leads +10\n", out)


def test_every_error_is_reported_at_once(tmp_path, check):
    lines = [json.dumps(record(id="a")), "{oops", json.dumps(record(text="Ida")), json.dumps(record(id="a"))]
    write(tmp_path / "train.jsonl", "\n".join(lines))
    write(tmp_path / "dev.jsonl", b"\xff")
    write(tmp_path / "test.jsonl", "")
    status, out = check(tmp_path)
    assert status == 1 and "errors 6" in out
    for said in ("line 2: not valid", "line 3: entities[0]", "line 3: entities[1]", "line 4: the id", "not UTF-8"):
        assert said in out


def test_brat_faults_are_all_named_by_line_without_knock_on_errors(tmp_path, check):
    as_brat(tmp_path, IDA)
    write(tmp_path / "doc.ann", "T1\tX 0 3\tEve\nT2\tX 0 3\tIda\nR1\tr Arg1:T1 Arg2:T2\nR2\tr Arg1:T2 Arg2:T7\n")
    write(tmp_path / "lone.ann", "")
    status, out = check(f"brat:{tmp_path}")
    assert status == 1 and "errors 3" in out
    assert "doc.ann, line 1" in out and "doc.ann, line 4" in out and "lone.txt is missing" in out


@pytest.mark.parametrize(
    ("items", "kind", "line"),
    [
        ([record(relations=relations("r", "r"))], "Duplicates", 1),
        ([record(), record()], "Duplicates", 2),
        ([record(), record(relations=[], pairs=[[1, 0]])], "Conflicting labels", 2),
        ([record(), record(relations=[])], "Conflicting labels", 2),
        ([record()], "Rare labels", 1),
        ([record(relations=[{"head": 1, "tail": 1, "type": "r"}])], "Relations out of reach", 1),
    ],
)
def test_doubtful_data_is_a_warning_with_its_place(tmp_path, check, items, kind, line):
    status, out = check(write_jsonl(tmp_path / "a.jsonl", *items))
    assert status == 0
    assert re.search(rf"Warning: {kind}.*\n  \S*a\.jsonl, line {line}: ", out)


def test_records_that_judge_different_pairs_of_one_text_do_not_conflict(tmp_path, check):
    items = [record(pairs=[[0, 1]]), record(IDA._replace(head=(9, 13)), relations=[], pairs=[[0, 1]])]
    assert "Conflicting" not in check(write_jsonl(tmp_path / "a.jsonl", *items))[1]


def test_rows_that_contradict_each_other_are_named(tmp_path, check):
    source = write(tmp_path / "a.csv", "text,head,tail,relation\nA b,A,b,r\nA b,A,b,NA\nA b,A,b,r\n")
    _, out = check(f"csv:{source}")
    assert "row 3: conflict" in out and "row 4: duplicate" in out


def test_text_shared_between_splits_is_named_and_long_lists_are_cut(tmp_path, check):
    write_jsonl(tmp_path / "train.jsonl", record())
    write_jsonl(tmp_path / "test.jsonl", *[record()] * 25)
    _, out = check(tmp_path)
    assert "Text in both train and test (25)" in out and "and 5 more" in out
    assert "more; --all" not in check(tmp_path, "--all")[1]


def test_too_many_candidate_pairs_is_an_error(tmp_path, check):
    crowded = {"text": "a " * 500, "entities": [{"start": 2 * n, "end": 2 * n + 1} for n in range(500)]}
    status, out = check(write_jsonl(tmp_path / "a.jsonl", crowded))
    assert status == 1 and re.search(r"line 1: .*limit of 100,000", out)


def test_the_materials_corpus_passes_as_it_lies(public_corpora, check):
    status, out = check(f"brat:{public_corpora / 'materials-brat'}")
    assert status == 0 and re.search(r"relations +9,571 +1,755 +2,936", out)


def test_several_labels_on_a_pair_are_no_conflict(tmp_path, check):
    assert "Conflicting" not in check(write_jsonl(tmp_path / "a.jsonl", record(relations=relations("r", "s"))))[1]


def test_a_type_that_is_marked_both_ways_gets_the_flag_suggested(tmp_path, check):
    both_ways = record(relations=[*relations("wed to", "leads"), {"head": 1, "tail": 0, "type": "wed to"}])
    source = write_jsonl(tmp_path / "a.jsonl", both_ways)
    assert re.findall("pass --symmetric (.*)", check(source)[1]) == ["'wed to'"]
    assert "pass --symmetric" not in check(source, "--symmetric", "wed to")[1]


def test_each_ambiguous_label_is_one_error_and_merged_spellings_are_noted(tmp_path, check):
    items = [record(relations=relations(label)) for label in ("Other", "Other", "0", "Works for", "works_for ")]
    status, out = check(write_jsonl(tmp_path / "a.jsonl", *items))
    assert status == 1 and "errors 2" in out and "'works_for ' were read as 'Works for'" in out


def test_like_errors_are_capped_and_do_not_hide_another_kind(tmp_path, check):
    items = [record(entities=[{"start": 0, "end": 99 + n}], relations=[]) for n in range(50)]
    _, out = check(write_jsonl(tmp_path / "a.jsonl", *items, {"entities": []}))
    assert out.count("past the end") == 20 and "and 30 more" in out and "'text' is missing" in out


def test_what_skip_invalid_leaves_out_is_listed_and_is_no_error(tmp_path, check):
    status, out = check(write_jsonl(tmp_path / "a.jsonl", record(), {"entities": []}), "--skip_invalid")
    assert status == 0 and re.search(r"Invalid records that were left out \(1\)\n.*line 2", out)


def test_a_corpus_with_nothing_marked_or_nothing_unrelated_is_pointed_out(tmp_path, check):
    assert "no mentions and no relations" in check(write_jsonl(tmp_path / "a.jsonl", {"text": "a", "entities": []}))[1]
    source = write_jsonl(tmp_path / "a.jsonl", record(pairs=[[0, 1]]))
    assert "Add texts in which two marked mentions are unrelated\n" in check(source)[1]
    third = record(pairs=[[0, 1]])
    third["entities"].append({"start": 9, "end": 13})
    assert "unlisted_pairs=unrelated" in check(source := write_jsonl(source, third))[1]
    assert "Few unrelated" not in check(source, "--reader_options", "unlisted_pairs=unrelated")[1]


def test_a_corpus_in_which_every_sentence_has_a_relation_is_pointed_out(tmp_path, check):
    items = [record(IDA._replace(text=f"{IDA.text[:-1]} {number}.")) for number in range(40)]
    source = write_jsonl(tmp_path / "a.jsonl", *items)
    assert "40 of the 40 training sentences have a relation" in check(source)[1]
    assert "model-labelled" not in check(source)[1]
    for quiet in ({"pairs": [[0, 1]]}, {"text": "Ida Voss runs Pike & Reed now. It is raining."}):
        assert "have a relation" not in check(write_jsonl(source, *(item | quiet for item in items)))[1]
    screened = {"text": "Ida Voss runs Pike & Reed now. It is raining.", "sentences": [[0, 30], [31, 45]]}
    for unread in ([1], [0, 1]):
        write_jsonl(source, *(item | screened | {"unread_sentences": unread} for item in items))
        assert "40 of the 40 training sentences have a relation" in check(source)[1]
    ordinary = [{"text": f"It rained for {days} days.", "entities": [], "model_labelled": True} for days in (2, 3)]
    _, out = check(write_jsonl(source, *items, *ordinary))
    assert "have a relation" not in out and re.search(r"records +42\n  model-labelled +2\n", out)

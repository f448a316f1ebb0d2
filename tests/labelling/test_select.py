import pytest

import hf_relx
from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_records
from hf_relx.labelling import select
from hf_relx.labelling.passages import passages_of
from tests import toy
from tests.corpora.samples import read


def texts(folder, *given):
    return toy.write_jsonl(folder / "pool.jsonl", [{"text": text} for text in given])


def shortlisted(count, *offers):
    shortlist = select._Shortlist(count, [], "en")
    for number, (text, doubt) in enumerate(offers):
        shortlist.offer({"id": number, "text": text, "relations": []}, doubt)
        assert len(shortlist._kept) + len(shortlist._waiting) <= count + select._COMPARED_AT_ONCE
    return [passage["text"] for passage in shortlist.best()]


def test_near_copies_do_not_crowd_out_other_doubtful_passages(monkeypatch):
    monkeypatch.setattr(select, "_COMPARED_AT_ONCE", 10)
    copies = [(f"Order {n} went from Norvik to Oslo by sea.", 5.0) for n in range(100)]
    offers = [("Mei runs Delta.", 2.0), ("Kofi left Lima.", 0.1), *copies, ("Tom married Ana.", 3.0)]
    assert shortlisted(3, *offers) == [copies[0][0], "Tom married Ana.", "Mei runs Delta."]


def test_doubt_is_highest_at_even_odds_and_grows_with_mentions_not_pairs():
    def doubt(score, names):
        relations = [{"head": a, "tail": b, "score": score} for a in range(names) for b in range(a)]
        return select._doubts([{"entities": [{}] * names, "relations": relations}])[0]

    assert doubt(0.5, 2) > max(doubt(0.05, 2), doubt(0.95, 2)) and doubt(0.5, 20) == 10 * doubt(0.5, 2)


def test_the_passages_with_names_are_chosen_and_carry_the_models_suggestions(trained, tmp_path):
    plain = ["today again.", "as expected, quietly.", "last year in the end."]
    named = ["Mei runs Norvik today, says Kofi.", "Tom Hale painted Lima again.", "Orbit Labs is run by Ana Ruiz."]
    pool = texts(tmp_path, *plain, *named, named[0].replace(",", ""))
    chosen = hf_relx.select(trained("cnn"), pool, count=3, output=tmp_path / "next.jsonl")
    assert {record["text"].replace(",", "") for record in chosen} == {text.replace(",", "") for text in named}
    predicted = hf_relx.Extractor.from_pretrained(trained("cnn")).predict([record["text"] for record in chosen])
    assert list(map(toy.triples, chosen)) == list(map(toy.triples, predicted)) and any(map(toy.triples, chosen))
    assert all(record["model_labelled"] for record in read(tmp_path / "next.jsonl"))


def test_nothing_labelled_or_held_out_is_chosen(trained, tmp_path, command):
    long = "Omar Lund runs Delta Mills as expected, says Tom Hale last year."
    annotated = toy.record(("Mei", "PER"), " married ", ("Kofi", "PER"), ".", relations=[(0, 1, "spouse")])
    pool = [{"text": text} for text in (f"Mei left. {long}", "KOFI runs Norvik!", "Ana Ruiz lives in Lima.")]
    toy.write_jsonl(tmp_path / "corpus" / "train.jsonl", [*pool, annotated])
    toy.write_jsonl(tmp_path / "corpus" / "test.jsonl", [{"text": long}])
    done = texts(tmp_path, "Kofi runs Norvik.")
    arguments = ("select", trained("cnn"), tmp_path / "corpus", "--count", 9, "--leave_out", done, "--num_workers", 1)
    status, _, errors = command(*arguments, "--output", f"doccano:{tmp_path}/tasks.jsonl")
    assert status == 0 and "only 1 passages" in errors
    assert [task["text"] for task in toy.read_jsonl(tmp_path / "tasks.jsonl")] == ["Ana Ruiz lives in Lima."]
    assert "--overwrite" in command(*arguments, "--output", f"doccano:{tmp_path}/tasks.jsonl")[2]
    assert "also the input" in command(*arguments, "--output", done, "--overwrite")[2]
    with pytest.raises(InputError, match="no text that is not already labelled"):
        hf_relx.select(trained("cnn"), done, count=1, leave_out=[done])


def test_a_model_that_finds_no_mentions_chooses_among_given_ones(trained, tmp_path):
    pool = toy.write_jsonl(tmp_path / "pool.jsonl", [row | {"relations": []} for row in toy.records(20, seed=7)])
    chosen = hf_relx.select(trained("loglinear"), pool, count=8)
    assert len(chosen) == 8 and any(record["relations"] for record in chosen)


def test_an_export_and_two_workers_choose_as_the_model_does(trained, tmp_path):
    hf_relx.export(trained("cnn"), tmp_path / "exported")
    pool = texts(tmp_path, *(row["text"] for row in toy.records(700, seed=9)))
    ours = hf_relx.select(trained("cnn"), pool, count=5)
    theirs = hf_relx.select(tmp_path / "exported", pool, count=5, num_workers=2)
    assert [record["id"] for record in ours] == [record["id"] for record in theirs]


def test_a_passage_keeps_the_labels_that_lie_inside_it():
    parts = [("Mei", "PER"), " runs ", ("Norvik", "ORG"), ". ", ("Kofi", "PER"), " lives in ", ("Lima", "LOC"), "."]
    relations = [(0, 1, "leads"), (2, 3, "lives in"), (0, 2, "knows")]
    record = toy.record(*parts, relations=relations, pairs=[[0, 2], [2, 3], [0, 1]], model_labelled=True)
    first, second = normalize_records(passages_of([record], 20))
    assert toy.triples(first) == [("Mei", "leads", "Norvik")] and toy.triples(second) == [("Kofi", "lives in", "Lima")]
    assert (second["id"], second["document"], second["pairs"], second["model_labelled"]) == (
        "r:17",
        "r",
        [[0, 1]],
        True,
    )


def test_skip_invalid_holds_for_the_corpora_that_are_left_out(trained, tmp_path):
    pool = texts(tmp_path, "Mei runs Norvik.", "Kofi lives in Lima.", 7)
    done = toy.write_jsonl(tmp_path / "done.jsonl", [{"text": "Mei runs Norvik."}, {"text": 7}])
    chosen = hf_relx.select(trained("cnn"), pool, count=2, leave_out=[done], skip_invalid=True)
    assert [record["text"] for record in chosen] == ["Kofi lives in Lima."]

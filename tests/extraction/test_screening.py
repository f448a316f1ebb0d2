"""A fast model picks the sentences that another reads."""

import json
import shutil

import pandas
import pytest
from transformers import pipeline

import hf_relx
from hf_relx import Extractor, InputError
from hf_relx.extraction.screening import fit_screening
from hf_relx.text.layout import Layout
from hf_relx.training.data.rows import _READ_FIELDS
from tests import toy
from tests.processes import ROOT, python, without

DULL = "Again quietly in the end."
TEXT = f"{DULL} Mei runs Norvik today. {DULL} {DULL} {DULL} Kofi lives in Oslo again."


def changed(model, folder, language="en", **fields):
    """A copy of a model with other fields in its first head."""
    config = json.loads((shutil.copytree(model, folder) / "config.json").read_text())
    config["heads"][0] |= fields
    (folder / "config.json").write_text(json.dumps(config | {"language": language}))
    return folder


@pytest.fixture
def strict(trained, tmp_path):
    """A screen that passes nothing."""
    return changed(trained("cnn"), tmp_path / "strict", screening={"passing_score": 2, "recall": 0.25, "relations": 8})


@pytest.mark.parametrize(
    ("scores", "passing", "recall"),
    [
        ([0.01, 0.02, 0.03] + [0.5] * 297, 0.03, 298 / 300),
        ([0] * 100 + [0.01, 0.02, 0.03] + [0.5] * 297, 0.03, 298 / 400),
        ([0.04] * 50, 0, 1),
        ([0] * 100, 0, 0),
        ([0.9] * 300, 0.05, 1),
    ],
)
def test_the_passing_score_loses_one_in_a_hundred_of_the_relations_that_could_pass(scores, passing, recall):
    fitted = fit_screening(scores)
    assert 0 < fitted.passing_score == pytest.approx(passing, abs=1e-6) and fitted.recall == recall


@pytest.mark.parametrize("name", ["transformer", "lrfcm+loglinear"])
def test_a_screen_skips_dull_sentences_and_keeps_the_relations(name, trained, strict):
    extractor = Extractor.from_pretrained(trained(name), screen=trained("cnn"))
    screened, whole = extractor.predict(TEXT), extractor.predict(TEXT, screen=None)
    assert screened["unread_sentences"] == [0, 2, 3, 4] and "unread_sentences" not in whole
    assert screened["sentences"] == whole["sentences"] and toy.triples(screened) == toy.triples(whole) != []
    assert extractor.predict(TEXT, screen=strict)["entities"] == []
    assert extractor.predict(["", " "])[0]["unread_sentences"] == []


def test_a_tagger_sees_only_what_passed_and_given_mentions_are_not_screened(trained, strict):
    seen, extract = [], pipeline("relation-extraction", model=str(trained("gru")), screen=trained("cnn"))
    extract(TEXT, tagger=lambda sentence: seen.append(sentence) or [])
    assert seen == ["Mei runs Norvik today.", "Kofi lives in Oslo again."]
    given = toy.records(6)
    assert extract(given, screen=strict) == extract(given, screen=None)


def test_a_model_that_crosses_sentences_reads_those_within_its_reach(trained, parts, tiny, tmp_path):
    model = tmp_path / "model"
    hf_relx.train(data=parts / "news", output_dir=model, max_sentence_gap=1, num_train_epochs=6, **tiny("cnn"))
    text = f"{DULL} {DULL} {DULL} Mei runs Norvik today. {DULL} {DULL}"
    record = Extractor.from_pretrained(model, screen=model).predict(text)
    assert record["unread_sentences"] == [0, 1, 5]
    layout = Layout(record, gap=1)
    assert [block.words for block in layout.blocks] == [layout.words_of(range(2, 5))]
    with pytest.raises(InputError, match="train the screen with --max_sentence_gap 1"):
        Extractor.from_pretrained(model, screen=trained("cnn")).predict(text)


def test_a_screen_that_would_lose_relations_unnoticed_is_refused(trained, tmp_path):
    several = Extractor.from_pretrained(trained("gru", "news", "trade"), screen=trained("cnn"))
    assert several.predictor(schema="news").screen
    for schema, screen, cause in [
        ("trade", trained("cnn"), "would skip relations of owns"),
        ("news", changed(trained("cnn"), tmp_path / "german", "de"), "reads the language de"),
        ("news", trained("gru"), "no passing score"),
    ]:
        with pytest.raises(InputError, match=cause):
            several.predictor(schema=schema, screen=screen)
    released = ROOT / "tests" / "models" / "version2" / "cnn"
    with pytest.raises(InputError, match="Train it again"):
        Extractor.from_pretrained(released, screen=released).predict(TEXT)


def test_commands_say_what_was_skipped_and_another_screen_starts_afresh(trained, parts, strict, command, tmp_path):
    rows, screen = [{"text": TEXT + " " * 15_000}] * 9, shutil.copytree(trained("cnn"), tmp_path / "screen")
    path, output = toy.write_jsonl(tmp_path / "in.jsonl", [*rows, {"text": 5}]), tmp_path / "out.csv"
    arguments = ("predict", trained("transformer"), path, "--screen", screen, "--output")
    command(*arguments, output, "--num_workers", 1)
    assert "Resuming" in command(*arguments, output, "--num_workers", 2)[2]
    assert "also the input" in command(*arguments, screen / "config.json")[2]

    toy.write_jsonl(path, rows)
    errors = command(*arguments, tmp_path / "two.csv", "--num_workers", 2)[2]
    assert "skipped 36 of 54 sentences" in errors and len(pandas.read_csv(tmp_path / "two.csv")) == 18
    shutil.copy(strict / "config.json", screen)
    errors = command(*arguments, output)[2]
    assert "Resuming" not in errors and "lost 75.0% of 8 relations" in errors and pandas.read_csv(output).empty

    scores = hf_relx.evaluate(trained("transformer"), parts / "news", screen=strict)
    assert scores["recall"] > 0 == scores["end_to_end"]["recall"] and "screen" in scores["end_to_end"]["protocol"]


def test_commands_count_only_what_they_screened(trained, parts, strict, command, tmp_path):
    def said(name, corpus, *more):
        return command(name, trained("cnn"), corpus, "--screen", strict, *more)[2]

    texts, found = toy.write_jsonl(tmp_path / "in.jsonl", [{"text": TEXT}]), tmp_path / "found.jsonl"
    assert "skipped 6 of 6 sentences\n" in said("predict", texts, "--output", found)
    assert "Nothing was screened" in (again := said("predict", found)) and "skipped" not in again
    assert (scored := said("evaluate", parts / "news")).count("The screen skipped") == 1 and "Nothing" not in scored
    selected = said("select", texts, "--count", 1, "--output", tmp_path / "next.jsonl")
    assert "75.0% of 8 relations" in selected and "skipped 6 of 6" in selected

    rows = [{"text": TEXT + " " * 15_000}] * 9
    resumable = toy.write_jsonl(texts, [*rows, {"text": 5}]), "--output", tmp_path / "out.jsonl", "--num_workers", 1
    said("predict", *resumable)
    toy.write_jsonl(texts, [*rows, {"text": TEXT}])
    assert "skipped 6 of 6 sentences since resuming" in said("predict", *resumable)


def test_unread_sentences_are_neither_learnt_nor_offered_as_empty(trained, strict, command, tmp_path):
    extractor = Extractor.from_pretrained(trained("cnn"), screen=trained("cnn"))

    def sentences_learnt(record):
        kept = {name: record[name] for name in _READ_FIELDS if name in record}
        return len(list(extractor.featurizer.span_training_rows([kept], 0, 512)))

    record = extractor.predict(TEXT)
    assert sentences_learnt(record) == 2
    assert sentences_learnt(record | {"entities": [*record["entities"], {"start": 0, "end": 5, "type": "PER"}]}) == 3

    path = toy.write_jsonl(tmp_path / "found.jsonl", [extractor.predict(TEXT, screen=strict)])
    assert "Predict without --screen" in command("convert", path, "--output", f"doccano:{tmp_path}/tasks")[2]
    (offered,) = hf_relx.select(trained("cnn"), path, count=1, screen=strict)
    assert len(offered["relations"]) == 2 and "unread_sentences" not in offered
    with pytest.raises(InputError, match="indexes into the 6 sentences"):
        extractor.predict(record | {"unread_sentences": [6]})


def test_an_exported_screen_needs_no_torch(trained, tmp_path):
    released = ROOT / "tests" / "models" / "version2" / "cnn-onnx"
    changed(released, tmp_path / "fast", screening={"passing_score": 2, "recall": 0, "relations": 1})
    code = "import hf_relx; print(hf_relx.Extractor.from_pretrained(sys.argv[1], screen='fast').predict('Mei ran.'))"
    assert "'unread_sentences': [0]" in python(without("torch", "transformers") + code, released, cwd=tmp_path)

"""Models on text as documents have it."""

import pytest
import torch
from safetensors.torch import load_file

import hf_relx
from benchmarks.messy_text import CHANGES, changed
from hf_relx import Extractor
from hf_relx.data.record import span_of, without_mentions
from tests import toy
from tests.processes import ROOT
from tests.text.test_reading import SEEN_THROUGH

RELEASED = ROOT / "tests" / "models" / "version2"


@pytest.mark.parametrize("name", ["cnn", "transformer:bpe", "lrfcm+loglinear", "gru", "tagger", "released export"])
def test_marks_change_no_relation_and_mentions_point_at_the_users_text(name, trained, tagger):
    folder = RELEASED / "cnn-onnx" if name == "released export" else trained("lrfcm" if name == "tagger" else name)
    extractor = Extractor.from_pretrained(folder, tagger=tagger if name == "tagger" else None)
    as_input = (lambda record: record) if name == "gru" else without_mentions
    plain = extractor.predict([as_input(record) for record in toy.records(12, 4)])
    assert sum(len(record["relations"]) for record in plain) > 5
    for change in (CHANGES[name] for name in SEEN_THROUGH if "accents" not in name):
        expected = [changed(record, change) for record in plain]
        for record in expected:
            del record["sentences"]
            for entity in record["entities"]:
                entity["text"] = record["text"][slice(*span_of(entity))]
        for found, record in zip(extractor.predict(list(map(as_input, expected))), expected, strict=True):
            assert (found["entities"], found["relations"]) == (record["entities"], record["relations"])


@pytest.mark.parametrize("name", ["cnn", "lrfcm"])
def test_a_corpus_with_markup_trains_the_same_model(name, tiny, tmp_path):
    for change in ("None", "Names in Markdown links"):
        corpus = toy.write_jsonl(tmp_path / "news.jsonl", [changed(row, CHANGES[change]) for row in toy.records(48)])
        toy.write_jsonl(tmp_path / "corpus" / "validation.jsonl", toy.records(12, 1))
        corpus.replace(tmp_path / "corpus" / "train.jsonl")
        hf_relx.train(data=tmp_path / "corpus", output_dir=tmp_path / change, num_train_epochs=1, **tiny(name))
    torch.testing.assert_close(*(load_file(path) for path in tmp_path.glob("N*/model.safetensors")))


@pytest.mark.parametrize("name", ["cnn", "transformer", "lrfcm+loglinear"])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_lower_case_and_capitals_are_read(name, case, trained, tmp_path):
    rows = [row | {"text": case(row["text"])} for row in toy.records(30, 2)]
    scores = hf_relx.evaluate(trained(name), toy.write_jsonl(tmp_path / "test.jsonl", rows))
    assert scores["end_to_end"]["micro_f1"] > 0.8


def test_a_sentences_full_stop_is_no_part_of_a_name_but_an_abbreviations_is(tiny, tmp_path):
    def rows(seed):
        places = ["Oslo.", "Lima.", "Norvik Corp.", "U.S."]
        made = [
            toy.record((name, "PER"), " lives in ", (place, "LOC"), relations=[(0, 1, "lives in")])
            for name in toy.NAMES["PER"]
            for place in places
        ]
        return [row | {"id": number} for number, row in enumerate(made + toy.records(60, seed)[4::6] * 2)]

    for seed, split in enumerate(("train", "validation")):
        toy.write_jsonl(tmp_path / "corpus" / f"{split}.jsonl", rows(seed))
    results = hf_relx.train(data=tmp_path / "corpus", output_dir=tmp_path / "model", num_train_epochs=6, **tiny("cnn"))
    assert results["scores"]["corpus"]["validation"]["end_to_end"]["micro_f1"] > 0.9
    # Here every related place ends in a full stop, so the model is unsure of a pair without one.
    predict = Extractor.from_pretrained(tmp_path / "model", threshold=0).predict
    for written, name in (("Oslo.", "Oslo"), ("Norvik Corp.", "Norvik Corp."), ("U.S.", "U.S.")):
        assert toy.triples(predict(f"Mei lives in {written}")) == [("Mei", "lives in", name)]
    tokenised = {"text": "Mei lives in Oslo.", "tokens": [[0, 3], [4, 9], [10, 12], [13, 18]]}
    assert toy.triples(predict(tokenised)) == [("Mei", "lives in", "Oslo.")]


@pytest.mark.parametrize("name", ["cnn", "lrfcm+loglinear"])
def test_in_a_long_list_only_neighbours_are_paired_and_the_rest_are_counted(name, trained, caplog):
    extractor = Extractor.from_pretrained(trained(name))
    record = extractor.predict(", says ".join(["Mei", "Kofi"] * 200), threshold=0)
    mentions, pairs = len(record["entities"]), len(record["relations"])
    assert mentions > 350 and pairs <= 3 * mentions
    counted = [int(message.split()[2].replace(",", "")) for message in caplog.messages if "skipped" in message]
    assert "long list of names" in caplog.text and pairs + sum(counted) == mentions * (mentions - 1) // 2


@pytest.mark.parametrize("options", [{}, {"multi_label": True}, {"argument_types": False}], ids=str)
def test_a_relation_is_predicted_only_between_the_types_that_it_had(options, parts, tiny, tmp_path):
    hf_relx.train(data=parts / "news", output_dir=tmp_path, num_train_epochs=3, **tiny("lrfcm"), **options)
    predict = Extractor.from_pretrained(tmp_path, threshold=0).predict
    found = predict(toy.record(("Oslo", "LOC"), " lives in ", ("Lima", "LOC"), " today."))
    assert bool(found["relations"]) == ("argument_types" in options)
    if "argument_types" not in options:
        found = predict(toy.record(("Oslo", "LOC"), " lives in ", ("Mei", "PER"), " today."))
        assert toy.triples(found) == [("Mei", "lives in", "Oslo")]

"""The GPU check and the base corpus."""

import gzip
import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import hf_relx
from hf_relx import Extractor, InputError
from scripts import base_corpus
from tests import toy
from tests.processes import ROOT, python


def test_the_gpu_check_resumes_and_predicts_without_spacy():
    code = "import sys, benchmarks.gpu_check as check; check.main(); assert 'spacy' not in sys.modules"
    cases = ("transformer", "gru, two schemas")
    table = python(code, "--allow_cpu", "--width", 24, "--only", *cases, cwd=ROOT)
    for case in cases:
        assert f"| {case} | 100.0% of " in table


def mention(sentence, word, kind):
    return {"sent_id": sentence, "pos": [word, word + 1], "type": kind}


DOCUMENT = {
    "sents": [["Mei", "runs", "Norvik", "."], ["Oslo", "is", "cold", "."], ["In", "Oslo", "lives", "Mei", "."]],
    "vertexSet": [
        [mention(0, 0, "PER"), mention(2, 3, "PER")],
        [mention(0, 2, "ORG")],
        [mention(1, 0, "LOC"), mention(2, 1, "LOC")],
    ],
    "labels": [
        {"h": 0, "t": 1, "r": "P108", "evidence": [0]},
        {"h": 1, "t": 0, "r": "P112", "evidence": []},
        {"h": 0, "t": 2, "r": "P551", "evidence": [1]},
        {"h": 1, "t": 2, "r": "P159", "evidence": [0, 2]},
    ],
}


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    for name in base_corpus.BLOB_IDS:
        (tmp_path / "source" / name).write_text(json.dumps([DOCUMENT]))
    return tmp_path / "source"


def written_triples(output, source, monkeypatch, *flags):
    monkeypatch.setattr(sys, "argv", ["base_corpus.py", str(output), "--source", str(source), *map(str, flags)])
    base_corpus.main()
    return list(map(toy.triples, toy.read_jsonl(output / "train.jsonl")))


def test_the_base_corpus_is_the_sentences_with_two_mentions_and_what_they_are_evidence_of(
    source, tmp_path, monkeypatch
):
    expected = [[("Mei", "employer", "Norvik"), ("Norvik", "founded by", "Mei")], []]
    assert written_triples(tmp_path / "corpus", source, monkeypatch) == 2 * expected
    assert len(toy.read_jsonl(tmp_path / "corpus" / "test.jsonl")) == 3
    (source / "train_revised.json").unlink()
    assert written_triples(tmp_path / "corpus", source, monkeypatch) == expected


def test_a_fact_with_no_evidence_is_stated_only_by_the_one_sentence_that_could():
    twice = DOCUMENT["vertexSet"][2] + [mention(0, 1, "LOC")]
    labels = [{"h": 0, "t": 1, "r": "P108", "evidence": []}, {"h": 0, "t": 2, "r": "P551", "evidence": []}]
    document = {"vertexSet": [*DOCUMENT["vertexSet"][:2], twice], "labels": labels}
    assert base_corpus.stating_sentences(document) == {frozenset((0, 1)): {0}, frozenset((0, 2)): set()}


def test_the_base_corpus_leaves_out_documents_with_test_text(source, tmp_path, monkeypatch):
    leaky = DOCUMENT | {"sents": [*DOCUMENT["sents"], ["A", "sentence", "long" * 12]]}
    (source / "test_revised.json").write_text(json.dumps([leaky]))
    (tmp_path / "other.json.gz").write_bytes(gzip.compress(json.dumps([leaky, DOCUMENT, DOCUMENT]).encode()))
    assert len(written_triples(tmp_path / "corpus", source, monkeypatch, "--train", tmp_path / "other.json.gz")) == 6


def test_a_download_must_be_the_pinned_file(source, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(InputError, match="not the pinned file"):
            written_triples(tmp_path / "corpus", address, monkeypatch)
        assert not list(tmp_path.glob("redocred/*"))
        blob_id = subprocess.check_output(["git", "hash-object", source / "dev_revised.json"], text=True).strip()
        monkeypatch.setattr(base_corpus, "BLOB_IDS", dict.fromkeys(base_corpus.BLOB_IDS, blob_id))
        assert len(written_triples(tmp_path / "corpus", address, monkeypatch)) == 4
        server.shutdown()


@pytest.mark.parametrize("family", ["transformer", "cnn"])
def test_a_base_describes_its_labels_and_passes_on_its_credit(family, parts, tiny, command, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    flags = [part for name, value in tiny(family).items() if name != "model" for part in (f"--{name}", value)]
    flags += ["--data", f"redocred={parts}/news", "--output_dir", tmp_path / "base", "--num_train_epochs", 1]
    assert command("train", f"recipes/base-{family}.yaml", *flags)[0] == 0
    settings = Extractor.from_pretrained(tmp_path / "base").settings
    assert settings.family == family and settings.label_descriptions["PER"] == "a person, people"
    for base, model in (("base", "child"), ("child", "grandchild")):
        hf_relx.train(data=parts / "trade", init_from=tmp_path / base, output_dir=tmp_path / model, num_train_epochs=1)
    for model in ("base", "child", "grandchild"):
        assert (tmp_path / model / "README.md").read_text().count("Re-DocRED, by Tan") == 1

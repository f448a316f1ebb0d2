"""An `Extractor` in other people's worker processes."""

import pickle
import re
import shutil

import pytest
import spacy
from datasets.fingerprint import Hasher
from transformers import pipeline

from hf_relx import Extractor, InputError, to_triples
from tests import toy
from tests.extraction.test_screening import changed
from tests.processes import ROOT, python

RELEASED = ROOT / "tests" / "models" / "version2"
TEXT = "Mei runs Norvik today."


def test_a_pickle_holds_no_token_or_weights_and_opens_once_from_any_folder(trained, tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "cnn-onnx", tmp_path / "exported")
    shutil.copytree(trained("cnn"), tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    extractors = [
        Extractor.from_pretrained("exported", threshold=0, token="hf_secret"),
        Extractor.from_pretrained("model", screen="model", token="hf_secret"),
    ]
    expected = [extractor.predict(TEXT) for extractor in extractors]
    monkeypatch.chdir(ROOT)
    for pickled, record in zip(map(pickle.dumps, extractors), expected, strict=True):
        assert len(pickled) < 1000 and b"hf_secret" not in pickled
        assert pickle.loads(pickled) is pickle.loads(pickled)
        assert pickle.loads(pickled).predict(TEXT) == record


@pytest.fixture
def relative(tmp_path, monkeypatch):
    """The options for an exported screen and a tagger that are in the working folder."""
    changed(RELEASED / "cnn-onnx", tmp_path / "fast", screening={"passing_score": 0, "recall": 1, "relations": 1})
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Mei"}])
    nlp.to_disk(tmp_path / "ruler")
    monkeypatch.chdir(tmp_path)
    return {"screen": "fast", "tagger": "ruler"}


def test_a_relative_screen_and_tagger_are_found_after_a_change_of_folder(trained, relative, monkeypatch):
    extractor = Extractor.from_pretrained(trained("cnn"), **relative)
    extract = pipeline("relation-extraction", model=str(trained("cnn")), **relative)
    stream = Extractor.from_pretrained(trained("cnn")).predict(iter([TEXT]), **relative)
    monkeypatch.chdir(ROOT)
    for record in (extractor.predict(TEXT), extract(TEXT), next(stream)):
        assert record["unread_sentences"] == [] and [entity["text"] for entity in record["entities"]] == ["Mei"]


def test_a_pipeline_pickles_after_it_has_opened_its_screen_and_tagger(trained, relative):
    extract = pipeline("relation-extraction", model=str(trained("cnn")), **relative)
    record = extract(TEXT)
    assert pickle.loads(pickle.dumps(extract))(TEXT) == record


def test_the_fingerprint_follows_the_files_and_the_options_and_a_stale_pickle_is_refused(trained, tmp_path):
    model, screen = (shutil.copytree(trained("cnn"), tmp_path / name) for name in ("model", "screen"))

    def fingerprint(**options):
        return Hasher.hash(Extractor.from_pretrained(model, **options))

    used = Extractor.from_pretrained(model)
    used.predict(TEXT)
    assert Hasher.hash(used) == fingerprint()
    seen = [fingerprint(), fingerprint(threshold=0.5), fingerprint(screen=screen)]
    for folder in (screen, model):
        shutil.rmtree(folder)
        shutil.copytree(trained("transformer"), folder)
        seen.append(fingerprint(screen=screen))
    assert len({*seen, fingerprint()}) == 6
    with pytest.raises(InputError, match="has changed since it was opened"):
        pickle.loads(pickle.dumps(used))


@pytest.mark.parametrize("exported", [False, True])
def test_the_docs_example_runs_beside_its_parents_threads_and_after_empty_batches(exported, trained, tmp_path):
    model = shutil.copytree(RELEASED / "cnn-onnx" if exported else trained("cnn"), tmp_path / "runs" / "mine")
    texts = [record["text"] for record in toy.records(6)]
    rows = [{"id": number, "text": text} for number, text in enumerate(["Again."] * 2100 + texts)]
    toy.write_jsonl(tmp_path / "articles.jsonl", rows)
    (code,) = re.findall(r"```python\n(import datasets.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    busy = "" if exported else "import torch; torch.ones(1 << 20).exp()\n"
    # The second time, the result comes from the cache.
    check = f"first = triples\n{code}print(triples[:]['head'].tolist(), triples.cache_files == first.cache_files)"
    expected = to_triples(Extractor.from_pretrained(model).predict(texts))["head"].tolist()
    assert expected and python(busy + code + check, cwd=tmp_path, OMP_NUM_THREADS=2) == f"{expected} True\n"

"""An `Extractor` in other people's worker processes."""

import pickle
import re
import shutil

import pytest
from datasets.fingerprint import Hasher

from hf_relx import Extractor, InputError
from tests import toy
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


def test_the_docs_example_of_datasets_runs_though_its_first_batches_have_no_relations(trained, tmp_path):
    shutil.copytree(trained("cnn"), tmp_path / "runs" / "mine")
    rows = [{"id": number, "text": TEXT if number >= 1200 else "Again."} for number in range(2100)]
    toy.write_jsonl(tmp_path / "articles.jsonl", rows)
    (code,) = re.findall(r"```python\n(import datasets.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    check = "print(len(triples), triples[0]['head'], triples.features['score'].dtype)"
    assert python(code + check, cwd=tmp_path, OMP_NUM_THREADS=2) == "900 Mei float64\n"

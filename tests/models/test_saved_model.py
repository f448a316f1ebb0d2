"""What a saved folder may and may not make the installed package do."""

import json
import re
import shutil
import sys

import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, pipeline
from transformers.dynamic_module_utils import get_imports

import hf_relx
from hf_relx import InputError
from tests import toy
from tests.processes import WITHOUT_PACKAGE, python


@pytest.fixture
def edited(trained, tmp_path):
    def copy(**changes):
        folder = shutil.copytree(trained("lrfcm"), tmp_path / "edited")
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
        return folder

    return copy


def test_a_config_cannot_name_a_package_for_spacy_to_import(edited, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    extract = pipeline("relation-extraction", model=str(edited(spacy_pipeline="planted", tagger="planted")))
    for given in (toy.records(1), "Mei runs Norvik."):
        with pytest.raises(InputError, match="python -m spacy download planted"):
            extract(given)


def test_the_installed_package_never_runs_the_folders_code(edited, command, parts):
    folder = edited()
    for code in folder.rglob("*.py"):
        code.write_text("raise SystemExit('ran')")
    assert pipeline("relation-extraction", model=str(folder))(toy.records(1)[0])["relations"]
    assert command("evaluate", folder, parts / "news")[0] == 0


def test_a_later_format_version_is_refused(edited, trained):
    assert json.loads((trained("lrfcm") / "config.json").read_text())["format_version"] == 3
    with pytest.raises(InputError, match="format version 4"):
        AutoModel.from_pretrained(edited(format_version=4))


def test_missing_weights_are_refused(edited):
    folder = edited()
    weights = load_file(folder / "model.safetensors")
    del weights["features.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"lack features\.weight"):
        AutoModel.from_pretrained(folder)


def test_weights_that_load_but_are_not_the_saved_ones_are_refused(edited, trained, command, parts):
    folder = edited()
    content = (folder / "model.safetensors").read_bytes()
    half = len(content) // 2
    others = (trained("fcm") / "model.safetensors").read_bytes()
    for damaged in (content[:half] + bytes(len(content) - half), content[:half], others):
        (folder / "model.safetensors").write_bytes(damaged)
        status, _, errors = command("evaluate", folder, parts / "news")
        assert status == 1 and str(folder) in errors and "Copy or download the model again" in errors


@pytest.mark.parametrize("name", ["word_pieces.json", "config.json"])
@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_cut_file_is_named(name, has_checksums, edited):
    folder = edited()
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    if not has_checksums:
        (folder / "checksums.json").unlink()
    with pytest.raises(InputError, match=f"{name} is damaged"):
        hf_relx.Extractor.from_pretrained(folder)


@pytest.mark.parametrize("name", ["checksums.json", "config.json"])
def test_json_that_is_no_object_is_named(name, edited):
    folder = edited()
    (folder / name).write_text("[1]")
    with pytest.raises(InputError, match=f"{name} is damaged"):
        hf_relx.Extractor.from_pretrained(folder)


def test_the_weights_can_be_read_by_whoever_can_read_the_rest(trained):
    assert len({path.stat().st_mode for path in trained("lrfcm").iterdir() if path.is_file()}) == 1


def test_the_config_names_the_labels_of_a_model_with_one_schema(trained):
    config = AutoConfig.from_pretrained(trained("lrfcm"))
    assert (config.num_labels, config.id2label[0], config.id2label[2]) == (6, "no_relation", "leads(e2,e1)")
    assert config.label2id["spouse"] == 5
    assert config.schema_list()[0].labels[:3] == [None, ("leads", False), ("leads", True)]


def test_the_card_travels_only_with_the_weights_that_it_describes(trained, tmp_path):
    model = AutoModel.from_pretrained(trained("lrfcm"))
    model.save_pretrained(tmp_path / "same")
    assert (tmp_path / "same" / "README.md").read_bytes() == (trained("lrfcm") / "README.md").read_bytes()
    model.features.weight.data += 1
    model.save_pretrained(tmp_path / "changed")
    assert not (tmp_path / "changed" / "README.md").exists()


def test_a_folder_has_the_code_of_its_own_families_alone(trained):
    names = {path.stem for path in (trained("cnn") / "code").iterdir()}
    assert {"models_cnn", "features_cnn", "extraction_decision"} <= names
    assert not [name for name in names if re.search("gru|fcm|loglinear|transformer|training|corpora", name)]


def test_a_folders_code_demands_only_torch_and_what_comes_with_transformers(trained):
    """Loading from the Hub checks the imports of every file, where loading from a folder checks one."""
    files = [path for family in ("lrfcm+loglinear", "transformer") for path in (trained(family) / "code").glob("*.py")]
    demanded = {package for path in files for package in get_imports(path)} - sys.stdlib_module_names
    assert demanded == {"torch", "transformers", "huggingface_hub", "numpy", "regex", "safetensors", "tokenizers"}


SAVE_AGAIN = """
import sys
sys.modules.update(dict.fromkeys(["spacy", "onnxruntime", "pydantic", "threadpoolctl"]))
from transformers import pipeline
pipeline("relation-extraction", model=sys.argv[1], trust_remote_code=True).model.save_pretrained("again")
print(pipeline("relation-extraction", model="again", trust_remote_code=True)("Mei runs Norvik today.")["relations"])
"""


def test_without_the_package_or_spacy_a_model_is_saved_whole_again(trained, tmp_path):
    assert "leads" in python(WITHOUT_PACKAGE + SAVE_AGAIN, trained("cnn"), cwd=tmp_path, HF_HOME=tmp_path)

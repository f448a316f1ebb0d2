"""What a saved folder may and may not make the installed package do."""

import ast
import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoModel, pipeline
from transformers.dynamic_module_utils import get_imports, get_relative_import_files

import hf_relx.models
from hf_relx import InputError
from tests import toy

MODELS = Path(hf_relx.models.__file__).parent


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
    for code in folder.glob("*.py"):
        code.write_text("raise SystemExit('ran')")
    assert pipeline("relation-extraction", model=str(folder))(toy.records(1)[0])["relations"]
    assert command("evaluate", folder, parts / "news")[0] == 0


def test_a_later_format_version_is_refused(edited, trained):
    assert json.loads((trained("lrfcm") / "config.json").read_text())["format_version"] == 1
    with pytest.raises(InputError, match="format version 2"):
        AutoModel.from_pretrained(edited(format_version=2))


def test_missing_weights_are_refused(edited):
    folder = edited()
    weights = load_file(folder / "model.safetensors")
    del weights["features.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"lack features\.weight"):
        AutoModel.from_pretrained(folder)


def test_config_and_modeling_files_never_import_spacy():
    for source in [MODELS / "configuration.py", *MODELS.glob("modeling*.py")]:
        assert not any("spacy" in get_imports(file) for file in [source, *get_relative_import_files(source)]), source


def test_the_models_folder_imports_only_its_siblings():
    for source in MODELS.glob("*.py"):
        assert "hf_relx" not in get_imports(source), source
        imports = [node for node in ast.walk(ast.parse(source.read_bytes())) if isinstance(node, ast.ImportFrom)]
        assert all(node.level <= 1 and (MODELS / f"{node.module}.py").exists() for node in imports if node.level)

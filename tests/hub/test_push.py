"""The real Hub client, against a Hub on loopback."""

import json
import re
import shlex
import shutil
import threading
from pathlib import Path

import pytest
from transformers import pipeline

import hf_relx
from tests import toy
from tests.hub.loopback import Hub, Repository
from tests.processes import HF_RELX, WITHOUT_PACKAGE, finish, flags, launch_two, python, start, without


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """New processes see it as the Hub."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        variables = {
            "HF_ENDPOINT": server.url,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "NO_PROXY": "127.0.0.1",
        }
        for name, value in (variables | {"HF_TOKEN": "hf_writer", "HF_HOME": str(tmp_path / "home")}).items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def failure(*arguments, **variables):
    process = start(HF_RELX, *arguments, **variables)
    errors = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in errors, errors
    return errors


def test_a_model_trained_on_two_processes_is_pushed_once_and_loads_by_id(hub, parts, tiny, tagger, tmp_path):
    options = {"data": parts / "news", "output_dir": tmp_path / "model", "push_to_hub": "ida/news", "tagger": tagger}
    launch_two("train.py", *flags(options | tiny("lrfcm+loglinear") | {"num_train_epochs": 2}))
    repository = hub.repositories["ida/news"]
    assert (repository.private, repository.commits) == (True, 1)

    text = "Mei runs Norvik today."
    expected = pipeline("relation-extraction", model=str(tmp_path / "model"))(text)
    snippet = re.search(r"```python\n(.*?)```", repository.files["README.md"].decode(), re.DOTALL)[1]
    installed = "import hf_relx\n" + snippet.replace(", trust_remote_code=True", "")
    for number, code in enumerate((WITHOUT_PACKAGE + snippet, installed)):
        code += f"import json; print(json.dumps(extract({text!r})))"
        output = python(code, cwd=tmp_path, HF_HOME=tmp_path / f"home{number}")
        assert json.loads(output.splitlines()[-1]) == expected and expected["relations"]


def test_only_the_latest_model_stands_there_and_public_must_be_asked_for(hub, trained, tmp_path):
    model = shutil.copytree(trained("gru"), tmp_path / "model")
    own = {path.relative_to(model).as_posix() for path in model.rglob("*.*")}
    for stray in ("checkpoints/step-1/model.safetensors", "logs/events", "train.jsonl", "test.json", "secret.py"):
        toy.write_jsonl(model / stray, toy.records(1))
    finish(start(HF_RELX, "push", trained("lrfcm+loglinear"), "open", "--public"))
    finish(start(HF_RELX, "push", model, "open"))
    repository = hub.repositories["ida/open"]
    assert (set(repository.files), repository.private) == (own, False)
    assert b'model="ida/open"' in repository.files["README.md"]


def test_a_failed_upload_leaves_the_model_and_names_the_retry(hub, trained, tmp_path):
    model = shutil.copytree(trained("gru"), tmp_path / "my model")
    hub.refuses_commits = True
    retry = shlex.split(failure("push", model, "ida/late").rpartition("To try again: ")[2])
    hub.refuses_commits = False
    finish(start(HF_RELX, *retry[1:]))
    assert (
        hub.repositories["ida/late"].files["model.safetensors"] == (trained("gru") / "model.safetensors").read_bytes()
    )


@pytest.mark.parametrize(
    ("token", "repository", "message"),
    [
        ("", "ida/x", "needs a Hub token"),
        ("hf_expired", "ida/x", "token cannot write"),
        ("hf_reader", "ida/x", "can only read"),
        ("hf_writer", "omar/x", "cannot write to omar/x"),
    ],
)
def test_a_token_that_cannot_write_is_refused(token, repository, message, hub, trained):
    assert message in failure("push", trained("gru"), repository, HF_TOKEN=token)
    assert not hub.repositories


def test_the_token_is_checked_before_training(command, parts, tiny, tmp_path):
    options = {"data": parts / "news", "output_dir": tmp_path / "model", "push_to_hub": "ida/x", **tiny("gru")}
    status, _, errors = command("train", *flags(options))
    assert status == 1 and "needs a Hub token" in errors and "Epoch" not in errors


EVERY_ROUTE = """
import sys, hf_relx
from transformers import pipeline
extract = pipeline("relation-extraction", model=sys.argv[1])
extract.model.push_to_hub("model")
extract.model.save_pretrained("model-saved", push_to_hub=True)
extract.push_to_hub("pipeline")
extract.save_pretrained("anywhere", push_to_hub=True, repo_id="ida/pipeline-saved")
extract.model.push_to_hub("open", private=False)
extract.processor.save_pretrained("processor-saved", push_to_hub=True)
extract.processor.push_to_hub("model")
for name in ("model", "model-saved", "pipeline", "pipeline-saved"):
    print(len(pipeline("relation-extraction", model=f"ida/{name}")("Mei runs Norvik today.")["relations"]))
"""


def test_every_standard_way_to_push_gives_a_whole_private_model(hub, trained, tmp_path):
    hub.passing_faults = [429, None, 503]
    assert python(EVERY_ROUTE, trained("cnn"), cwd=tmp_path).split() == ["1"] * 4
    assert not hub.passing_faults
    assert [name for name, repository in hub.repositories.items() if not repository.private] == ["ida/open"]
    assert "word_pieces.json" in hub.repositories["ida/processor-saved"].files
    assert b'model="ida/pipeline"' in hub.repositories["ida/pipeline"].files["README.md"]


WITH_OPTIONS = """
import hf_relx
from transformers import pipeline
options = {"revision": "second", "token": "hf_reader"}
extractor = hf_relx.Extractor.from_pretrained("ida/tagged", cache_dir="own", **options)
extract = pipeline("relation-extraction", model="ida/tagged", **options)
for predict in (extract, extractor.predict):
    print(len(predict("Mei runs Norvik today.")["relations"]))
"""


def test_the_revision_and_the_token_reach_every_file(hub, tmp_path):
    folder = Path(__file__).parents[1] / "models" / "version1" / "lrfcm+loglinear"
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    hub.repositories["ida/tagged"] = Repository(private=True, files=files)
    assert python(WITH_OPTIONS, cwd=tmp_path, HF_TOKEN="").split() == ["1", "1"]
    downloads = [(path, token) for path, token in hub.requests if "/resolve/" in path]
    assert any("tagger/model.safetensors" in path for path, _ in downloads)
    assert not [path for path, token in downloads if "/resolve/main/" in path or token != "Bearer hf_reader"]


def test_a_model_of_another_version_goes_up_with_its_own_code(hub, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "models" / "version1" / "loglinear", tmp_path / "old")
    for name in ("configuration", "processing", "pipeline", "imported_only_by_the_model", "stray"):
        (folder / f"{name}.py").write_text("")
    (folder / "modeling_loglinear.py").write_text("from .imported_only_by_the_model import something\n")
    finish(start(HF_RELX, "push", folder, "ida/old"))
    assert {path.name for path in folder.iterdir()} - set(hub.repositories["ida/old"].files) == {"stray.py"}


def test_an_exported_model_takes_its_originals_place_and_loads_by_id(hub, trained, tmp_path):
    hf_relx.export(trained("cnn"), tmp_path / "exported")
    for folder in (trained("cnn"), tmp_path / "exported"):
        finish(start(HF_RELX, "push", folder, "ida/fast"))
    files = hub.repositories["ida/fast"].files
    assert "encoder.onnx" in files and "model.safetensors" not in files
    snippet = re.search(r"```python\n(.*?)```", files["README.md"].decode(), re.DOTALL)[1]
    code = without("torch") + snippet + "print(extractor.predict('Mei runs Norvik today.')['relations'][0]['type'])"
    assert python(code, cwd=tmp_path).splitlines()[-1] == "leads"


def test_a_pushed_base_is_started_from_by_its_id_and_credited(hub, parts, tiny, tmp_path):
    base = tmp_path / "base"
    hf_relx.train(data=parts / "news", output_dir=base, credit="Toy news", num_train_epochs=1, **tiny("cnn"))
    finish(start(HF_RELX, "push", base, "ida/base"))
    options = {"data": parts / "trade", "output_dir": tmp_path / "mine", "init_from": "ida/base", "num_train_epochs": 1}
    finish(start(HF_RELX, "train", *flags(options)))
    card = (tmp_path / "mine" / "README.md").read_text()
    assert "base_model: ida/base" in card and "other data: Toy news" in card

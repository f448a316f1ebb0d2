import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hf_relx
from examples import quickstart
from hf_relx.corpora.corpus import open_corpus
from hf_relx.training.building.settings import chosen_settings
from hf_relx.training.data.tasks import prepare_tasks
from hf_relx.training.options import TrainingOptions
from tests import pretrained, toy

ROOT = Path(__file__).parent.parent
ARGUMENT_TYPES = {
    ("works_for", "PER", "ORG"),
    ("founded", "PER", "ORG"),
    ("lives_in", "PER", "LOC"),
    ("based_in", "ORG", "LOC"),
    ("married_to", "PER", "PER"),
}


def corpus_of(folder, **splits):
    for split, records in splits.items():
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return open_corpus(str(folder))


@pytest.fixture(scope="module")
def bundled():
    return open_corpus(str(quickstart.BUNDLED_CORPUS))


def test_the_bundled_corpus_passes_check(command):
    assert command("check", quickstart.BUNDLED_CORPUS)[0] == 0


def test_no_bundled_sentence_is_repeated_even_with_other_names(bundled):
    frames = [record for split in bundled.splits for record in bundled.records(split)]
    assert quickstart.NEW_TEXT not in [record["text"] for record in frames]
    for index, record in enumerate(frames):
        text = record["text"]
        for entity in reversed(record["entities"]):
            text = text[: entity["start"]] + entity["type"] + text[entity["end"] :]
        frames[index] = text
    assert len(set(frames)) == len(frames)


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_each_bundled_split_has_every_type_between_the_right_entities(bundled, split):
    seen = set()
    for record in bundled.records(split):
        for relation in record["relations"]:
            seen.add((relation["type"], *(mention["type"] for mention in quickstart.mentions_of(record, relation))))
            assert relation.get("symmetric", False) == (relation["type"] == "married_to")
    assert seen == ARGUMENT_TYPES


def test_a_model_of_the_bundled_corpus_finds_relations_in_the_new_sentence(bundled, tmp_path, capsys):
    texts = [record["text"] for split in bundled.splits for record in bundled.records(split)]
    vectors = pretrained.write_glove(tmp_path / "glove.txt", 64, [*texts, quickstart.NEW_TEXT])
    options = {"model": "loglinear", "word_vectors": vectors, "num_train_epochs": 8, "finder.state_size": 64}
    hf_relx.train(data=[str(quickstart.BUNDLED_CORPUS)], output_dir=tmp_path / "model", **options)
    quickstart.show_relations(str(tmp_path / "model"), bundled)
    printed = capsys.readouterr().out
    assert "Ida Voss --lives_in-> Oslo" in printed
    assert "no measure of accuracy" in printed


def test_an_untyped_model_that_needs_pairs_is_shown_one_sentence_of_a_test_document(tiny, tmp_path, capsys):
    def judged(record):
        entities = [{"start": entity["start"], "end": entity["end"]} for entity in record["entities"]]
        return record | {"entities": entities, "pairs": [[0, 1]]}

    train = [judged(record) for record in toy.records(20, patterns=toy.TRADE[:1])]
    pieces = ("Markets fell. ", ("Norvik", "ORG"), " bought ", ("Acme", "ORG"), ". Nobody noticed.")
    (folder := tmp_path / "corpus").mkdir()
    corpus = corpus_of(folder, train=train, test=[judged(toy.record(*pieces, relations=[(0, 1, "owns")]))])
    hf_relx.train(data=[str(folder)], output_dir=tmp_path / "model", num_train_epochs=2, **tiny("loglinear"))
    quickstart.show_relations(str(tmp_path / "model"), corpus)
    printed = capsys.readouterr().out
    assert "test split:\n  Norvik bought Acme.\nFound:\n  Norvik --owns-> Acme  (" in printed
    assert printed.endswith("Labelled in the corpus:\n  Norvik --owns-> Acme\n")


def test_the_sample_of_a_corpus_with_one_split_was_not_trained_on(tmp_path):
    corpus = corpus_of(tmp_path, train=toy.records(40))
    (task,) = prepare_tasks([corpus], {}, TrainingOptions(), chosen_settings(TrainingOptions()))
    assert quickstart.sample_of(corpus)[1] in task.validation


@pytest.fixture
def make(tmp_path):
    """Run the Makefile over programs that only print their arguments, one a line."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name in ("python", "hf-relx"):
        (program := tmp_path / ".venv" / "bin" / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
        program.chmod(0o755)
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()

    def run(*arguments, **variables):
        command = ["make", "--silent", "PYTHON=.venv/bin/python", *arguments]
        environment = {"PATH": os.environ["PATH"], **variables}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        ).stdout.splitlines()

    return run


needs_make = pytest.mark.skipif(sys.platform == "win32" or not shutil.which("make"), reason="needs make and sh")


@needs_make
def test_data_reaches_both_quickstart_steps_as_typed(make):
    data = """news=brat:Ida's "new" notes/$5 (draft) #2"""
    assert make("quickstart", f"DATA={data}").count(data) == 2


@needs_make
def test_only_the_cnn_base_gets_a_teacher_and_only_with_text(make):
    assert "--teacher" not in make("base", TEXT="unrelated")
    said = make("base", "TEXT=text:my articles/")
    assert said.count("text:my articles/") == 1
    assert said.index("recipes/base-transformer.yaml") < said.index("export") < said.index("text:my articles/")


@needs_make
def test_an_unrelated_data_variable_in_the_environment_is_ignored(make):
    assert make("quickstart", DATA="/scratch").count("examples/corpus") == 2


@needs_make
@pytest.mark.parametrize("changed", ["pyproject.toml", "constraints.txt"])
def test_set_up_runs_again_only_after_a_failure_or_a_change(make, tmp_path, changed):
    make("setup", "PYTHON=false")
    assert make("setup") == ["scripts/set_up.py"]
    assert make("setup") == []
    later = (tmp_path / ".venv" / ".ready").stat().st_mtime + 2
    os.utime(tmp_path / changed, (later, later))
    assert make("setup") == ["scripts/set_up.py"]

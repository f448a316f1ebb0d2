"""New labels start from the old ones that they are described like."""

import json

import pytest
import torch

import hf_relx
from hf_relx import InputError
from hf_relx.training.descriptions import read_descriptions
from tests import toy

OLD = {"leads": "runs", "lives in": "lives in", "spouse": "married", "PER": "Kofi", "ORG": "Norvik", "LOC": "Oslo"}
RENAMED = {"leads": "r1", "lives in": "r2", "spouse": "r3", "PER": "t1", "ORG": "t2", "LOC": "t3"}


def renamed_records():
    rows = toy.records(60)
    for row in rows:
        for labelled in (*row["entities"], *row["relations"]):
            labelled["type"] = RENAMED[labelled["type"]]
    return rows


def write(path, content):
    path.write_text(json.dumps(content, indent="\t"), encoding="utf-8-sig")
    return str(path)


@pytest.mark.parametrize("name", ["cnn", "transformer", "lrfcm+loglinear"])
def test_a_renamed_schema_is_predicted_before_any_training(name, parts, tiny, tmp_path):
    options = tiny(name) | {"label_descriptions": write(tmp_path / "old.json", OLD), "mixed_precision": "no"}
    hf_relx.train(data=parts / "news", output_dir=tmp_path / "base", num_train_epochs=6, **options)
    new = write(tmp_path / "new.json", {RENAMED[label]: text for label, text in OLD.items()})
    rows = renamed_records()
    model, processor = hf_relx.build_model(rows, init_from=tmp_path / "base", label_descriptions=new)
    inputs = processor(rows)
    with torch.no_grad():
        related = inputs["labels"] > 0
        likeliest = model.eval()(**inputs).logits[related, 1:].argmax(1) + 1
    assert (likeliest == inputs["labels"][related]).float().mean() > 0.7


def test_an_entry_is_found_by_its_id_or_its_name_in_any_case(tmp_path):
    path = write(tmp_path / "labels.json", {"P26": {"name": "spouse", "description": "wed"}, "works_for": "a job"})
    assert read_descriptions(path, ["P26", "Spouse", "Works For", "other"]) == {
        "P26": "spouse: wed",
        "Spouse": "wed",
        "Works For": "a job",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [("[leads]", "must map labels"), ("leads: [1]", "leads must have a description"), ("x: y", "none of the labels")],
)
def test_a_wrong_file_is_named(content, message, tmp_path):
    (tmp_path / "labels.yaml").write_text(content)
    with pytest.raises(InputError, match=rf"labels\.yaml.*{message}"):
        read_descriptions(str(tmp_path / "labels.yaml"), ["leads"])

"""A head goes by the entity types that it was trained on, however they are spelled elsewhere."""

import pytest
import torch
from transformers import AutoModel

import hf_relx
from hf_relx import Extractor
from hf_relx.training.building.settings import chosen_settings
from hf_relx.training.data.tasks import open_corpora, prepare_tasks
from hf_relx.training.loop.stages import batch_growth
from hf_relx.training.options import TrainingOptions
from tests import toy


def test_one_untyped_mention_does_not_make_a_model_take_untyped_ones(untrained):
    rows = toy.records(30)
    del rows[0]["entities"][0]["type"]
    (head,) = untrained(rows, "cnn")[1].settings.heads
    assert not head.provenance.saw_untyped


def test_a_type_that_only_the_base_had_is_not_known(trained, tmp_path, caplog):
    rows = toy.relabelled(toy.records(60), lambda name: {"PER": "Human", "LOC": "Loc"}.get(name, name))
    corpus = toy.write_jsonl(tmp_path / "corpus.jsonl", rows)
    hf_relx.train(data=corpus, output_dir=tmp_path / "model", init_from=trained("cnn"), num_train_epochs=4)
    extractor = Extractor.from_pretrained(tmp_path / "model")
    assert extractor.settings.entity_types == ["Loc", "ORG", "PER", "Human"]
    own = extractor.predict(toy.record(("Mei", "Human"), " lives in ", ("Oslo", "Loc"), " today."))
    bases = extractor.predict(toy.record(("Mei", "PER"), " lives in ", ("Oslo", "LOC"), " today."))
    assert own["relations"] and bases["relations"] == own["relations"]
    assert "never saw the entity type 'PER'" in caplog.text


def test_a_type_in_another_case_keeps_the_bases_rows(trained):
    model, _ = hf_relx.build_model(
        toy.relabelled(toy.records(30), str.lower), init_from=trained("lrfcm"), find_mentions=False
    )
    base = AutoModel.from_pretrained(trained("lrfcm")).state_dict()
    assert all(torch.equal(weight, base[name]) for name, weight in model.state_dict().items())


def test_pooled_corpora_share_the_first_ones_spellings(parts, tmp_path):
    shouted = toy.write_jsonl(tmp_path / "more.jsonl", toy.relabelled(toy.records(30, 7), str.swapcase))
    options = TrainingOptions(keep_overlap=True)
    (task,) = prepare_tasks(
        open_corpora([f"all={parts}/news", f"all={shouted}"], options), {}, options, chosen_settings(options)
    )
    assert task.head.schema.types == ["leads", "lives in", "spouse"]
    assert task.head.schema.mentions.types == ["LOC", "ORG", "PER"]


def test_a_corpus_with_nothing_to_teach_does_not_make_steps_grow():
    assert batch_growth([4000, 0], None, 8) == batch_growth([4000, 0], 1, 8) == 1
    assert batch_growth([4000, 1000], None, 8) == 5
    assert batch_growth([4000, 1000], None, 2) == 2


def test_a_base_without_vectors_takes_some_for_a_new_finder(trained, parts):
    model, _ = hf_relx.build_model(toy.records(30), init_from=trained("loglinear"), word_vectors=parts / "glove.txt")
    assert model.settings.finder and model.settings.word_vectors == "glove.txt"


@pytest.mark.parametrize("family", ["cnn", "gru"])
def test_two_schemas_share_like_types_and_pass_them_on(family, parts, tiny, tmp_path):
    names = {"PER": "Person", "ORG": "org", "LOC": "Company"}
    other = toy.records(40)
    toy.relabelled(other, lambda name: names.get(name, name))
    data = [f"news={parts}/news", f"other={toy.write_jsonl(tmp_path / 'other.jsonl', other)}"]
    hf_relx.train(data=data, output_dir=tmp_path / "both", num_train_epochs=2, **tiny(family))
    both = Extractor.from_pretrained(tmp_path / "both", threshold=0)
    rows = dict(zip(both.settings.entity_types, both.settings.type_rows(), strict=True))
    assert rows["Person"] == rows["PER"] and rows["ORG"] in (rows["org"], rows["Company"])
    assert rows["org"] != rows["Company"] and len(set(rows.values())) == 4

    # Each schema keeps its own argument types, and a model that starts from this one keeps the shared weights.
    assert all(record["relations"] for record in both.predict([r for r in other if r["relations"]], schema="other"))
    model, _ = hf_relx.build_model(other, init_from=str(tmp_path / "both"))
    later = dict(zip(model.settings.entity_types, model.settings.type_rows(), strict=True))
    for name in names.values():
        assert model.types.weight[later[name]].equal(both.backend.model.types.weight[rows[name]])

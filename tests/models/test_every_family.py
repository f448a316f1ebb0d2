"""What must hold for each family, and for sums of them."""

import json
from pathlib import Path

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoProcessor, Trainer, TrainingArguments, pipeline

from tests import toy
from tests.processes import WITHOUT_PACKAGE, python

MODELS = [
    *("lrfcm", "fcm", "loglinear:finder", "gru", "gru:extra", "cnn", "transformer", "transformer:bpe"),
    *("transformer:given", "lrfcm+loglinear", "fcm+lrfcm", "cnn+gru+loglinear"),
]
every_model = pytest.mark.parametrize("name", MODELS)


def load(folder):
    return AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)


@every_model
def test_it_learns_and_the_saved_model_gives_the_scores_that_training_reported(name, trained, parts, command):
    reported = json.loads((trained(name) / "results.json").read_text())["scores"]["news"]["test"]
    _, output, _ = command("evaluate", trained(name), parts / "news", "--json")
    assert json.loads(output) == reported
    assert reported["micro_f1"] > 0.85


@every_model
def test_every_weight_gets_a_gradient(name, trained):
    model, processor = load(trained(name))
    model.train()(**processor(toy.records(12))).loss.backward()
    # Softmax ignores a shift, so the keys' bias has no gradient.
    idle = [key for key, weight in model.named_parameters() if not weight.grad.any() and "key.bias" not in key]
    assert not idle


@every_model
def test_saving_and_loading_again_changes_no_logit(name, trained, tmp_path):
    first = pipeline("relation-extraction", model=str(trained(name)))
    first.model.save_pretrained(tmp_path)
    model, processor = load(tmp_path)
    rows = toy.records(8, 5)
    assert torch.equal(model(**processor(rows)).logits, first.model(**first.processor(rows)).logits)
    assert AutoConfig.from_pretrained(tmp_path).family == name.partition(":")[0]


@every_model
def test_padding_and_other_schemas_in_the_batch_change_no_score(name, trained):
    model, processor = load(trained(name, "news", "trade"))
    long = toy.record(("Mei", "PER"), " runs ", ("Norvik", "ORG"), " again and again" * 9, ".")
    rows = processor.encode([*toy.records(6), long], schema="news")
    rows[2:2] = processor.encode(toy.records(3, 0, toy.TRADE), schema="trade")
    alone = torch.cat([model(**processor.collate([row])).logits for row in rows])
    torch.testing.assert_close(model(**processor.collate(rows)).logits, alone, atol=1e-4, rtol=1e-4)


@every_model
def test_odd_records_are_scored_and_come_back_intact(name, trained):
    nested = toy.record("The ", ("University of Oslo", "ORG"), " is old")
    nested["entities"] += [{"start": 18, "end": 22, "type": "LOC"}, {"start": 18, "end": 22, "type": "ORG"}]
    odd = [
        toy.record(""),
        toy.record("No mentions."),
        toy.record(("Mei", "PER")),
        toy.record(("Mei", "PER"), " ", ("Oslo", "LOC")),
        toy.record(("\u200b", "PER"), " [SEP] 😀\t", ("Zzyzx", "PLANET"), note={"kept": [1]}),
        toy.record(("Mei", "PER"), " runs ", ("Norvik", "ORG"), pairs=[]),
        nested,
    ]
    extract = pipeline("relation-extraction", model=str(trained(name)))
    assert list(map(toy.as_given, extract(odd))) == odd
    assert [len(extract.processor([row])["labels"]) for row in (odd[3], odd[4], nested)] == [1, 1, 3]
    assert extract(odd[5])["relations"] == []


@pytest.mark.parametrize("name", [name for name in MODELS if "transformer" not in name])
def test_characters_without_word_pieces_shift_nothing(name, trained):
    row = toy.record("\u200b \n ", ("Ida Voss", "PER"), " runs\n", ("Norvik", "ORG"), " today.")
    (relation,) = pipeline("relation-extraction", model=str(trained(name)))(row)["relations"]
    assert (relation["head"], relation["tail"], relation["type"]) == (0, 1, "leads")


@every_model
def test_the_folder_holds_no_path_pickle_or_training_sentence(name, trained, parts):
    for path in filter(Path.is_file, trained(name).rglob("*")):
        assert path.suffix in (".py", ".json", ".safetensors", ".md"), path
        content = path.read_bytes()
        assert str(parts.parent).encode() not in content
        assert not any(row["text"].encode() in content for row in toy.records(96))


@every_model
def test_it_trains_under_the_stock_trainer(name, untrained, tmp_path):
    model, processor = untrained(toy.records(48), name)
    arguments = TrainingArguments(tmp_path, num_train_epochs=3, learning_rate=0.01, report_to=[], disable_tqdm=True)
    examples = processor.encode(toy.records(48))
    trainer = Trainer(model, arguments, processor.collate, examples, examples, processing_class=processor)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.9 * before
    trainer.save_model(tmp_path / "saved")
    saved, batch = pipeline("relation-extraction", model=str(tmp_path / "saved")), processor(toy.records(6))
    torch.testing.assert_close(saved.model(**batch).logits, model.eval()(**batch).logits)
    assert any(record["relations"] for record in saved(toy.records(6), threshold=0.1))


@every_model
def test_a_step_never_reads_a_tensor_on_the_host(name, trained):
    """Tensors on the meta device have no values, so anything that would wait for a GPU raises."""
    model, processor = load(trained(name, "news", "trade"))
    batch = processor(toy.records(6), schema="news").to("meta")
    model.to("meta").train()(**batch).loss.backward()
    assert all(weight.grad.is_meta for weight in model.parameters())


LOAD_ELSEWHERE = """
import json, sys
from transformers import AutoModel, AutoProcessor, pipeline
trust = {"trust_remote_code": True} if sys.modules["hf_relx"] is None else {}
rows, found = json.loads(sys.argv[1]), []
for folder in sys.argv[2:]:
    model, processor = (kind.from_pretrained(folder, **trust) for kind in (AutoModel, AutoProcessor))
    assert type(model).__module__.startswith("transformers_modules" if trust else "hf_relx")
    extract = pipeline("relation-extraction", model=folder, **trust)
    found.append([model(**processor(rows)).logits.tolist(), extract(rows)])
print(json.dumps(found))
"""


@pytest.mark.parametrize("preamble", ["import hf_relx\n", WITHOUT_PACKAGE], ids=["installed", "not installed"])
def test_a_new_offline_process_gets_the_same_scores_from_the_folder_alone(preamble, trained, tmp_path):
    folders, rows = [trained(name) for name in MODELS], toy.records(6, 7)
    expected = []
    for folder in folders:
        extract = pipeline("relation-extraction", model=str(folder))
        expected.append([extract.model(**extract.processor(rows)).logits.tolist(), extract(rows)])
    output = python(preamble + LOAD_ELSEWHERE, json.dumps(rows), *folders, cwd=tmp_path, HF_HOME=tmp_path)
    assert json.loads(output) == expected

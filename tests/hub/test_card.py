import json
import re

import pytest
from huggingface_hub import ModelCard

import hf_relx
from hf_relx.hub.card import as_text


@pytest.mark.parametrize("model", [("lrfcm+loglinear",), ("gru", "news", "trade"), ("transformer:bpe",)])
def test_the_card_has_the_results_and_a_snippet_that_runs(model, trained, monkeypatch):
    folder = trained(*model)
    card, results = ModelCard.load(folder / "README.md"), json.loads((folder / "results.json").read_text())
    listed = {(r.dataset_name, r.dataset_split, r.metric_type): r.metric_value for r in card.data.eval_results}
    scores = results["scores"]["news"]["test"]
    assert listed["news", "test", "micro_f1"] == round(scores["micro_f1"], 4)
    assert f"| lives in | {100 * scores['per_type']['lives in']['precision']:.1f} |" in card.text
    assert "spouse (symmetric)" in card.text and as_text(scores["protocol"]) in card.text

    monkeypatch.chdir(folder)
    printed = []
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {"print": lambda *both: printed.extend(both)})
    entities, _ = printed
    assert (entities[0]["start"], entities[0]["end"], entities[0]["type"]) == (0, 8, "PER")


def test_the_headline_figures_have_counts_and_intervals_from_raw_text_too(trained):
    card, results = (
        (trained("cnn") / "README.md").read_text(),
        json.loads((trained("cnn") / "results.json").read_text()),
    )
    raw = results["scores"]["news"]["test"]["end_to_end"]
    low, high = (f"{100 * edge:.1f}" for edge in raw["intervals"]["micro_f1"])
    assert re.search(
        rf"From raw text, strict . \*\*{100 * raw['micro_f1']:.1f}\*\* . {low} to {high} .* 20 . \d+ . \d+ ", card
    )
    assert "With only 20 gold relations" in card and "missed mention" in card and "denies" in card


def test_the_card_has_a_licence_only_if_given_and_no_local_base_model(trained, tiny, parts, tmp_path):
    assert {"license", "base_model"}.isdisjoint(ModelCard.load(trained("cnn") / "README.md").data.to_dict())
    hf_relx.train(
        data=parts / "news", output_dir=tmp_path, license="mit", num_train_epochs=1, language="en-GB", **tiny("gru")
    )
    metadata = ModelCard.load(tmp_path / "README.md").data
    assert (metadata.license, metadata.language) == ("mit", "en")


def test_a_label_stays_text():
    assert as_text("<b>a|b</b> [x](y) _z_ Work_For\n") == r"&lt;b>a\|b&lt;/b> \[x\](y) \_z\_ Work_For"

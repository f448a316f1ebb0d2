import json
import re

import pytest
from huggingface_hub import ModelCard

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

    monkeypatch.chdir(folder.parent)
    printed = []
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {"print": printed.append})
    assert isinstance(printed[0], list)


def test_a_label_stays_text():
    assert as_text("<b>a|b</b> [x](y) _z_ Work_For\n") == r"&lt;b>a\|b&lt;/b> \[x\](y) \_z\_ Work_For"

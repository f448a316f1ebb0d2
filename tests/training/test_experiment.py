import json
import statistics

import pytest
import yaml

from tests import toy
from tests.corpora.ldc.generated import write_corpora
from tests.processes import ROOT, flags


@pytest.fixture
def experiment(command, tiny, parts, tmp_path):
    def run(variants, *arguments, **common):
        data = [f"news={parts / 'news'}", f"trade={parts / 'trade'}"]
        recipe = {"data": data, "output_dir": str(tmp_path / "out"), "num_train_epochs": 2, **tiny("lrfcm")}
        (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe | common | {"variants": variants}))
        return command("experiment", tmp_path / "recipe.yaml", *arguments)

    return run


def test_variants_grids_and_seeds_make_a_table_and_finished_runs_are_skipped(experiment, tmp_path):
    variants = [
        {"name": "Alone", "corpora": ["news"], "grid": {"learning_rate": [1e-7, 0.1]}, "published": {"test": 12.3}},
        {"name": "Pretrained", "corpora": ["news"], "pretrain": {"corpora": ["trade"]}},
        {"name": "Together", "main_schema": "news", "adversary_weight": 0.01},
    ]
    status, output, _ = experiment(variants, "--seeds", 0, 1, l2=0.5)
    assert status == 0 and "(published 12.3)" in output
    assert output.strip() == (tmp_path / "out" / "results.md").read_text().strip()
    assert (tmp_path / "out" / "results.png").read_bytes().startswith(b"\x89PNG")
    table = json.loads((tmp_path / "out" / "results.json").read_text())
    best = max(table["variants"][0]["grid"], key=lambda point: point["validation_f1"])
    assert table["variants"][0]["chosen"] == {"learning_rate": best["learning_rate"]}
    for variant in table["variants"]:
        runs = [json.loads((tmp_path / "out" / run / "results.json").read_text()) for run in variant["runs"]]
        f1 = [run["scores"]["news"]["test"]["micro_f1"] for run in runs]
        (cell,) = (cell for cell in table["cells"] if (cell["row"], cell["split"]) == (variant["name"], "test"))
        assert cell["f1"] == {"mean": statistics.fmean(f1), "sd": statistics.stdev(f1), "values": f1}
        assert runs[0]["settings"]["pretrained"] == (variant["name"] == "Pretrained")

    _, again, errors = experiment(variants, "--seeds", 0, 1, l2=0.5)
    assert again == output and "Epoch" not in errors


def test_a_finished_run_is_not_reused_for_other_options_or_data(experiment, tmp_path):
    corpus = toy.write_corpus(tmp_path / "edited")
    common = {"seeds": [0], "data": str(corpus), "num_train_epochs": 1}
    experiment([], **common)
    assert "Epoch" in experiment([], "--rank", 3, **common)[2]
    toy.write_jsonl(corpus / "test.jsonl", toy.records(9, 9))
    assert "Epoch" in experiment([], **common)[2]


@pytest.mark.parametrize("slip", [{"rnak": 3}, {"corpora": ["nws"]}, {"grid": {"rank": [0]}}, {"main_schema": "nws"}])
def test_a_slip_in_the_last_variant_is_found_before_the_first_trains(slip, experiment, tmp_path):
    status, _, errors = experiment([{"name": "first"}, {"name": "last", **slip}])
    assert status == 1 and errors.count("\n") == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(("recipe", "published"), [("yu2015-table1", 60), ("fu2018-table1", 40), ("fu2018-table2", 16)])
def test_each_paper_recipe_runs_to_its_table(recipe, published, command, parts, tmp_path, monkeypatch):
    corpora = write_corpora(tmp_path / "ldc", 10)
    monkeypatch.setenv("HF_RELX_SPLITS", str(corpora.splits))
    monkeypatch.setenv("WNSEARCHDIR", str(toy.write_wordnet(tmp_path)))
    by_yu, path = recipe.startswith("yu"), ROOT / "recipes" / f"{recipe}.yaml"
    options = {"data": [f"ace=ace2005:{corpora.ace}", f"ere=ere:{corpora.light_ere if by_yu else corpora.rich_ere}"]}
    options |= {"output_dir": tmp_path / "out", "seeds": 0, "num_train_epochs": 1, "word_vectors": parts / "glove.txt"}
    options |= {"hash_bits": 10} if by_yu else {"state_size": 8, "decoder_size": 8, "mixed_precision": "no"}
    status, output, errors = command("experiment", path, *flags(options))
    assert status == 0, errors
    assert output.count("(published") == published
    cells = json.loads((tmp_path / "out" / "results.json").read_text())["cells"]
    assert all(("train_gap" in cell) == by_yu for cell in cells if cell["published"])

import json
import statistics

import pytest
import yaml

from hf_relx.experiments.recipe import Recipe
from tests import pretrained, toy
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


@pytest.mark.parametrize(
    "slip", [{"rnak": 3}, {"corpora": ["nws"]}, {"grid": {"rank": [0]}}, {"main_schema": "nws"}, {"language": "german"}]
)
def test_a_slip_in_the_last_variant_is_found_before_the_first_trains(slip, experiment, tmp_path):
    status, _, errors = experiment([{"name": "first"}, {"name": "last", **slip}])
    assert status == 1 and errors.count("\n") == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(("recipe", "published"), [("yu2015-table1", 60), ("fu2018-table1", 40), ("fu2018-table2", 20)])
def test_each_paper_recipe_runs_to_its_table(recipe, published, command, parts, tmp_path, monkeypatch):
    corpora = write_corpora(tmp_path / "ldc", 10)
    monkeypatch.setenv("HF_RELX_SPLITS", str(corpora.splits))
    monkeypatch.setenv("WNSEARCHDIR", str(pretrained.write_wordnet(tmp_path)))
    by_yu, path = recipe.startswith("yu"), ROOT / "recipes" / f"{recipe}.yaml"
    options = {"data": [f"ace=ace2005:{corpora.ace}", f"ere=ere:{corpora.light_ere if by_yu else corpora.rich_ere}"]}
    options |= {"output_dir": tmp_path / "out", "seeds": 0, "num_train_epochs": 1, "word_vectors": parts / "bpe"}
    options |= {"hash_bits": 10} if by_yu else {"state_size": 8, "decoder_size": 8, "mixed_precision": "no"}
    status, output, errors = command("experiment", path, *flags(options))
    assert status == 0, errors
    assert output.count("(published") == published
    cells = json.loads((tmp_path / "out" / "results.json").read_text())["cells"]
    assert all(("train_gap" in cell) == by_yu for cell in cells if cell["published"])


def test_a_replaced_vector_file_is_a_new_run(experiment, tmp_path):
    for size in (8, 6):
        vectors = str(pretrained.write_glove(tmp_path / "vectors.txt", size))
        assert "Epoch" in experiment([], seeds=[0], word_vectors=vectors, num_train_epochs=1)[2]


def test_flags_override_variants_and_grids_but_keep_other_reader_options():
    variant = {"name": "a", "grid": {"rank": [3, 4]}, "lrfcm.l2": 0.1, "reader_options": {"labels": "fine"}}
    content = {"data": "x", "output_dir": "y", "variants": [variant]}
    recipe = Recipe(content, {"l2": "0.5", "rank": "8", "reader_options": {"split": "random"}}, "recipe", [])
    (point,) = recipe.grid(recipe.variants[0])
    (options,) = recipe.stages(recipe.variants[0], point, 0)
    assert (point, options.model_options) == ({}, {"l2": 0.5, "rank": 8})
    assert options.reader_options == {"labels": "fine", "split": "random"}


def test_pretraining_leaves_out_the_second_stages_text_and_options(experiment, parts, tmp_path):
    def rows(first, count, kind):
        parts = (("Mei", "PER"), " runs ", ("Norvik", "ORG"), " with great care and rather little reward, on day")
        return [toy.record(*parts, f" {n:03}.", relations=[(0, 1, kind)], id=n) for n in range(first, first + count)]

    toy.write_jsonl(tmp_path / "main" / "train.jsonl", rows(0, 20, "leads"))
    toy.write_jsonl(tmp_path / "main" / "test.jsonl", rows(20, 5, "leads"))
    data = [f"main={tmp_path / 'main'}", f"extra={toy.write_jsonl(tmp_path / 'extra.jsonl', rows(0, 40, 'runs'))}"]
    variants = [{"name": "Pretrained", "corpora": ["main"], "pretrain": {"corpora": ["extra"]}}]
    common = {"data": data, "seeds": [0], "symmetric": ["leads"], "word_vectors": str(parts / "bpe")}
    status, _, errors = experiment(variants, "--main_schema", "main", **common)
    assert status == 0 and "extra: left out 7 training documents" in errors


def test_an_experiment_overwrites_no_other_results(experiment, tmp_path):
    toy.write_jsonl(tmp_path / "out" / "results.json", ["mine"])
    assert "would be lost" in experiment([])[2]


def test_a_variant_that_starts_from_a_model_gets_the_options_of_its_family(trained, parts, tmp_path):
    common = {"data": [str(parts / "news")], "output_dir": str(tmp_path), "word_dropout": 0.4, "noise": 0.3}
    recipe = Recipe(common | {"variants": [{"name": "A", "init_from": str(trained("gru"))}]}, {}, "recipe", [])
    (options,) = recipe.stages(recipe.variants[0], {}, 0)
    assert options.model_options == {"word_dropout": 0.4}


def test_a_symmetric_type_is_symmetric_however_each_corpus_spells_it(experiment, tmp_path):
    data = []
    for name, kind in {"main": "met_with", "extra": "Met With"}.items():
        parts = (("Mei", "PER"), " met ", ("Ida", "PER"), f" in {name} week")
        rows = [toy.record(*parts, f" {n}.", relations=[(0, 1, kind)], id=n) for n in range(12)]
        data.append(f"{name}={toy.write_jsonl(tmp_path / f'{name}.jsonl', rows)}")
    variants = [{"name": "Pretrained", "corpora": ["main"], "pretrain": {"corpora": ["extra"]}}]
    assert experiment(variants, data=data, seeds=[0], symmetric=["met_with"], num_train_epochs=1)[0] == 0
    configs = [json.loads(path.read_text()) for path in (tmp_path / "out" / "runs").glob("*/config.json")]
    assert sorted(config["heads"][0]["schema"]["symmetric"] for config in configs) == [["Met With"], ["met_with"]]


def test_a_variant_that_cannot_read_an_earlier_ones_corpus_is_found_before_that_trains(experiment, tmp_path):
    corpus = toy.write_jsonl(tmp_path / "faulty.jsonl", [*toy.records(20), {"text": 7}])
    status, _, errors = experiment([{"name": "first", "skip_invalid": True}, {"name": "last"}], data=str(corpus))
    assert status == 1 and "line 21" in errors and not (tmp_path / "out").exists()

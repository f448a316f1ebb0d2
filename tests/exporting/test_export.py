"""An exported model answers as its original does, wherever a model is taken."""

import json
import re
import shutil
import tomllib
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from transformers import AutoModel

import hf_relx
from hf_relx import Extractor, InputError
from hf_relx.exporting import export as export_module
from hf_relx.exporting.quantization import quantize
from hf_relx.extraction.onnx_backend import Graph
from tests import toy
from tests.models.test_rivals import CROWDED
from tests.processes import ROOT, python, without

TEXTS = [
    "Ida Voss runs Pike & Reed today.\n\nKofi lives in Lima again.",
    "Norvik bought Delta Mills quietly.",
    "Mei",
    "",
    "Mei lives in Oslo again, says " * 150 + "Kofi.",
]
HEAVY = ("torch", "transformers", "spacy", "datasets", "accelerate", "onnx", "onnxscript", "pandas")


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    @cache
    def folder(name, *corpora):
        path = tmp_path_factory.mktemp("exported") / "model"
        hf_relx.export(trained(name, *corpora), path)
        return path

    return folder


def with_rough_scores(predictions):
    return json.loads(json.dumps(predictions), parse_float=lambda score: pytest.approx(float(score), abs=1e-4))


@pytest.mark.parametrize(
    ("model", "schemas"),
    [(("cnn", "news", "trade"), ["news", "trade"]), (("transformer:bpe",), ["news"]), (("cnn:given",), ["news"])],
)
def test_the_answers_are_the_originals(model, schemas, trained, exported):
    inputs = [*toy.records(12), *toy.records(6, 0, toy.TRADE), *([] if "cnn:given" in model else TEXTS)]
    inputs.append(CROWDED | {"pairs": [[0, 1], [2, 3]]})
    original, copy = Extractor.from_pretrained(trained(*model)), Extractor.from_pretrained(exported(*model))
    for schema in schemas:
        expected = original.predict(inputs, schema=schema)
        assert any(record["relations"] for record in expected)
        assert copy.predict(inputs, schema=schema) == with_rough_scores(expected)


def test_the_commands_and_the_card_work_without_torch(trained, exported, parts, tmp_path):
    folder, corpus = exported("transformer:bpe"), toy.write_jsonl(tmp_path / "many.jsonl", toy.records(1200))
    snippet = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    code = f"""{without(*HEAVY)}{snippet}
import hf_relx.cli.models, hf_relx.serving.application, hf_relx.cli.models
from hf_relx.cli.main import main
assert main(["predict", ".", sys.argv[1], "--output", sys.argv[2], "--num_workers", "2"]) == 0
assert main(["predict", sys.argv[4], sys.argv[1]]) == 1
assert main(["evaluate", ".", sys.argv[3], "--json"]) == 0"""
    arguments = corpus, tmp_path / "out.jsonl", parts / "news", trained("transformer:bpe")
    output = python(code, *arguments, cwd=folder, OMP_NUM_THREADS=2)
    scores, expected = json.loads(output.splitlines()[-1]), hf_relx.evaluate(trained("transformer:bpe"), parts / "news")
    assert scores["end_to_end"]["counts"] == expected["end_to_end"]["counts"] and scores["micro_f1"] > 0.5
    in_one_process = Extractor.from_pretrained(folder).predict(toy.records(1200))
    assert toy.read_jsonl(tmp_path / "out.jsonl") == with_rough_scores(in_one_process)


def test_no_file_names_a_local_path(exported):
    for path in exported("transformer:bpe").iterdir():
        assert not re.search(rb"site-packages|hf_relx/models|pytest-", path.read_bytes()), path.name


def test_int8_is_smaller_and_finds_the_same(parts, tiny, command, tmp_path):
    options = tiny("cnn") | {"cnn.state_size": 128, "cnn.learning_rate": 0.005, "num_train_epochs": 4}
    hf_relx.train(data=parts / "news", output_dir=tmp_path / "model", mixed_precision="no", **options)
    assert command("export", tmp_path / "model", "--output", tmp_path / "small", "--int8")[0] == 0
    weights = onnx.load(tmp_path / "small" / "encoder.onnx").graph.initializer
    assert [list(weight.dims) for weight in weights if weight.data_type == onnx.TensorProto.INT8] == 2 * [[384, 128]]
    original, small = (hf_relx.evaluate(tmp_path / name, parts / "news") for name in ("model", "small"))
    assert small["end_to_end"]["counts"] == original["end_to_end"]["counts"] and small["micro_f1"] > 0.5
    assert "8-bit weights" in small["protocol"]

    # Without VNNI, x86 adds two neighbouring products of a byte and a weight in 16 bits.
    for weight in (numpy_helper.to_array(each) for each in weights if each.data_type == onnx.TensorProto.INT8):
        assert 127 <= np.abs(weight[::2].astype(int) + weight[1::2]).max() <= 2**15 // 255
    alone, among_others = (Extractor.from_pretrained(tmp_path / "small").predict(each) for each in (TEXTS[:1], TEXTS))
    assert alone[0]["relations"] and among_others[:1] == with_rough_scores(alone)


def test_without_vnni_only_a_released_export_takes_the_slower_way(exported, monkeypatch):
    monkeypatch.setattr("hf_relx.extraction.onnx_backend._has_vnni", lambda: False)
    for folder, expected in {ROOT / "tests/models/version2/transformer-int8": "1", exported("cnn:given"): "0"}.items():
        session = Extractor.from_pretrained(folder).backend._encoder()._session
        assert session.get_session_options().get_session_config_entry("session.x64quantprecision") == expected


def test_no_graph_that_scatters_runs_on_several_threads(exported, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    threaded = []
    for folder in (ROOT / "tests/models/version2/transformer-int8", exported("cnn:given"), exported("transformer:bpe")):
        backend = Extractor.from_pretrained(folder).backend
        for name, graph in {"encoder.onnx": backend._encoder(), **backend._graphs}.items():
            if graph._session.get_session_options().intra_op_num_threads > 1:
                threaded.append({node.op_type for node in onnx.load(folder / name).graph.node})
    assert len(threaded) == 1 and "ScatterND" not in threaded[0]


def test_a_worker_never_opens_other_weights_than_its_parent(exported, tmp_path, monkeypatch):
    shutil.copytree(exported("transformer:bpe"), tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    extractor = Extractor.from_pretrained("model")
    expected = extractor.predict(TEXTS[0])
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert extractor.predict(TEXTS[0]) == with_rough_scores(expected)
    shutil.copy(exported("cnn:given") / "encoder.onnx", tmp_path / "model")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with pytest.raises(InputError, match="has changed since this model was opened"):
        extractor.predict(TEXTS[0])


def test_onnx_runtime_is_told_not_to_report_before_it_starts(trained, tmp_path):
    code = """
import os, sys, hf_relx
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def note(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note)
hf_relx.export(sys.argv[1], sys.argv[2])"""
    assert set(python(code, trained("cnn:given"), tmp_path / "out", cwd=tmp_path).split()) == {"1"}


def small_model(nodes, input_name, input_type, weights):
    x = helper.make_tensor_value_info(input_name, input_type, None)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "", [x], [y], [numpy_helper.from_array(w, name) for name, w in weights.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)


def run(model, **inputs):
    return Graph(model.SerializeToString()).run(inputs)


def test_a_position_with_huge_values_does_not_blunt_the_others():
    random = np.random.default_rng(0)
    table, weight = (random.normal(size=shape).astype(np.float32) for shape in ((5000, 128), (128, 128)))
    table[0], table[1] = 1000 * table[0], 0
    nodes = [helper.make_node("Gather", ["table", "ids"], ["rows"]), helper.make_node("MatMul", ["rows", "w"], ["y"])]
    model = small_model(nodes, "ids", onnx.TensorProto.INT64, {"table": table, "w": weight})
    size = model.ByteSize()
    quantize(model, {"ids": np.array([2])})
    assert model.ByteSize() < 0.3 * size
    together, alone = run(model, ids=np.array([0, 1, 2])), run(model, ids=np.array([2]))
    assert np.array_equal(together[2], alone[0]) and not together[1].any()
    assert 0 < (alone[0] - table[2] @ weight).std() < 0.03 * alone.std()


def test_a_feature_that_is_always_large_does_not_blunt_the_others():
    random = np.random.default_rng(0)
    values, weight = (random.normal(size=(128, 128)).astype(np.float32) for _ in range(2))
    scale = np.where(np.arange(128) == 0, 100, 1).astype(np.float32)
    weight[0] /= 100
    nodes = [helper.make_node("LayerNormalization", ["x", "s"], ["n"]), helper.make_node("MatMul", ["n", "w"], ["y"])]
    model = small_model(nodes, "x", onnx.TensorProto.FLOAT, {"s": scale, "w": weight})
    exact = run(model, x=values)
    quantize(model, {"x": values[:32]})
    assert 0 < (run(model, x=values) - exact).std() < 0.05 * exact.std()


def test_an_export_that_fails_its_check_leaves_nothing_not_even_of_a_killed_one(trained, tmp_path, monkeypatch):
    (tmp_path / ".out.4242.tmp" / "half").mkdir(parents=True)
    monkeypatch.setitem(export_module._TOLERANCES, "fp32", -1)
    with pytest.raises(InputError, match="logits differ"):
        hf_relx.export(trained("cnn:given"), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_done_is_refused_with_the_reason(trained, exported, tmp_path):
    original, copy = trained("cnn:given"), exported("cnn:given")
    toy.write_jsonl(tmp_path / "notes" / "mine.jsonl", [])
    refused = {
        "only cnn and transformer": lambda: hf_relx.export(trained("gru"), tmp_path / "out"),
        "already exported": lambda: hf_relx.export(copy, tmp_path / "out"),
        "pass --overwrite": lambda: hf_relx.export(original, copy),
        "model is there already": lambda: hf_relx.export(original, original, overwrite=True),
        "notes is there already": lambda: hf_relx.export(original, tmp_path / "notes", overwrite=True),
        "Extractor.from_pretrained": lambda: AutoModel.from_pretrained(copy),
        "runs on the CPU": lambda: Extractor.from_pretrained(copy, device="cuda"),
    }
    for message, call in refused.items():
        with pytest.raises(InputError, match=message):
            call()
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_a_damaged_graph_is_refused(exported, tmp_path):
    graph = shutil.copytree(exported("cnn:given"), tmp_path / "model") / "encoder.onnx"
    content = graph.read_bytes()
    graph.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(InputError, match=r"encoder\.onnx is damaged"):
        Extractor.from_pretrained(graph.parent)


def test_the_install_without_torch_asks_for_the_packages_own_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(project["dependencies"]).union(*project["optional-dependencies"].values())
    assert set((ROOT / "requirements-onnx.txt").read_text().splitlines()[1:]) <= declared

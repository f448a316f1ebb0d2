"""Two real processes, and a real kill."""

import json
import signal
import time

import pytest
import torch
from safetensors.torch import load_file

import hf_relx
from hf_relx import InputError
from hf_relx.models.glue.launch import start_accelerator
from tests import toy
from tests.processes import HF_RELX, LAUNCH, ROOT, finish, flags, free_port, launch_two, start

FAMILIES = [
    "lrfcm",
    "fcm",
    "loglinear",
    "gru",
    "gru:extra",
    "cnn",
    "transformer",
    "transformer:given",
    "lrfcm+loglinear",
]


def assert_same_weights(first, second, tolerance=0.0):
    ours, theirs = (load_file(folder / "model.safetensors") for folder in (first, second))
    assert ours.keys() == theirs.keys()
    for name, weight in ours.items():
        # Adam makes a whole step of a gradient that is only rounding error, so a rare weight may stray.
        strays = (~torch.isclose(weight, theirs[name], rtol=0, atol=tolerance)).float().mean()
        assert strays <= (0.002 if tolerance else 0), name


def test_two_processes_train_what_one_does(parts, tiny, tmp_path):
    # With three pairs a step, a rank often lacks a schema and sometimes has no row at all.
    news = toy.write_corpus(tmp_path / "news", sizes=(12, 401, 0))
    trade = toy.write_corpus(tmp_path / "trade", toy.TRADE, (4, 5, 0))
    runs = []
    for number, name in enumerate(FAMILIES):
        options = {"data": [str(news), str(trade)], "batch_size": 3, "num_train_epochs": 1, "mixed_precision": "no"}
        options |= tiny(name) | {
            "dropout": 0,
            "loss_weights": {"trade": 0.7},
            "output_dir": str(tmp_path / f"two{number}"),
        }
        options |= {key: 0 for key in options if key.endswith(("dropout", "noise"))} | {"min_epoch_steps": 0}
        options |= {"decoder_dropout": 0, "word_dropout": 0} if "gru" in name else {}
        runs.append(options | ({} if name in ("fcm", "loglinear") else {"adversary_weight": 0.1}))
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    launch_two(ROOT / "tests" / "training" / "two_ranks.py", tmp_path / "runs.json")

    for number, options in enumerate(runs):
        one, two = tmp_path / f"one{number}", tmp_path / f"two{number}"
        alone = hf_relx.train(**options | {"output_dir": one})
        torch.testing.assert_close(*(torch.load(f"{two}.rank{rank}") for rank in (0, 1)), rtol=0, atol=0)
        assert_same_weights(one, two, tolerance=2e-4)
        together = json.loads((two / "results.json").read_text())
        assert together["history"][0]["loss"] == pytest.approx(alone["history"][0]["loss"], rel=1e-4)
        for schema, splits in alone["scores"].items():
            assert together["scores"][schema]["validation"]["counts"] == splits["validation"]["counts"]


def test_two_machines_on_loopback_train_one_model(parts, tiny, tmp_path):
    cluster = ("--multi_gpu", "--num_machines", 2, "--num_processes", 2, "--main_process_ip", "127.0.0.1")
    cluster += ("--main_process_port", free_port())
    options = flags({"data": parts / "news", "output_dir": tmp_path / "model", "num_train_epochs": 4, **tiny("lrfcm")})
    nodes = [start(*LAUNCH, *cluster, "--machine_rank", rank, "train.py", *options) for rank in (0, 1)]
    outputs = list(map(finish, nodes))
    results = json.loads((tmp_path / "model" / "results.json").read_text())
    assert results["settings"]["processes"] == 2 and results["scores"]["news"]["test"]["micro_f1"] > 0.85
    assert ["lives in" in output for output in outputs] == [True, False]


def test_processes_that_did_not_join_are_an_error(parts, tiny, tmp_path, monkeypatch):
    start_accelerator()
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(InputError, match="2 processes were launched but 1 joined"):
        hf_relx.train(data=parts / "news", output_dir=tmp_path / "model", **tiny("lrfcm"))


@pytest.mark.parametrize(
    ("name", "stage"), [("gru+loglinear", "relations"), ("transformer", "relations"), ("lrfcm+loglinear", "mentions")]
)
def test_a_killed_run_resumes_to_the_same_weights(name, stage, tiny, tmp_path, command):
    corpus = toy.write_corpus(tmp_path / "news")
    options = {"data": corpus, "num_train_epochs": 8, "patience": 8, "checkpoint_steps": 5, **tiny(name)}
    killed = flags(options | {"output_dir": tmp_path / "killed"})
    process = start(HF_RELX, "train", *killed)
    while process.poll() is None and not list(tmp_path.glob(f"killed/checkpoints/step-00000[1-7]-*[1-9]-{stage}")):
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    assert "another run is writing" in command("train", *killed, "--overwrite")[2]
    process.kill()
    assert process.wait() < 0, process.stderr.read()

    assert "seed was 0 and is 5" in command("train", *killed, "--seed", 5)[2]
    original = (corpus / "train.jsonl").read_text()
    (corpus / "train.jsonl").write_text(original.replace(" runs ", " owns "))
    assert "the training data of news has changed" in command("train", *killed)[2]
    (corpus / "train.jsonl").write_text(original)

    status, _, errors = command("train", *killed)
    assert status == 0 and "Resuming" in errors and "Epoch 1:" not in errors
    hf_relx.train(**options, output_dir=tmp_path / "unbroken")
    assert_same_weights(tmp_path / "killed", tmp_path / "unbroken")

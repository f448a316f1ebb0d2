"""python -m benchmarks.gpu_check [--corpus CORPUS]: every family on a GPU against its CPU scores, and its speed."""

import argparse
import copy
import time

import numpy as np
import torch

from hf_relx.features.family_settings import FAMILY_SETTINGS
from hf_relx.inference.pairs import PairScorer
from hf_relx.models.backend import TorchBackend
from hf_relx.models.base import RelxModel
from hf_relx.models.devices import has_fast_bfloat16
from hf_relx.training.options import DEFAULT_MODEL
from hf_relx.training.stages import relation_defaults

from .workload import Contestant, Subject, Workload, default_corpus

_TOLERANCE = 2e-3
_STEPS = 50


def _logits(model: RelxModel, subject: Subject) -> np.ndarray:
    scorer = PairScorer(subject.featurizer, TorchBackend(model), 0)
    return np.concatenate([scorer.score_batch(batch).logits for batch in scorer.batches(subject.test_rows)])


def _speed(run: Contestant) -> float:
    run()
    started = time.perf_counter()
    pairs = run()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return pairs / (time.perf_counter() - started)


def check(workload: Workload, family: str) -> bool:
    """Train a little on the device, so that the weights are not zeros, then score with them there and on the CPU."""
    subject = Subject(workload, model=family)
    half = has_fast_bfloat16() and relation_defaults(subject.featurizer.settings).gains_from_half_precision
    on_cpu = copy.deepcopy(subject.model)
    training = _speed(subject.training(subject.steps[:_STEPS], "bf16" if half else "no"))
    on_cpu.load_state_dict(subject.model.state_dict())
    expected = _logits(on_cpu, subject)
    difference = np.abs(_logits(subject.model, subject) - expected).max() / np.abs(expected).max()
    scoring = _speed(subject.scoring(subject.test_rows))
    print(f"| {family} | {difference:.1e} | {training:,.0f} | {scoring:,.0f} |", flush=True)
    return bool(difference < _TOLERANCE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default=default_corpus())
    parser.add_argument("--allow_cpu", action="store_true", help="run without a GPU, to try this script itself")
    arguments = parser.parse_args()
    if not torch.cuda.is_available() and not arguments.allow_cpu:
        raise SystemExit("torch sees no CUDA GPU")
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU: the CPU against itself")
    print("\n| Model | Largest logit difference, relative | Training pairs/s | Scoring pairs/s |\n|---|---|---|---|")
    workload = Workload(arguments.corpus, repeats=1)
    if failed := [family for family in (*FAMILY_SETTINGS, DEFAULT_MODEL) if not check(workload, family)]:
        raise SystemExit(f"scores differ from the CPU's by more than {_TOLERANCE}: {', '.join(failed)}")

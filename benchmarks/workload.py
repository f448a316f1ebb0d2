"""The corpus that every benchmark runs on, and how a race against a baseline is timed."""

import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

import hf_relx
from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.record import Record
from hf_relx.launch import start_accelerator
from hf_relx.models.encoding import Row
from hf_relx.models.scoring import score_batch, scoring_batches
from hf_relx.training.batching import Step, plan_epoch
from hf_relx.training.features import prepare_rows
from hf_relx.training.loop import Loop, Schedule

BATCH_SIZE = 32
# A contestant does some work and returns how many pairs that was.
Contestant = Callable[[], int]


def default_corpus() -> str:
    if folder := os.environ.get("HF_RELX_CORPORA"):
        return f"dygie:{Path(folder) / 'scierc'}"
    return str(Path(__file__).parent.parent / "examples" / "corpus")


class Workload:
    def __init__(self, spec: str, repeats: int) -> None:
        corpus = open_corpus(spec)
        self.spec, self.repeats = spec, repeats
        self.train: list[Record] = list(corpus.records("train"))
        self.test: list[Record] = list(corpus.records(corpus.default_splits()[0]))
        types = {relation["type"] for record in self.train for relation in record["relations"]}
        self.symmetric = sorted(types & {"COMPARE", "CONJUNCTION"})

    def race(self, title: str, contestants: dict[str, Contestant]) -> None:
        """Print each contestant's median speed and its ratio to the first. They take turns, after a warm-up."""
        speeds: dict[str, list[float]] = {name: [] for name in contestants}
        for _ in range(1 + self.repeats):
            for name, run in contestants.items():
                started = time.perf_counter()
                speeds[name].append(run() / (time.perf_counter() - started))
        medians = [median(measured[1:]) for measured in speeds.values()]
        for name, speed in zip(speeds, medians, strict=True):
            print(f"| {title} | {name} | {speed:,.0f} pairs/s | {speed / medians[0]:.2f}x |", flush=True)


class Subject:
    """An untrained model with the workload encoded for it. Speed does not depend on what the weights are."""

    def __init__(self, workload: Workload, **options: Any) -> None:
        self.workload = workload
        self.model, self.processor = hf_relx.build_model(workload.train, symmetric=workload.symmetric, **options)
        self.store = prepare_rows(workload.train, self.processor, schema=0, max_pairs=BATCH_SIZE, workers=1)
        self.steps: list[Step] = plan_epoch([self.store], BATCH_SIZE, seed=0, epoch=0)

    @cached_property
    def test_rows(self) -> list[Row]:
        return [
            row for passage in self.processor.analyse(self.workload.test) for row in self.processor.rows(passage, 0)
        ]

    def scoring(self, rows: Sequence[Row]) -> Contestant:
        """From features to logits, batching included."""

        def run() -> int:
            self.model.eval()
            return sum(len(score_batch(self.model, self.processor, batch).logits) for batch in scoring_batches(rows))

        return run

    def training(self, steps: Sequence[Step], precision: str = "no") -> Contestant:
        """The trainer's own steps, from the memory-mapped features to the optimiser."""
        schedule = Schedule(1, BATCH_SIZE, patience=1, averaging=0, max_margin=0, seed=0, checkpoint_steps=1)
        loop = Loop(self.model, self.processor, [self.store], schedule, start_accelerator(mixed_precision=precision))

        def run() -> int:
            self.model.train()
            for step in steps:
                loop.train_step(step)
            return sum(int(self.store.pair_counts[rows].sum()) for (rows,) in steps)

        return run

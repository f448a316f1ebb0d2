"""The corpus that every benchmark runs on, and how a race against a baseline is timed."""

import os
import random
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

import hf_relx
from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.record import Record
from hf_relx.extraction.pairs import PairScorer
from hf_relx.features.batch import Row
from hf_relx.features.featurizer import MAX_ROW_PAIRS
from hf_relx.models.glue.backend import TorchBackend
from hf_relx.models.glue.launch import start_accelerator
from hf_relx.text.layout import sentences_of
from hf_relx.training.data.rows import cached_pair_rows
from hf_relx.training.loop.epochs import Loop
from hf_relx.training.loop.stages import Stage, make_schedule, relation_defaults
from hf_relx.training.loop.steps import RowStore, Step, plan_steps
from hf_relx.training.options import TrainingOptions

BATCH_SIZE = 32
# A contestant does some work and returns how many pairs that was.
Contestant = Callable[[], int]


def default_corpus() -> str:
    if folder := os.environ.get("HF_RELX_CORPORA"):
        return f"dygie:{Path(folder) / 'scierc'}"
    return str(Path(__file__).parent.parent / "examples" / "corpus")


class Workload:
    def __init__(self, spec: str, repeats: int, models: Path, text: Sequence[str] = ()) -> None:
        """`models` keeps fully trained models from run to run. `text` names corpora to read as raw text."""
        corpus = open_corpus(spec)
        self.spec, self.repeats, self.models, self._text = spec, repeats, models, text or [spec]
        self.train: list[Record] = list(corpus.records("train"))
        self.test: list[Record] = list(corpus.records(corpus.default_splits()[0]))
        types = {relation["type"] for record in self.train for relation in record["relations"]}
        self.symmetric = sorted(types & {"COMPARE", "CONJUNCTION"})

    @cached_property
    def raw_records(self) -> list[Record]:
        splits = ((corpus, split) for corpus in map(open_corpus, self._text) for split in corpus.splits)
        return [record for corpus, split in splits for record in corpus.records(split, for_prediction=True)]

    @cached_property
    def raw_sentences(self) -> list[str]:
        """Distinct sentences, in a fixed random order."""
        sentences = sorted(
            {record["text"][start:end] for record in self.raw_records for start, end in sentences_of(record, "en")}
        )
        random.Random(0).shuffle(sentences)
        return sentences

    def speeds(self, contestants: Sequence[Contestant]) -> list[float]:
        """Each one's median pairs a second. They take turns, after a warm-up."""
        speeds: list[list[float]] = [[] for _ in contestants]
        for _ in range(1 + self.repeats):
            for measured, run in zip(speeds, contestants, strict=True):
                started = time.perf_counter()
                measured.append(run() / (time.perf_counter() - started))
        return [median(measured[1:]) for measured in speeds]

    def race(self, title: str, contestants: dict[str, Contestant]) -> None:
        print_speeds(title, dict(zip(contestants, self.speeds(list(contestants.values())), strict=True)))


def print_speeds(title: str, speeds: dict[str, float]) -> None:
    first = next(iter(speeds.values()))
    for name, speed in speeds.items():
        print(f"| {title} | {name} | {speed:,.0f} pairs/s | {speed / first:.2f}x |", flush=True)


class Subject:
    """An untrained model with the workload encoded for it. Speed does not depend on what the weights are."""

    def __init__(self, workload: Workload, *, find_mentions: bool = False, **options: Any) -> None:
        self.workload = workload
        options |= {"symmetric": workload.symmetric, "find_mentions": find_mentions}
        self.model, processor = hf_relx.build_model(workload.train, **options)
        self.featurizer = featurizer = processor.featurizer
        if featurizer.settings.joint_encoder:
            self.store = RowStore(list(featurizer.span_training_rows(workload.train, 0, MAX_ROW_PAIRS)))
        else:
            self.store = RowStore(
                cached_pair_rows(workload.train, featurizer, head_index=0, max_pairs=BATCH_SIZE, workers=1)
            )
        self.steps: list[Step] = plan_steps([self.store], self.store.pair_counts.sum() // BATCH_SIZE, [0])

    @cached_property
    def test_rows(self) -> list[Row]:
        examples = self.featurizer.analyser.examples(self.workload.test, 0)
        return [row for example in examples for row in self.featurizer.pair_rows(example, 0)]

    def scoring(self, rows: Sequence[Row], precision: str = "no") -> Contestant:
        """From features to logits, batching included."""
        scorer = PairScorer(self.featurizer, TorchBackend(self.model, precision), 0)
        return lambda: sum(len(scorer.score_batch(batch).logits) for batch in scorer.batches(rows))

    def training(self, steps: Sequence[Step], precision: str = "no") -> Contestant:
        """The trainer's own steps, from the encoded rows to the optimiser."""
        schedule = make_schedule(TrainingOptions(), relation_defaults(self.featurizer.settings), len(steps))
        stage = Stage(
            "relations", schedule, lambda _: [self.store], lambda sparse: self.model.optimizers(sparse=sparse)
        )
        loop = Loop(self.model, self.featurizer, stage, start_accelerator(mixed_precision=precision))

        def run() -> int:
            self.model.train()
            for step in steps:
                loop.train_step(step, [self.store])
            return sum(int(self.store.pair_counts[rows].sum()) for (rows,) in steps)

        return run

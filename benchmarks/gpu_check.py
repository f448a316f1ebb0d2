"""python benchmarks/gpu_check.py: train every family and head on a GPU, and compare its outputs with the CPU's.

It needs torch, transformers and accelerate, and no download: the weights are random and the parses are made up.
"""

import argparse
import copy
import json
import sys
import time
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent
# The package's __init__ only registers the Auto classes, with a library that a bare machine lacks.
sys.modules["hf_relx"] = ModuleType("hf_relx")
sys.modules["hf_relx"].__path__ = [str(ROOT / "hf_relx")]

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig

from hf_relx.data.head import Head
from hf_relx.data.record import Record
from hf_relx.data.schema import MentionSchema, Schema
from hf_relx.exporting.checking import largest_difference
from hf_relx.features.batch import Row
from hf_relx.features.family_settings import FAMILY_SETTINGS, CnnSettings, TransformerSettings
from hf_relx.features.featurizer import MAX_ROW_PAIRS, Featurizer, asset_names
from hf_relx.features.settings import ModelSettings
from hf_relx.models.backend import TorchBackend
from hf_relx.models.base import RelxModel
from hf_relx.models.devices import as_tensors, has_fast_bfloat16, to_device
from hf_relx.models.launch import start_accelerator
from hf_relx.models.sum import new_model
from hf_relx.text.candidates import Candidates
from hf_relx.text.passage import Example, Syntax
from hf_relx.text.words import plain_words
from hf_relx.training.batching import RowStore, plan_steps
from hf_relx.training.loop import Loop
from hf_relx.training.plan import Schedule, Stage

TOLERANCE = 5e-3
ROWS_IN_A_STEP = 16
# A model, and what it has beside a plain relation head.
CASES = [
    *((family, ()) for family in FAMILY_SETTINGS),
    ("lrfcm+loglinear", ("mentions",)),
    ("cnn", ("mentions",)),
    ("transformer", ("mentions",)),
    ("cnn", ("mentions", "several labels", "two schemas")),
    ("gru", ("several labels", "two schemas")),
]


def read_records() -> list[Record]:
    lines = (ROOT / "examples" / "corpus" / "train.jsonl").read_bytes().splitlines()
    return [record | {"sentences": [[0, len(record["text"])]]} for record in map(json.loads, lines)]


def make_tokenizer(records: list[Record]) -> Tokenizer:
    words = {record["text"][start:end] for record in records for start, end in plain_words(record)}
    vocabulary = {word: index for index, word in enumerate(["[UNK]", *sorted(words)])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def make_settings(model: str, extras: tuple[str, ...], records: list[Record], words: int, width: int) -> ModelSettings:
    relation_types = sorted({relation["type"] for record in records for relation in record["relations"]})
    entity_types = sorted({entity["type"] for record in records for entity in record["entities"]})
    mentions = MentionSchema(entity_types, longest=6) if "mentions" in extras else None
    names = ["first", "second"] if "two schemas" in extras else ["first"]
    schemas = [Schema(name, relation_types, [], "several labels" in extras, mentions) for name in names]
    settings = ModelSettings(
        members=[FAMILY_SETTINGS[family]() for family in model.split("+")],
        heads=list(map(Head, schemas)),
        entity_types=entity_types,
        word_table_shape=[words, width],
        adversary_weight=0.01 if len(schemas) > 1 else 0.0,
    )
    if mentions and not settings.can_share_pass:
        settings.finder = CnnSettings()
    for member in settings.members:
        member.fit_to(schemas)
        if isinstance(member, TransformerSettings):
            sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": 6}
            member.backbone_config = BertConfig(vocab_size=words, **sizes).to_dict()
    return settings


def with_made_up_parse(example: Example) -> Example:
    """Each word hangs from the one before it."""
    count = len(example.passage.words)
    syntax = Syntax([0, *range(count - 1)], ["dep"] * count, ["NN"] * count, ["O"] * count)
    return example._replace(passage=example.passage._replace(syntax=syntax))


def pair_rows(featurizer: Featurizer, records: list[Record], head: int) -> list[Row]:
    examples = (e for record in records for e in Candidates(featurizer.analyser.layout(record, head)).examples())
    return [row for example in examples for row in featurizer.pair_rows(with_made_up_parse(example), head)]


def make_stages(model: RelxModel, featurizer: Featurizer, records: list[Record]) -> list[Stage]:
    settings, heads = featurizer.settings, range(len(featurizer.settings.heads))
    norm = 1.0 if settings.shares_pass else None
    schedule = Schedule(1, 1, 1, patience=None, averaging=0.0, swap_mentions=0.0, max_gradient_norm=norm, seed=0)
    with_mentions = []
    if settings.finds_mentions:
        with_mentions = [RowStore(list(featurizer.mention_training_rows(records, h, MAX_ROW_PAIRS))) for h in heads]
    stores = with_mentions if settings.shares_pass else [RowStore(pair_rows(featurizer, records, h)) for h in heads]
    stages = [Stage("relations", schedule, lambda _: stores, lambda sparse: model.optimizers(sparse=sparse))]
    if settings.finder:
        stages.append(Stage("mentions", schedule, lambda _: with_mentions, lambda _: model.finder.optimizers()))
    return stages


def train(model: RelxModel, featurizer: Featurizer, stage: Stage, steps: int, precision: str) -> float:
    """Sentences a second, after a first step that warms up."""
    loop, stores = Loop(model, featurizer, stage, start_accelerator(mixed_precision=precision)), stage.rows(0)
    first, *planned = plan_steps(stores, len(stores[0].rows) // ROWS_IN_A_STEP, [0])[: 1 + steps]
    model.train()
    loop.train_step(first, stores)
    started = time.perf_counter()
    for step in planned:
        loop.train_step(step, stores)
    loop.progress.sums["loss"].item()  # waits for the GPU
    seconds = time.perf_counter() - started
    loop.accelerator.unwrap_model(loop.wrapped, keep_fp32_wrapper=False)
    return sum(len(rows) for step in planned for rows in step) / seconds


@torch.no_grad()
def outputs(model: RelxModel, featurizer: Featurizer, stage: Stage) -> list[np.ndarray]:
    """The logits of a batch, and each of its losses."""
    rows = [row for store in stage.rows(0) for row in store.rows[:ROWS_IN_A_STEP]]
    output = model.eval()(**to_device(as_tensors(featurizer.collate(rows).arguments()), model.device))
    losses = [value for name, value in output.figures.items() if name.endswith("loss")]
    return [value.cpu().numpy() for value in (output.logits, *losses) if value.numel()]


def check(name: str, extras: tuple[str, ...], records: list[Record], arguments: argparse.Namespace) -> bool:
    tokenizer = make_tokenizer(records)
    settings = make_settings(name, extras, records, tokenizer.get_vocab_size(), arguments.width)
    featurizer = Featurizer(settings, dict.fromkeys(asset_names(settings), tokenizer.to_str()))
    model = new_model(settings)
    if (vectors := model.word_table()) is not None:
        vectors.table.normal_()
    on_cpu, stages = copy.deepcopy(model), make_stages(model, featurizer, records)
    defaults = settings.members[0].training_defaults(finds_mentions=settings.shares_pass)
    precision = "bf16" if defaults.gains_from_half_precision and has_fast_bfloat16() else "no"
    speeds = [train(model, featurizer, stage, arguments.steps, precision) for stage in stages]

    on_cpu.load_state_dict(model.state_dict())
    differences = []
    for stage in stages:
        both = zip(outputs(model, featurizer, stage), outputs(on_cpu, featurizer, stage), strict=True)
        differences += [np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in both]
    if settings.can_share_pass:
        differences.append(largest_difference(TorchBackend(on_cpu), TorchBackend(model), featurizer))
    difference = np.max(differences)
    print(f"| {', '.join([name, *extras])} | {difference:.1e} | {speeds[0]:,.0f} |", flush=True)
    return bool(difference < TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=15, help="training steps for each model")
    parser.add_argument("--width", type=int, default=384, help="of the vectors and the backbone: a multiple of 12")
    parser.add_argument("--allow_cpu", action="store_true", help="run without a GPU, to try this script itself")
    arguments = parser.parse_args()
    if not torch.cuda.is_available() and not arguments.allow_cpu:
        sys.exit("torch sees no CUDA GPU")
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU: the CPU against itself")
    print("\n| Model | Largest difference, relative | Training sentences/s |\n|---|---|---|")
    records = read_records()
    if failed := [name for name, extras in CASES if not check(name, extras, records, arguments)]:
        sys.exit(f"outputs differ from the CPU's by more than {TOLERANCE}: {', '.join(failed)}")


if __name__ == "__main__":
    main()

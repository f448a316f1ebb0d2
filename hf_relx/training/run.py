"""One training run, from options to a saved model."""

import logging
import os
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import set_seed

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.hub.push import check_access, push_model, require_token
from hf_relx.launch import has_fast_bfloat16, start_accelerator
from hf_relx.models.configuration import RelxConfig
from hf_relx.models.processing import MAX_ROW_PAIRS, RelxProcessor
from hf_relx.registration import load_config

from .batching import default_batch_size
from .building import build, member_configs
from .checkpoints import Checkpoints
from .features import RowStore, prepare_rows
from .loop import Loop, Schedule
from .model_folder import check_output_dir, save_model
from .options import DEFAULT_MODEL, TrainingOptions
from .preflight import attach_tagger, check_setup, survey
from .results import describe_run, run_identity
from .schemas import entity_types_in
from .tasks import Task, check_names, held_out_text, open_corpora, prepare_tasks
from .validation import ScoredSplit

logger = logging.getLogger(__name__)


def train(**options: Any) -> dict[str, Any]:
    """Train and save a model, as `hf-relx train` does, and return what results.json holds.

    >>> train(data=["brat:annotations/"], output_dir="runs/mine", model="lrfcm", rank=30)
    """
    return run_training(TrainingOptions.from_mapping(options))


def run_training(options: TrainingOptions, held_out: Mapping[str, list[Record]] | None = None) -> dict[str, Any]:
    """`held_out` is what a later stage validates and tests on."""
    started = time.perf_counter()
    if not options.data or not options.output_dir:
        raise InputError("training needs --data and --output_dir, as flags or in a recipe")
    folder, members = Path(options.output_dir), members_for(options)
    corpora, protected = open_corpora(options.data, options), open_corpora(options.leave_out or [], options)
    check_names(corpora, options)
    inputs = [path for corpus in (*corpora, *protected) for path in corpus.paths]
    check_output_dir(folder, [*inputs, *options.local_sources()], overwrite=options.overwrite)
    accelerator = _start(options, members)
    uploads_to = options.push_to_hub if accelerator.is_main_process else None
    if uploads_to:
        require_token(uploads_to)

    tasks = prepare_tasks(corpora, {**held_out_text(protected, options), **(held_out or {})}, options)
    set_seed(options.seed)
    entity_types = entity_types_in([record for task in tasks for record in task.train])
    model, processor = build(members, [task.schema for task in tasks], entity_types, options.init_from)
    check_setup(model, processor, options)
    tagger = attach_tagger(model, options)
    pairs = sum(survey(task, processor) for task in tasks)
    schedule = _schedule(options, members, pairs)
    checkpoints = Checkpoints(folder, run_identity(options, processor, tasks, accelerator), accelerator)
    resume = checkpoints.find_resumable(overwrite=options.overwrite)
    if uploads_to:
        check_access(uploads_to, public=options.public)

    encoder = _SplitEncoder(processor, tasks, options.num_workers or torch.get_num_threads())
    stores = [encoder.rows(task, task.train, schedule.batch_size) for task in tasks]
    validation = {task.schema.name: encoder.split(task, task.validation) for task in tasks if task.validation}
    if options.freeze_encoder:
        for weight in model.encoder_parameters():
            weight.requires_grad_(False)
    # Every process started from the same weights; from here each drops out its own units.
    set_seed(options.seed + accelerator.process_index)
    accelerator.init_trackers("hf_relx")
    progress = Loop(model, processor, stores, schedule, accelerator).fit(validation, checkpoints, resume)
    model = accelerator.unwrap_model(model, keep_fp32_wrapper=False)

    scores: dict[str, dict[str, Any]] = {task.schema.name: {} for task in tasks}
    for name, split in validation.items():
        scores[name]["validation"] = split.calibrate(split.score(model, processor, accelerator), schedule.max_margin)
    wanted = ["test"] if options.score_splits is None else options.score_splits
    for task in tasks:
        for name, records in {"train": task.train, **task.tests}.items():
            if name.partition("_")[0] in wanted and any(record["relations"] for record in records):
                split = encoder.split(task, records)
                scores[task.schema.name][name] = split.final_scores(split.score(model, processor, accelerator))
    model.config.schemas = [asdict(task.schema) for task in tasks]
    results = describe_run(options, model, tasks, schedule, progress, accelerator)
    results |= {"scores": scores, "seconds": round(time.perf_counter() - started, 1)}

    if accelerator.is_main_process:
        save_model(folder, model, processor, results, tagger)
        logger.info("Saved epoch %d of %d in %s", progress.best_epoch, progress.epoch, folder)
    for tracker in accelerator.trackers:
        tracker.finish()
    accelerator.wait_for_everyone()
    if uploads_to:
        push_model(folder, uploads_to, public=options.public)
    return results


def members_for(options: TrainingOptions) -> list[RelxConfig]:
    base = load_config(options.init_from) if options.init_from else None
    if base and options.model not in (None, base.family):
        raise InputError(f"model is {options.model}, but {options.init_from} is a {base.family} model")
    return member_configs(base.family if base else options.model or DEFAULT_MODEL, options.model_options, base)


def _start(options: TrainingOptions, members: list[RelxConfig]) -> Accelerator:
    precision = options.mixed_precision
    if precision == "auto":
        precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        if precision == "no" and any(member.gains_from_half_precision for member in members) and has_fast_bfloat16():
            precision = "bf16"
    try:
        accelerator = start_accelerator(
            mixed_precision=precision,
            log_with=options.report_to,
            project_dir=str(Path(options.output_dir or "") / "logs") if options.report_to else None,
            # The only buffers are frozen word vectors. A backbone may have weights that it does not use.
            kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False, find_unused_parameters=True)],
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(accelerator.log_with) < len(options.report_to or ()):
        raise InputError(f"report_to names a tracker that is not installed: {', '.join(options.report_to or ())}")
    return accelerator


def _schedule(options: TrainingOptions, members: list[RelxConfig], pairs: int) -> Schedule:
    """A sum follows its most delicate member."""
    return Schedule(
        epochs=options.num_train_epochs or min(member.epochs for member in members),
        batch_size=options.batch_size or default_batch_size(min(member.batch_size for member in members), pairs),
        averaging=min(member.averaging for member in members) if options.averaging is None else options.averaging,
        patience=options.patience,
        max_margin=options.max_margin,
        seed=options.seed,
        checkpoint_steps=options.checkpoint_steps,
        main_schema=options.main_schema,
    )


class _SplitEncoder:
    def __init__(self, processor: RelxProcessor, tasks: list[Task], workers: int) -> None:
        self.processor, self.tasks, self.workers = processor, tasks, workers

    def rows(self, task: Task, records: list[Record], max_pairs: int = MAX_ROW_PAIRS) -> RowStore:
        schema = self.tasks.index(task)
        return prepare_rows(records, self.processor, schema=schema, max_pairs=max_pairs, workers=self.workers)

    def split(self, task: Task, records: list[Record]) -> ScoredSplit:
        protocol = [*task.corpus.protocol, *self.processor.config.protocol]
        return ScoredSplit(records, self.rows(task, records), task.schema, protocol)

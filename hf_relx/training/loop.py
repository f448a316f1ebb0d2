"""The training loop, the same for every family and any number of processes."""

import logging
import math
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from accelerate import Accelerator
from tqdm.auto import tqdm

from hf_relx.data.errors import InputError
from hf_relx.models.modeling import RelxModel
from hf_relx.models.processing import RelxProcessor
from hf_relx.models.scoring import to_device

from .batching import Step, collate_share, plan_epoch
from .checkpoints import Checkpoints
from .features import RowStore
from .progress import Progress
from .validation import ScoredSplit

logger = logging.getLogger(__name__)

_WARM_UP = 0.1


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    patience: int
    averaging: float
    max_margin: float
    seed: int
    checkpoint_steps: int
    main_schema: str | None = None


class Loop:
    def __init__(
        self,
        model: RelxModel,
        processor: RelxProcessor,
        stores: Sequence[RowStore],
        schedule: Schedule,
        accelerator: Accelerator,
    ) -> None:
        self.model, self.processor, self.stores = model.to(accelerator.device), processor, stores
        self.schedule, self.accelerator = schedule, accelerator
        optimizers = model.optimizers(sparse=accelerator.num_processes == 1 and accelerator.device.type == "cpu")
        self.peak_rates = [[group["lr"] for group in optimizer.param_groups] for optimizer in optimizers]
        self.wrapped, *self.optimizers = accelerator.prepare(model, *optimizers)
        self.progress = Progress([weight for weight in model.parameters() if weight.requires_grad])
        accelerator.register_for_checkpointing(self.progress)

    def fit(self, validation: Mapping[str, ScoredSplit], checkpoints: Checkpoints, resume: Path | None) -> Progress:
        """Train until the epochs or the patience run out, and leave the best weights in the model."""
        progress, schedule = self.progress, self.schedule
        if resume:
            self.accelerator.load_state(resume)
            logger.info("Resuming from the checkpoint after %d epochs and %d steps", progress.epoch, progress.step)
        while progress.epoch < schedule.epochs and not progress.is_stale(schedule.patience):
            started = time.perf_counter()
            self.train_epoch(checkpoints)
            summary = self._training_summary() | {"seconds": time.perf_counter() - started}
            with progress.averaged(schedule.averaging):
                progress.finish_epoch(summary, self._validate(validation, summary))
            figures = ", ".join(f"{name} {value:.4g}" for name, value in summary.items())
            logger.info("Epoch %d: %s%s", progress.epoch, figures, " *" * (progress.best_epoch == progress.epoch))
            self.accelerator.log(summary, step=progress.epoch)
            checkpoints.save(progress.epoch, 0)
        progress.restore_best()
        return progress

    def train_epoch(self, checkpoints: Checkpoints | None = None) -> None:
        progress, schedule = self.progress, self.schedule
        steps = plan_epoch(self.stores, schedule.batch_size, seed=schedule.seed, epoch=progress.epoch)
        self.wrapped.train()
        for step in tqdm(
            steps[progress.step :],
            desc=f"Epoch {progress.epoch + 1}/{schedule.epochs}",
            initial=progress.step,
            total=len(steps),
            leave=False,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            disable=not logger.isEnabledFor(logging.INFO),
        ):
            self._anneal((progress.epoch + (progress.step + 0.5) / len(steps)) / schedule.epochs)
            self.train_step(step)
            progress.step += 1
            if checkpoints and progress.step % schedule.checkpoint_steps == 0:
                checkpoints.save(progress.epoch, progress.step)

    def train_step(self, step: Step) -> None:
        """Nothing here reads a tensor on the host, so a GPU is never waited for."""
        accelerator = self.accelerator
        batch = collate_share(
            step, self.stores, self.processor, rank=accelerator.process_index, processes=accelerator.num_processes
        )
        batch = to_device(batch, accelerator.device)
        output = self.wrapped(**batch)
        accelerator.backward(output.loss)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        totals = self.progress.totals
        totals[0] += output.loss.detach()
        if output.schema_logits is not None:
            totals[1] += len(batch["labels"])
            totals[2] += (output.schema_logits.argmax(1) == batch["inputs"]["schema"]).sum()

    def _anneal(self, done: float) -> None:
        for optimizer, peaks in zip(self.optimizers, self.peak_rates, strict=True):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                if group.get("anneal"):
                    group["lr"] = peak * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))

    def _training_summary(self) -> dict[str, Any]:
        loss, pairs, guessed = self.accelerator.reduce(self.progress.totals, "mean").tolist()
        if not math.isfinite(loss):
            raise InputError(f"the loss became {loss} in epoch {self.progress.epoch + 1}; try a lower learning_rate")
        return {"loss": loss / self.progress.step, **({"discriminator accuracy": guessed / pairs} if pairs else {})}

    def _validate(self, validation: Mapping[str, ScoredSplit], summary: dict[str, Any]) -> list[float]:
        """Add each schema's F1 to the summary, and return the epoch's merit: F1, with the loss to break ties."""
        merits = []
        for name, split in validation.items():
            scored = split.score(self.model, self.processor, self.accelerator)
            summary[f"{name} validation F1"] = f1 = split.fit_margin(scored, self.schedule.max_margin)
            if self.schedule.main_schema in (None, name):
                merits.append((f1, -split.loss(scored)))
        return [fmean(column) for column in zip(*merits, strict=True)]

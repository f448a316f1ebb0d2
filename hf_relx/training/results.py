"""What is written down about a run: to recognise it again, and for its model card."""

from dataclasses import asdict
from typing import Any

from accelerate import Accelerator

from hf_relx.data.digest import digest
from hf_relx.data.record import document_of
from hf_relx.models.modeling import RelxModel
from hf_relx.models.processing import RelxProcessor

from .loop import Schedule
from .options import TrainingOptions
from .progress import Progress
from .tasks import Task

# Options that cannot change the weights, and paths, for which the digests of their content stand.
_INCIDENTAL = {
    *("output_dir", "overwrite", "push_to_hub", "public", "report_to", "num_workers", "checkpoint_steps"),
    *("credit", "score_splits", "tagger", "entity_types", "data", "leave_out", "model_options"),
}


def decisive_options(options: TrainingOptions) -> dict[str, Any]:
    decisive = {name: value for name, value in asdict(options).items() if name not in _INCIDENTAL}
    return decisive | dict(sorted(options.model_options.items()))


def run_identity(
    options: TrainingOptions, processor: RelxProcessor, tasks: list[Task], accelerator: Accelerator
) -> dict[str, Any]:
    """Digests have a space in their names, and options do not."""
    identity = decisive_options(options) | {
        "model": processor.config.family,
        "schemas": [task.schema.name for task in tasks],
    }
    # The optimisers' state is laid out for these.
    identity |= {"processes": accelerator.num_processes, "device": accelerator.device.type}
    identity["the vocabulary"] = digest([processor.assets])
    for task in tasks:
        identity[f"the training data of {task.schema.name}"] = digest(task.train)
        identity[f"the validation data of {task.schema.name}"] = digest(task.validation)
    return identity


def describe_run(
    options: TrainingOptions,
    model: RelxModel,
    tasks: list[Task],
    schedule: Schedule,
    progress: Progress,
    accelerator: Accelerator,
) -> dict[str, Any]:
    """It is saved beside the weights, so it holds no path and no text from the data."""
    settings = {name: value for name, value in asdict(schedule).items() if name != "checkpoint_steps"}
    settings |= {name: getattr(options, name) for name in ("train_fraction", "data_seed", "freeze_encoder")}
    settings |= {"pretrained": bool(options.init_from), "mixed_precision": accelerator.mixed_precision}
    settings["processes"] = accelerator.num_processes
    return {
        "repository": options.push_to_hub,
        "credit": options.credit,
        "settings": settings,
        "data": {
            task.schema.name: {
                "records": len(task.train),
                "documents": len(set(map(document_of, task.train))),
                "relations": sum(len(record["relations"]) for record in task.train),
                "validation_held_out": task.holds_out,
            }
            for task in tasks
        },
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "best_epoch": progress.best_epoch,
        "history": progress.history,
    }

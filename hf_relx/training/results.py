"""What identifies a run, and what it reports."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from accelerate import Accelerator

from hf_relx.data.digest import digest
from hf_relx.data.record import document_of
from hf_relx.data.results import DataSummary
from hf_relx.features.family_settings import TransformerSettings
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.files import RESULTS_FILE, ModelSource
from hf_relx.training.options import TrainingOptions
from hf_relx.training.plan import Schedule
from hf_relx.training.tasks import Task

# Options that cannot change the weights, and paths, for which the digests of their content stand.
_INCIDENTAL = {
    *("output_dir", "overwrite", "push_to_hub", "public", "report_to", "num_workers", "checkpoint_steps", "credit"),
    *("license", "score_splits", "tagger", "entity_types", "data", "leave_out", "unlabelled", "model_options"),
}


def decisive_options(options: TrainingOptions) -> dict[str, object]:
    decisive = {name: value for name, value in asdict(options).items() if name not in _INCIDENTAL}
    return decisive | dict(sorted(options.model_options.items()))


def run_identity(
    options: TrainingOptions, featurizer: Featurizer, tasks: Sequence[Task], accelerator: Accelerator
) -> dict[str, object]:
    """Digests have a space in their names, and options do not."""
    settings = featurizer.settings
    identity = decisive_options(options)
    identity |= {
        "model": settings.family,
        "schemas": [task.name for task in tasks],
        "find_mentions": settings.finds_mentions,
    }
    # The optimisers' state is laid out for these.
    identity |= {"processes": accelerator.num_processes, "device": accelerator.device.type}
    identity["the vocabulary"] = digest([featurizer.assets])
    for task in tasks:
        identity[f"the training data of {task.name}"] = digest(task.examples)
        identity[f"the validation data of {task.name}"] = digest(task.validation)
    return identity


def describe_settings(options: TrainingOptions, schedule: Schedule, accelerator: Accelerator) -> dict[str, object]:
    chosen = ("batch_size", "max_margin", "main_schema", "train_fraction", "data_seed", "freeze_encoder")
    return {
        **asdict(schedule),
        **{name: getattr(options, name) for name in chosen},
        "pretrained": bool(options.init_from),
        "mixed_precision": str(accelerator.mixed_precision),
        "processes": accelerator.num_processes,
    }


def describe_data(task: Task, within_reach: float) -> DataSummary:
    return DataSummary(
        records=len(task.train),
        documents=len(set(map(document_of, task.train))),
        relations=sum(len(record["relations"]) for record in task.train),
        within_reach=within_reach,
        model_labelled_records=len(task.model_labelled),
        validation_held_out=task.head.provenance.held_out is not None,
    )


def base_model(options: TrainingOptions, settings: ModelSettings) -> str | None:
    """The Hub id of what the model started from. A saved name has a slash only if it is one."""
    names = [options.init_from if options.init_from and not Path(options.init_from).exists() else None]
    names += [member.backbone for member in settings.members if isinstance(member, TransformerSettings)]
    return next((name for name in (*names, settings.word_vectors) if name and "/" in name), None)


def inherited_credits(options: TrainingOptions) -> list[str]:
    """A model that was saved outside a training run has no results, and so no credit."""
    if not options.init_from or not (source := ModelSource(options.init_from)).find(RESULTS_FILE):
        return []
    results = source.read_json(RESULTS_FILE)
    credits = [results.get("credit"), *results.get("inherited_credits", ())]
    return [credit for credit in dict.fromkeys(credits) if credit and credit != options.credit]

"""From corpora to tasks: what each head trains and is validated on, with no leak between corpora."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from hf_relx.corpora.corpus import FORMATS, Corpus, open_corpus
from hf_relx.corpora.overlap import records_sharing_text
from hf_relx.corpora.spec import parse_spec
from hf_relx.models.errors import InputError
from hf_relx.models.record import Record, document_of
from hf_relx.models.schema import Schema

from .options import TrainingOptions
from .schemas import infer_schema, share_loss
from .splitting import hold_out, take_fraction

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Task:
    corpus: Corpus
    train: list[Record]
    validation: list[Record]
    tests: dict[str, list[Record]]
    schema: Schema

    @classmethod
    def read(cls, corpus: Corpus) -> "Task":
        splits = {split: list(corpus.records(split)) for split in corpus.splits}
        return cls(corpus, splits.pop("train", []), splits.pop("validation", []), splits, Schema(corpus.name, []))

    @property
    def held_out(self) -> list[Record]:
        return [*self.validation, *(record for records in self.tests.values() for record in records)]


def open_corpora(specs: Sequence[str], options: TrainingOptions) -> list[Corpus]:
    """Reader options go to every corpus, or to those with the NAME or FORMAT that they are nested under."""
    given = options.reader_options or {}
    shared = {key: value for key, value in given.items() if not isinstance(value, dict)}
    nested = {key: value for key, value in given.items() if isinstance(value, dict)}
    corpora = []
    for spec in specs:
        parsed = parse_spec(spec, list(FORMATS))
        corpora.append(open_corpus(spec, shared | nested.get(parsed.format, {}) | nested.get(parsed.name or "", {})))
    return corpora


def prepare_tasks(corpora: list[Corpus], protected: list[Corpus], options: TrainingOptions) -> list[Task]:
    """`protected` corpora are not trained on; their validation and test text is only kept out."""
    tasks, bystanders = list(map(Task.read, corpora)), list(map(Task.read, protected))
    for task in bystanders:
        if not task.validation:
            _, task.validation = hold_out(task.train, options.validation_share)
    for task in tasks:
        if not task.train:
            raise InputError(f"{task.corpus.name} has no training records; its splits: {', '.join(task.corpus.splits)}")
        _report_own_overlap(task)

    _leave_out_leaks(tasks, bystanders, options)
    unsplit = [task for task in tasks if not task.validation]
    for task in unsplit:
        # Holding out text that another corpus trains on would cost that corpus the documents.
        others = [record for other in tasks if other is not task for record in other.train]
        shared = {document_of(record) for record in records_sharing_text(task.train, others)} if others else set()
        task.train, task.validation = hold_out(task.train, options.validation_share, avoid=shared)
        if task.validation:
            logger.info("%s has no validation split; holding out %d records", task.corpus.name, len(task.validation))
        else:
            logger.warning("%s has too few documents to hold any out, so nothing validates it", task.corpus.name)
    if unsplit:
        _leave_out_leaks(tasks, [], options)

    weights = share_loss([corpus.name for corpus in corpora], options.loss_weights or {})
    for task, weight in zip(tasks, weights, strict=True):
        corpus, fraction = task.corpus, options.train_fraction
        seen = [*task.train, *task.validation] if task in unsplit else task.train
        task.schema = infer_schema(
            corpus.name, seen, [*corpus.symmetric, *(options.symmetric or ())], corpus.relation_types
        )
        task.schema.loss_weight = weight
        task.schema.reader_format, task.schema.reader_options = corpus.format, corpus.options
        fraction = fraction.get(corpus.name, 1.0) if isinstance(fraction, dict) else fraction
        task.train = take_fraction(task.train, fraction, options.data_seed)
    types = {kind for task in tasks for kind in task.schema.types}
    if strangers := [kind for kind in options.symmetric or () if kind not in types]:
        raise InputError(
            f"symmetric names {', '.join(strangers)}, but the relation types are {', '.join(sorted(types))}"
        )
    return tasks


def check_names(corpora: list[Corpus], options: TrainingOptions) -> None:
    names = [corpus.name for corpus in corpora]
    if len(set(names)) < len(names):
        raise InputError(f"two corpora share a name ({', '.join(names)}); give each its own with NAME=FORMAT:PATH")
    specs = [parse_spec(spec, list(FORMATS)) for spec in (*(options.data or ()), *(options.leave_out or ()))]
    for key, value in (options.reader_options or {}).items():
        if isinstance(value, dict) and key not in (*FORMATS, *options.unused_corpora, *(spec.name for spec in specs)):
            raise InputError(f"reader_options names {key}, which is no format, and no corpus is given as {key}=...")
    fractions = options.train_fraction if isinstance(options.train_fraction, dict) else {}
    fractions = {name: share for name, share in fractions.items() if name not in options.unused_corpora}
    main = [options.main_schema] if options.main_schema else []
    for option, used in (("loss_weights", options.loss_weights), ("train_fraction", fractions), ("main_schema", main)):
        if strangers := [name for name in used or () if name not in names]:
            raise InputError(f"{option} names {', '.join(strangers)}, but the schemas are {', '.join(names)}")


def _report_own_overlap(task: Task) -> None:
    for split, records in {"validation": task.validation, **task.tests}.items():
        if records and (shared := records_sharing_text(records, task.train)):
            logger.warning(
                "%s: %d %s records share a sentence with its own training split; they are kept, as published",
                *(task.corpus.name, len(shared), split),
            )


def _leave_out_leaks(tasks: list[Task], bystanders: list[Task], options: TrainingOptions) -> None:
    for task in tasks:
        for other in (*tasks, *bystanders):
            if other is task or not (held_out := other.held_out):
                continue
            if leaks := {document_of(record) for record in records_sharing_text(task.train, held_out)}:
                logger.warning(
                    "%s: %s %d training documents whose text stands in the validation or test data of %s",
                    *(
                        task.corpus.name,
                        "keeping" if options.keep_overlap else "left out",
                        len(leaks),
                        other.corpus.name,
                    ),
                )
                if not options.keep_overlap:
                    task.train = [record for record in task.train if document_of(record) not in leaks]
            if not task.train:
                raise InputError(f"all of {task.corpus.name}'s training text is held out by {other.corpus.name}")

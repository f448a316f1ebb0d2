"""From corpora to tasks: what each head trains and is validated on, with no leak between corpora."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hf_relx.corpora.corpus import FORMATS, Corpus, open_corpus
from hf_relx.corpora.overlap import records_sharing_text
from hf_relx.corpora.spec import parse_spec
from hf_relx.data.errors import InputError
from hf_relx.data.labels import gold_relations
from hf_relx.data.record import Record, document_of
from hf_relx.models.schema import Schema

from .options import TrainingOptions
from .schemas import infer_schema, share_loss
from .splitting import describe_held_out, hold_out, take_fraction

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Task:
    corpus: Corpus
    train: list[Record]
    validation: list[Record]
    tests: dict[str, list[Record]]
    schema: Schema
    holds_out: bool

    @classmethod
    def read(cls, corpus: Corpus) -> "Task":
        splits = {split: list(corpus.records(split)) for split in corpus.splits}
        train, validation = splits.pop("train", []), splits.pop("validation", [])
        if validation and not any(map(gold_relations, validation)):
            logger.warning("%s: the validation split has no relations, so it cannot choose an epoch", corpus.name)
            validation = []
        return cls(corpus, train, validation, splits, Schema(corpus.name, []), holds_out=not validation)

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


def held_out_text(corpora: list[Corpus], options: TrainingOptions) -> dict[str, list[Record]]:
    """The validation and test records that a run on these corpora would have, by corpus."""
    return {task.corpus.name: task.held_out for task in _split(corpora, {}, options)}


def prepare_tasks(corpora: list[Corpus], protected: Mapping[str, list[Record]], options: TrainingOptions) -> list[Task]:
    """The text of the `protected` records is kept out of training too."""
    for corpus in corpora:
        if "train" not in corpus.splits:
            raise InputError(f"{corpus.name} has no training split; its splits: {', '.join(corpus.splits)}")
    tasks = _split(corpora, protected, options)
    for task in tasks:
        _report_own_overlap(task)
    _add_schemas(tasks, options)
    return tasks


def _split(corpora: list[Corpus], protected: Mapping[str, list[Record]], options: TrainingOptions) -> list[Task]:
    tasks = list(map(Task.read, corpora))
    _leave_out_leaks(tasks, protected, options)
    unsplit = [task for task in tasks if task.holds_out]
    for task in unsplit:
        # Holding out text that another corpus trains on would cost that corpus the documents.
        others = [record for other in tasks if other is not task for record in other.train]
        shared = {document_of(record) for record in records_sharing_text(task.train, others)} if others else set()
        task.train, task.validation = hold_out(task.train, options.validation_share, avoid=shared)
        if task.validation:
            logger.info("%s: holding out %d records for validation", task.corpus.name, len(task.validation))
        else:
            logger.warning("%s has too few documents to hold any out, so nothing validates it", task.corpus.name)
    if unsplit:
        _leave_out_leaks(tasks, {}, options)
    return tasks


def _add_schemas(tasks: list[Task], options: TrainingOptions) -> None:
    weights = share_loss([task.corpus.name for task in tasks], options.loss_weights or {})
    for task, weight in zip(tasks, weights, strict=True):
        corpus, fraction = task.corpus, options.train_fraction
        seen = [*task.train, *task.validation] if task.holds_out else task.train
        task.schema = infer_schema(
            corpus.name, seen, [*corpus.symmetric, *(options.symmetric or ())], corpus.relation_types
        )
        task.schema.loss_weight = weight
        if task.holds_out:
            task.schema.held_out = describe_held_out(task.validation, options.validation_share)
        task.schema.reader_format, task.schema.reader_options = corpus.format, corpus.options
        fraction = fraction.get(corpus.name, 1.0) if isinstance(fraction, dict) else fraction
        task.train = take_fraction(task.train, fraction, options.data_seed)
    types = {kind for task in tasks for kind in task.schema.types}
    if strangers := [kind for kind in options.symmetric or () if kind not in types]:
        raise InputError(
            f"symmetric names {', '.join(strangers)}, but the relation types are {', '.join(sorted(types))}"
        )


def check_names(corpora: list[Corpus], options: TrainingOptions) -> None:
    names = [corpus.name for corpus in corpora]
    if len(set(names)) < len(names):
        raise InputError(f"two corpora share a name ({', '.join(names)}); give each its own with NAME=FORMAT:PATH")
    specs = [parse_spec(spec, list(FORMATS)) for spec in (*(options.data or ()), *(options.leave_out or ()))]
    for key, value in (options.reader_options or {}).items():
        if isinstance(value, dict) and key not in (*FORMATS, *(spec.name for spec in specs)):
            raise InputError(f"reader_options names {key}, which is no format, and no corpus is given as {key}=...")
    fractions = options.train_fraction if isinstance(options.train_fraction, dict) else {}
    main = [options.main_schema] if options.main_schema else []
    for option, used in (("loss_weights", options.loss_weights), ("train_fraction", fractions), ("main_schema", main)):
        if strangers := [name for name in used or () if name not in names]:
            raise InputError(f"{option} names {', '.join(strangers)}, but the schemas are {', '.join(names)}")


def _report_own_overlap(task: Task) -> None:
    held_out = {record["text"] for record in task.held_out}
    for record in task.train:
        if record["text"] in held_out and any("score" in relation for relation in record["relations"]):
            raise InputError(
                f"{task.corpus.name}: the training record {record['id']!r} is a prediction for held-out text. "
                "Move the predictions out of the corpus's folder"
            )
    for split, records in {"validation": [] if task.holds_out else task.validation, **task.tests}.items():
        if records and (shared := records_sharing_text(records, task.train)):
            logger.warning(
                "%s: %d %s records share a sentence with its own training split; they are kept, as published",
                *(task.corpus.name, len(shared), split),
            )


def _leave_out_leaks(tasks: list[Task], protected: Mapping[str, list[Record]], options: TrainingOptions) -> None:
    for task in tasks:
        others = [(other.corpus.name, other.held_out) for other in tasks if other is not task]
        for name, held_out in (*others, *protected.items()):
            if leaks := {document_of(record) for record in records_sharing_text(task.train, held_out)}:
                action = "keeping" if options.keep_overlap else "left out"
                logger.warning(
                    "%s: %s %d training documents whose text stands in the validation or test data of %s",
                    *(task.corpus.name, action, len(leaks), name),
                )
                if not options.keep_overlap:
                    task.train = [record for record in task.train if document_of(record) not in leaks]
            if leaks and not task.train:
                raise InputError(f"all of {task.corpus.name}'s training text is held out by {name}")

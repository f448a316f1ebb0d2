"""From corpora to tasks: what each head trains and is validated on, with no leak between corpora."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hf_relx.corpora.checking.labels import refuse_unknown_symmetric
from hf_relx.corpora.corpus import FORMATS, Corpus, open_corpus, parse_spec
from hf_relx.corpora.kit.source import MAPPING_OPTIONS
from hf_relx.corpora.splitting.holding_out import describe_held_out, hold_out, take_fraction
from hf_relx.corpora.splitting.leaks import (
    records_sharing_text,
    records_to_warn_of,
    records_with_equal_text,
    unlabelled_apart_from,
)
from hf_relx.data.errors import InputError
from hf_relx.data.options import merged_reader_options
from hf_relx.data.record import Record, document_of
from hf_relx.data.schema import HeadSettings
from hf_relx.features.settings import ModelSettings
from hf_relx.text.reach import PairCounts, count_pairs
from hf_relx.training.data.heads import argument_types_in, entity_types_in, infer_head, loss_weights
from hf_relx.training.options import TrainingOptions

logger = logging.getLogger(__name__)

# A pass reads about this much of people's labelled text for each character of a model's.
_OWN_TO_MODEL_LABELLED = 0.5
_NEGLIGIBLE_SHARE = 0.1
# More would have a small corpus learnt by heart.
_MOST_REPEATS = 4


@dataclass(eq=False)
class Splits:
    """One corpus's records."""

    corpus: Corpus
    train: list[Record]
    validation: list[Record]
    tests: dict[str, list[Record]]
    # Whether the validation records come out of the training split.
    holds_out: bool
    # Set apart where people have labelled some of the schema's records too.
    model_labelled: list[Record] = field(default_factory=list)

    @classmethod
    def read(cls, corpus: Corpus) -> "Splits":
        splits = {split: list(corpus.records(split)) for split in corpus.splits}
        train, validation = splits.pop("train", []), splits.pop("validation", [])
        if validation and not any(record["relations"] for record in validation):
            logger.warning("%s: the validation split has no relations, so it cannot choose an epoch", corpus.name)
            validation = []
        return cls(corpus, train, validation, splits, holds_out=not validation)

    @property
    def held_out(self) -> list[Record]:
        return [*self.validation, *(record for records in self.tests.values() for record in records)]


@dataclass(eq=False)
class Task:
    """One head, and the records of the corpus or the pooled corpora that it learns from."""

    head: HeadSettings
    train: list[Record]
    validation: list[Record]
    tests: dict[str, list[Record]]
    protocol: list[str]
    language: str
    # Those that stand beside people's labels, or a teacher's. With no others, a model's labels are in `train`.
    model_labelled: list[Record] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.head.schema.name

    @property
    def repeats(self) -> int:
        """How often a pass reads `train`, so that the model-labelled records do not drown it."""
        own, others = (sum(len(record["text"]) for record in part) for part in (self.train, self.model_labelled))
        if others < _NEGLIGIBLE_SHARE * own:
            return 1
        return min(max(round(_OWN_TO_MODEL_LABELLED * others / own), 2), _MOST_REPEATS)

    @property
    def examples(self) -> list[Record]:
        """All that the head trains on in a pass."""
        return self.train * self.repeats + self.model_labelled

    @cached_property
    def pair_counts(self) -> PairCounts:
        return count_pairs(self.examples, self.head.max_sentence_gap, self.language, self.head.relates_entities)

    @property
    def held_out(self) -> list[Record]:
        return [*self.validation, *(record for records in self.tests.values() for record in records)]


def open_corpora(specs: Sequence[str], options: TrainingOptions) -> list[Corpus]:
    """Reader options go to every corpus, or to those with the NAME or FORMAT that they are nested under."""
    given = options.reader_options or {}
    nested = {key: value for key, value in given.items() if isinstance(value, dict) and key not in MAPPING_OPTIONS}
    shared = {key: value for key, value in given.items() if key not in nested}
    shared = merged_reader_options(shared, options.negative_labels, options.skip_invalid)
    corpora = []
    for spec in specs:
        parsed = parse_spec(spec)
        corpora.append(open_corpus(spec, shared | nested.get(parsed.format, {}) | nested.get(parsed.name or "", {})))
    return corpora


def check_names(corpora: list[Corpus], options: TrainingOptions) -> None:
    names = [corpus.name for corpus in corpora]
    specs = [parse_spec(spec) for spec in (*(options.data or ()), *(options.leave_out or ()))]
    for name, spec in zip(names, specs, strict=False):
        if names.count(name) > 1 and not spec.name:
            raise InputError(
                f"two corpora share a name ({', '.join(names)}). Give each a NAME= of its own for a head each, "
                "or both the same NAME= to pool them"
            )
    for key, value in (options.reader_options or {}).items():
        if isinstance(value, dict) and key not in (*MAPPING_OPTIONS, *FORMATS, *(spec.name for spec in specs)):
            raise InputError(f"reader_options names {key}, which is no format, and no corpus is given as {key}=...")
    fractions = options.train_fraction if isinstance(options.train_fraction, dict) else {}
    main = [options.main_schema] if options.main_schema else []
    for option, used in (("loss_weights", options.loss_weights), ("train_fraction", fractions), ("main_schema", main)):
        if unknown := [name for name in used or () if name not in names]:
            raise InputError(f"{option} names {', '.join(unknown)}, but the schemas are {', '.join(names)}")


def held_out_text(corpora: list[Corpus], options: TrainingOptions) -> dict[str, list[Record]]:
    """The validation and test records that a run on these corpora would have, by name."""
    held_out: dict[str, list[Record]] = defaultdict(list)
    for splits in _split(corpora, {}, options):
        held_out[splits.corpus.name] += splits.held_out
    return dict(held_out)


def prepare_tasks(
    corpora: list[Corpus], protected: Mapping[str, list[Record]], options: TrainingOptions, settings: ModelSettings
) -> list[Task]:
    """The text of the `protected` records is kept out of training too."""
    for corpus in corpora:
        if "train" not in corpus.splits:
            raise InputError(f"{corpus.name} has no training split; its splits: {', '.join(corpus.splits)}")
    by_name: dict[str, list[Splits]] = defaultdict(list)
    every = _split(corpora, protected, options)
    held_out = [
        record for records in (*protected.values(), *(splits.held_out for splits in every)) for record in records
    ]
    for splits in every:
        # Whatever a model labelled is kept from held-out text, even where it had to supply the validation records.
        splits.model_labelled += [record for record in splits.train if record.get("model_labelled")]
        splits.train = [record for record in splits.train if not record.get("model_labelled")]
    for splits in every:
        _report_own_overlap(splits)
        if splits.model_labelled:
            own = [record for other in every if other.corpus.name == splits.corpus.name for record in other.train]
            _leave_out_model_labels(splits, [*own, *held_out], settings.language)
        by_name[splits.corpus.name].append(splits)
    tasks = [_task(name, pooled, options, settings) for name, pooled in by_name.items()]
    for task, weight in zip(tasks, loss_weights(list(by_name), options.loss_weights or {}), strict=True):
        task.head.loss_weight = weight
    types = {kind for task in tasks for kind in task.head.schema.types}
    refuse_unknown_symmetric(options.symmetric or (), types)
    return tasks


def _task(name: str, pooled: list[Splits], options: TrainingOptions, settings: ModelSettings) -> Task:
    corpora = [splits.corpus for splits in pooled]
    train = _joined([splits.train for splits in pooled])
    held_out_of_train = [record for splits in pooled if splits.holds_out for record in splits.validation]
    model_labelled = _joined([splits.model_labelled for splits in pooled])
    if not any(record["relations"] for record in train):
        train, model_labelled = [*train, *model_labelled], []
    head = infer_head(
        name,
        [*train, *held_out_of_train, *model_labelled],
        options,
        settings,
        symmetric=[kind for corpus in corpora for kind in corpus.symmetric],
        known_types=[kind for corpus in corpora for kind in corpus.relation_types],
    )
    first, provenance = pooled[0], head.provenance
    provenance.reader_format, provenance.reader_options = first.corpus.format, dict(first.corpus.options)
    declared = [corpus.negative_labels for corpus in corpora if corpus.negative_labels is not None]
    provenance.negative_labels = [label for labels in declared for label in labels] if declared else None
    provenance.reader_options.pop("negative_labels", None)
    if holding_out := next((splits for splits in pooled if splits.holds_out and splits.validation), None):
        provenance.held_out = describe_held_out(holding_out.validation, options.validation_share)
    fraction = options.train_fraction
    if isinstance(fraction, dict):
        fraction = fraction.get(name, 1.0)
    test_names = dict.fromkeys(split for splits in pooled for split in splits.tests)
    train = take_fraction(train, fraction, options.data_seed)
    if options.argument_types is not False:
        head.schema.argument_types = argument_types_in([*train, *held_out_of_train, *model_labelled], head.schema)
    return Task(
        head,
        train,
        _joined([splits.validation for splits in pooled]),
        {split: _joined([splits.tests.get(split, []) for splits in pooled]) for split in test_names},
        list(dict.fromkeys(phrase for corpus in corpora for phrase in corpus.protocol)),
        settings.language,
        model_labelled,
    )


def _joined(by_corpus: list[list[Record]]) -> list[Record]:
    """Pooled corpora may use the same ids, so those of all but the first gain their corpus's position."""
    records = list(by_corpus[0])
    for position, others in enumerate(by_corpus[1:], start=2):
        for record in others:
            records.append(
                {**record, "id": f"{position}/{record['id']}", "document": f"{position}/{document_of(record)}"}
            )
    return records


def _split(corpora: list[Corpus], protected: Mapping[str, list[Record]], options: TrainingOptions) -> list[Splits]:
    every: list[Splits] = []
    for corpus in corpora:
        # Pooled corpora spell each label as the first of them does.
        earlier = [record for splits in every if splits.corpus.name == corpus.name for record in splits.train]
        relation_types = {relation["type"] for record in earlier for relation in record["relations"]}
        corpus.prefer_spellings(sorted(relation_types), entity_types_in(earlier))
        every.append(Splits.read(corpus))
    _set_model_labels_apart(every)
    _leave_out_leaks(every, protected, options)
    unsplit = [splits for splits in every if splits.holds_out]
    for splits in unsplit:
        # Holding out text that another corpus trains on would cost that corpus the documents.
        others = [record for other in every if other is not splits for record in other.train]
        shared = set(map(document_of, records_sharing_text(splits.train, others)))
        splits.train, splits.validation = hold_out(
            [*splits.train, *splits.validation], options.validation_share, avoid=shared
        )
        if splits.validation:
            logger.info("%s: holding out %d records for validation", splits.corpus.name, len(splits.validation))
    for name in sorted({splits.corpus.name for splits in every} - {s.corpus.name for s in every if s.validation}):
        logger.warning("%s has too few documents to hold any out, so nothing validates it", name)
    if unsplit:
        _leave_out_leaks(every, {}, options)
    return every


def _set_model_labels_apart(every: list[Splits]) -> None:
    """Where people have labelled enough of a schema's records to validate on, a model's labels are only trained on."""
    related: Counter[str] = Counter()
    for splits in every:
        by_people = [record for record in (*splits.train, *splits.validation) if not record.get("model_labelled")]
        related[splits.corpus.name] += sum(bool(record["relations"]) for record in by_people)
    for splits in every:
        if related[splits.corpus.name] > 1:
            splits.model_labelled = [r for r in (*splits.train, *splits.validation) if r.get("model_labelled")]
            splits.train = [record for record in splits.train if not record.get("model_labelled")]
            splits.validation = [record for record in splits.validation if not record.get("model_labelled")]
            splits.holds_out = not any(record["relations"] for record in splits.validation)


def _leave_out_model_labels(splits: Splits, by_people: list[Record], language: str) -> None:
    kept = unlabelled_apart_from(splits.model_labelled, by_people, language)
    logger.info(
        "%s: %d model-labelled records; left out %d more, whose text people have labelled or is held out",
        *(splits.corpus.name, len(kept), len(splits.model_labelled) - len(kept)),
    )
    splits.model_labelled = kept


def _report_own_overlap(splits: Splits) -> None:
    name = splits.corpus.name
    for record in records_with_equal_text(splits.train, splits.held_out):
        if any("score" in relation for relation in record["relations"]):
            raise InputError(
                f"{name}: the training record {record['id']!r} is a prediction for held-out text. "
                "Move the predictions out of the corpus's folder"
            )
    for split, records in {"validation": [] if splits.holds_out else splits.validation, **splits.tests}.items():
        if shared := records_to_warn_of(records, splits.train):
            logger.warning(
                "%s: %d %s records share a sentence with its own training split; they are kept, as published",
                *(name, len(shared), split),
            )


def _leave_out_leaks(every: list[Splits], protected: Mapping[str, list[Record]], options: TrainingOptions) -> None:
    for splits in every:
        others = [(other.corpus.name, other.held_out) for other in every if other is not splits]
        for name, held_out in (*others, *protected.items()):
            leaks = set(map(document_of, records_sharing_text(splits.train, held_out)))
            if not leaks:
                continue
            logger.warning(
                "%s: %s %d training documents whose text stands in the validation or test data of %s",
                *(splits.corpus.name, "keeping" if options.keep_overlap else "left out", len(leaks), name),
            )
            if not options.keep_overlap:
                splits.train = [record for record in splits.train if document_of(record) not in leaks]
            if not splits.train:
                raise InputError(f"all of {splits.corpus.name}'s training text is held out by {name}")

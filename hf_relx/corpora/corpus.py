"""Open a corpus in any format. reader.py says what a format's module provides."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path

from hf_relx.corpora.checked import Placed, checked_records
from hf_relx.corpora.labelling import Labels, mark_symmetric
from hf_relx.corpora.merging import with_unlisted_pairs_unrelated, with_whole_judgements
from hf_relx.corpora.options import ReaderOptions, read_options, saved_options
from hf_relx.corpora.paths import own_name, stem_of, suffix_of, walk
from hf_relx.corpora.reader import Source
from hf_relx.corpora.report import Report
from hf_relx.corpora.spec import Spec, parse_spec
from hf_relx.corpora.splits import canonical_split, in_split_order
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

logger = logging.getLogger(__name__)

# Only the reader that is used is imported.
FORMATS = {
    "jsonl": "formats.jsonl",
    "csv": "formats.csv_pairs",
    "triples": "formats.triples",
    "text": "formats.text",
    "brat": "formats.brat",
    "label-studio": "formats.label_studio",
    "doccano": "formats.doccano",
    "prodigy": "formats.prodigy",
    "semeval2010": "formats.semeval2010",
    "tacred": "formats.tacred",
    "opennre": "formats.opennre",
    "spert": "formats.spert",
    "dygie": "formats.dygie",
    "docred": "formats.docred",
    "ace2005": "ldc.ace2005",
    "ere": "ldc.ere",
}


class Corpus:
    """Named splits of records, read from their files afresh each time they are asked for."""

    def __init__(self, spec: Spec, options: ReaderOptions, source: Source, *, widens_prediction: bool) -> None:
        self.name = spec.name or (own_name(spec.path) if spec.path.is_dir() else _file_name(spec)) or "corpus"
        self.format = spec.format
        self.paths: list[Path] = [spec.path, *source.other_paths] if spec.exists else []
        self.splits = in_split_order(source.splits)
        self.warnings = source.warnings
        # False for plain text.
        self.annotated = source.annotated
        # What a model saves, and gives back as `saved`.
        self.options = saved_options(options) | source.detected
        self.negative_labels = options.negative_labels
        self.skip_invalid = options.skip_invalid
        self._labels = Labels(options.negative_labels)
        self.relation_types = self._labels.real_types(source.relation_types)
        self.symmetric = self._labels.real_types(source.symmetric)
        self._source = source
        self._unlisted_are_unrelated = options.unlisted_pairs == "unrelated"
        self._widens_prediction = widens_prediction
        self._reports: dict[str, Report] = {}

    @property
    def protocol(self) -> list[str]:
        """Short phrases on how the labels and candidates came about, in the splits that have been read."""
        phrases = list(self._source.protocol)
        if self._unlisted_are_unrelated:
            phrases.append("unlisted pairs count as unrelated")
        if self._labels.found_negative:
            phrases.append(f"read as no relation: {', '.join(sorted(self._labels.found_negative))}")
        for split in in_split_order(self._reports):
            if skipped := self._reports[split].describe_skipped():
                phrases.append(f"{skipped} left out of {split} by skip_invalid")
        return phrases

    def records(self, split: str, *, for_prediction: bool = False) -> Iterator[Record]:
        """A split's records, with no negative label and one spelling of each type.

        With `for_prediction` the labels are left as they are, and a record whose file gives no mentions has no
        `entities`.
        """
        report = Report(for_prediction=for_prediction, skip_invalid=self.skip_invalid)
        for _, record in self.placed_records(split, report):
            yield record
        if (split := self._own_name_of(split)) not in self._reports:
            for note in report.notes():
                logger.warning("%s, %s: %s", self.name, split, note)
            if report.doubts:
                logger.warning("%s (`hf-relx check` lists %d in all)", report.doubts[0], len(report.doubts))
        self._reports[split] = report

    def placed_records(self, split: str, report: Report) -> Iterator[Placed]:
        """Each record with the place it came from. What there is to say about them goes to `report`."""
        symmetric = set(self.symmetric)
        for place, record in self._unsettled_records(self._own_name_of(split), report):
            if not report.for_prediction:
                record = self._labels.settled(record, place, report)
            if symmetric:
                mark_symmetric(record, symmetric, report)
            yield place, record

    def prefer_spellings(self, relation_types: Collection[str], entity_types: Collection[str] = ()) -> None:
        """Spell labels as these are, such as a model's, wherever they differ only in case or spacing."""
        self._labels.relation_spellings.prefer(relation_types)
        self._labels.entity_spellings.prefer(entity_types)
        self.relation_types = self._labels.real_types(self.relation_types)
        self.symmetric = self._labels.real_types(self.symmetric)

    def default_splits(self, requested: str | None = None) -> list[str]:
        """What `predict` and `evaluate` read: the requested split, else the only one, else the test splits."""
        tests = [split for split in self.splits if split == "test" or split.startswith("test_")]
        if requested is not None:
            if canonical_split(requested) == "test" and "test" not in tests and tests:
                return tests
            return [self._own_name_of(requested)]
        if len(self.splits) == 1:
            return list(self.splits)
        if not tests:
            raise InputError(f"{self.name} has no test split; choose one of {', '.join(self.splits)} with --split")
        logger.info("%s has the splits %s; reading %s", self.name, ", ".join(self.splits), ", ".join(tests))
        return tests

    def _unsettled_records(self, split: str, report: Report) -> Iterable[Placed]:
        # Several test splits are predicted into one file.
        prefix = f"{split}-" if split.startswith("test_") else ""
        placed = checked_records(self._source.splits[split](report), report, id_prefix=prefix)
        if self._unlisted_are_unrelated and (self._widens_prediction or not report.for_prediction):
            return with_unlisted_pairs_unrelated(placed, report)
        return with_whole_judgements(placed, report) if self._source.one_label_an_item else placed

    def _own_name_of(self, split: str) -> str:
        for name in (split, canonical_split(split)):
            if name in self.splits:
                return name
        raise InputError(f"{self.name} has no split '{split}'; it has {', '.join(self.splits)}")


def open_corpus(
    spec: str, options: Mapping[str, object] | None = None, *, saved: Mapping[str, object] | None = None
) -> Corpus:
    """Open `[NAME=][FORMAT:]PATH`, where PATH is a file, a folder or a Hub dataset id.

    `saved` holds the options that a model was trained with, and `options` override them.
    """
    parsed, given = parse_spec(str(spec), FORMATS), options or {}
    if not parsed.exists and not parsed.may_be_hub_id:
        raise InputError(f"{parsed.location or repr(spec)}: no such file or folder")
    if parsed.exists and not _holds_parquet(parsed):
        reader = import_module(f"hf_relx.corpora.{FORMATS[parsed.format]}")
        resolved = read_options(reader.Options, parsed.format, given, saved)
        source = reader.open_source(parsed.path, resolved)
    else:
        # It imports `datasets`, which takes seconds.
        from hf_relx.corpora.formats import tables

        if parsed.exists:
            resolved = read_options(ReaderOptions, parsed.format, given, saved)
            source = tables.open_parquet(parsed.path, parsed.format, resolved)
        else:
            resolved = read_options(tables.HubOptions, "a Hub dataset", given, saved)
            source = tables.open_hub(parsed.location, parsed.format, resolved)
    # Whoever lists pairs to predict means those pairs, however the model's training data was read.
    corpus = Corpus(parsed, resolved, source, widens_prediction=given.get("unlisted_pairs") == "unrelated")
    for warning in corpus.warnings:
        logger.warning("%s: %s", corpus.name, warning)
    return corpus


def format_of(spec: str) -> str:
    return parse_spec(str(spec), FORMATS).format


def _file_name(spec: Spec) -> str:
    return stem_of(spec.path) if spec.exists else spec.path.name


def _holds_parquet(spec: Spec) -> bool:
    if spec.format not in ("jsonl", "spert", "semeval2010"):
        return False
    suffixes = set(map(suffix_of, walk(spec.path) if spec.path.is_dir() else [spec.path]))
    return ".parquet" in suffixes and (spec.format != "jsonl" or suffixes.isdisjoint({".jsonl", ".ndjson"}))

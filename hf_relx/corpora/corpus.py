"""Open a corpus in any format. reader.py says what a format's module provides."""

import importlib
import io
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

from .checked import checked_records, mark_symmetric
from .reader import Report, Source
from .spec import parse_spec
from .splits import canonical_split, in_split_order, own_name

logger = logging.getLogger(__name__)

FORMATS = {
    "jsonl": "hf_relx.corpora.jsonl",
    "semeval2010": "hf_relx.corpora.semeval2010",
    "spert": "hf_relx.corpora.spert",
    "dygie": "hf_relx.corpora.dygie",
    "brat": "hf_relx.corpora.brat",
    "label-studio": "hf_relx.corpora.label_studio",
    "doccano": "hf_relx.corpora.doccano",
    "csv": "hf_relx.corpora.csv_pairs",
    "text": "hf_relx.corpora.text",
    "ace2005": "hf_relx.corpora.ldc.ace2005",
    "ere": "hf_relx.corpora.ldc.ere",
}
# These describe one copy of the data, so a model must not carry them over to the next file that it reads.
_UNSAVED_OPTIONS = {"encoding", "offset_unit", "config", "revision"}


class Corpus:
    """Named splits of records, read from their files afresh each time they are asked for."""

    def __init__(self, name: str, format: str, options: dict[str, Any], paths: list[Path], source: Source) -> None:
        self.name = name
        self.format = format
        self.options = {key: value for key, value in options.items() if key not in _UNSAVED_OPTIONS}
        self.paths = [*paths, *source.other_paths]
        self.splits = in_split_order(source.splits)
        self.relation_types = source.relation_types
        self.symmetric = source.symmetric
        self.protocol = source.protocol
        self.warnings = source.warnings
        self._source = source
        self._reported: set[str] = set()

    def records(self, split: str, *, untagged: bool = False) -> Iterator[Record]:
        report = Report()
        for _, record in self.placed_records(split, report, untagged=untagged):
            yield record
        if split not in self._reported:
            self._reported.add(split)
            for what, count in report.omissions.items():
                logger.warning("%s, %s: left out %s %s", self.name, split, f"{count:,}", what)
            for what, count in report.notes.items():
                logger.warning("%s, %s: %s %s", self.name, split, f"{count:,}", what)
            if report.doubts:
                logger.warning("%s (`hf-relx check` lists %d in all)", report.doubts[0], len(report.doubts))

    def placed_records(self, split: str, report: Report, *, untagged: bool = False) -> Iterator[tuple[str, Record]]:
        """Each record with the place it came from; problems and omissions go to `report`."""
        if (read := self._source.splits.get(canonical_split(split))) is None:
            raise self._no_such_split(split)
        symmetric = set(self.symmetric)
        # Several test splits are predicted into one file.
        prefix = f"{split}-" if split.startswith("test_") else ""
        for place, record in checked_records(read(report), report, untagged=untagged, id_prefix=prefix):
            if symmetric:
                report.left_out("repeats of a symmetric relation", mark_symmetric(record, symmetric))
            yield place, record

    def default_splits(self, requested: str | None = None) -> list[str]:
        """What `predict` and `evaluate` read: the requested split, else the only one, else the test splits."""
        tests = [split for split in self.splits if split == "test" or split.startswith("test_")]
        if requested is not None:
            if (split := canonical_split(requested)) in self.splits:
                return [split]
            if split == "test" and tests:
                return tests
            raise self._no_such_split(requested)
        if len(self.splits) == 1:
            return list(self.splits)
        if not tests:
            raise InputError(f"{self.name} has no test split; choose one of {', '.join(self.splits)} with --split")
        logger.info("%s has the splits %s; reading %s", self.name, ", ".join(self.splits), ", ".join(tests))
        return tests

    def _no_such_split(self, split: str) -> InputError:
        return InputError(f"{self.name} has no split '{split}'; it has {', '.join(self.splits)}")


def open_corpus(
    spec: str, options: Mapping[str, Any] | None = None, *, saved: Mapping[str, Any] | None = None
) -> Corpus:
    """Open `[NAME=][FORMAT:]PATH`, where PATH is a file, a folder or a Hub dataset id.

    `saved` holds the options that a model was trained with; `options` override them.
    """
    parsed = parse_spec(str(spec), list(FORMATS))
    if parsed.exists:
        reader = importlib.import_module(FORMATS[parsed.format])
        resolved = _resolve_options(parsed.format, reader.OPTIONS, {**(saved or {}), **(options or {})})
        source, paths = reader.open_source(parsed.path, resolved), [parsed.path]
        name = own_name(parsed.path) if parsed.path.is_dir() else parsed.path.stem
    elif parsed.may_be_hub_id:
        from . import tables

        resolved = _resolve_options("a Hub dataset", tables.HUB_OPTIONS, options or {})
        source, paths, name = tables.open_hub(parsed.location, parsed.format, resolved), [], parsed.path.name
    else:
        raise InputError(f"{parsed.location or repr(spec)}: no such file or folder")
    corpus = Corpus(parsed.name or name or "corpus", parsed.format, resolved, paths, source)
    for warning in corpus.warnings:
        logger.warning("%s: %s", corpus.name, warning)
    return corpus


def format_of(spec: str) -> str:
    return parse_spec(str(spec), list(FORMATS)).format


def _resolve_options(reader: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(defaults)
    for key, value in given.items():
        if key not in defaults:
            known = f"its options are {', '.join(defaults)}" if defaults else "it takes none"
            raise InputError(f"{reader} has no reader option '{key}'; {known}")
        default = defaults[key]
        if isinstance(default, list) and isinstance(value, str | tuple):
            value = [value] if isinstance(value, str) else list(value)
        if default is not None and value is not None and type(value) is not type(default):
            raise InputError(f"the reader option '{key}' takes a value like {default!r}, not {value!r}")
        options[key] = default if value is None else value
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=options.get("encoding", "utf-8"))
    except (LookupError, ValueError):
        raise InputError(f"there is no text encoding {options['encoding']!r}") from None
    return options

"""What a format's module provides. List it in `corpus.FORMATS`, and define:

    OPTIONS: dict[str, Any]
        Each option's default. A given value must have the default's type; a default of None takes any value.
    def open_source(path: Path, options: dict[str, Any]) -> Source
        `path` exists and `options` has every key. Find the files, but leave reading them to `Source.splits`.

A split's reader is given a `Report` and yields `(place, raw record)`. The corpus then normalises each record, gives
it an id if it has none, refuses repeated ids and marks symmetric relations. While reading:

    report.problem(place, cause)    a fault that spoils one item: skip the item and go on
    with report.at(place): ...      the same, for a `Fault` raised anywhere in the block
    report.left_out(what, count)    valid input that no record holds; `what` is a plural noun phrase
    report.note(what, count)        input that a record holds in a changed form; `what` as above
    report.doubt(place, cause)      input that was read but is probably a mistake
    raise InputError(...)           a fault that nothing can be read past

A problem stops every command but `check`, which collects them all. The rest is logged once a split.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hf_relx.data.errors import InputError

Item = tuple[str, Any]


class Fault(InputError):
    """A cause with no place yet; `Report.at` adds it."""


class Report:
    """What a reader has to say about one split."""

    def __init__(self, *, collect: bool = False) -> None:
        self.collect = collect
        self.problems: list[str] = []
        self.omissions: Counter[str] = Counter()
        self.notes: Counter[str] = Counter()
        self.doubts: list[str] = []

    def problem(self, place: str, cause: str) -> None:
        if not self.collect:
            raise InputError(f"{place}: {cause}") from None
        self.problems.append(f"{place}: {cause}")

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.problem(place, str(fault))

    def left_out(self, what: str, count: int = 1) -> None:
        if count:
            self.omissions[what] += count

    def note(self, what: str, count: int = 1) -> None:
        if count:
            self.notes[what] += count

    def doubt(self, place: str, cause: str) -> None:
        self.doubts.append(f"{place}: {cause}")


SplitReader = Callable[[Report], Iterable[Item]]


@dataclass
class Source:
    """A corpus as its reader found it."""

    splits: dict[str, SplitReader]
    relation_types: list[str] = field(default_factory=list)
    symmetric: list[str] = field(default_factory=list)
    # Short phrases on how candidates and labels were chosen.
    protocol: list[str] = field(default_factory=list)
    # Sentences on files that were passed over or placed by default.
    warnings: list[str] = field(default_factory=list)
    # Files that are read although they lie outside the given path.
    other_paths: list[Path] = field(default_factory=list)


def file_by_file(
    files: Mapping[str, list[Path]], read_file: Callable[[Path, Report], Iterable[Item]]
) -> dict[str, SplitReader]:
    """`Source.splits` for a format whose files stand alone. A `Fault` in one file does not hide the next file."""

    def read(paths: list[Path], report: Report) -> Iterator[Item]:
        for path in paths:
            with report.at(str(path)):
                yield from read_file(path, report)

    return {split: partial(read, paths) for split, paths in files.items()}


def converted(items: Iterable[Item], convert: Callable[[Any], Any], report: Report) -> Iterator[Item]:
    """Turn a format's own items into raw records; `convert` raises `Fault` for one that it cannot use."""
    for place, item in items:
        with report.at(place):
            yield place, convert(item)

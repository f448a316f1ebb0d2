"""What a reader has to say about its input: what is invalid, what it left out and what it adjusted."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hf_relx.data.errors import InputError

# Past this share of a split's records, mentions or relations, faults are no strays: the files are being misread.
MAX_INVALID_SHARE = 0.2
# In a small file, a few faults are over any share and still prove nothing.
FEW_FAULTS = 3
EXAMPLES_SHOWN = 3

Unit = Literal["file", "record", "mention", "relation"]


class Fault(InputError):
    """A cause with no place yet. `Report.at` or `stopping_at` adds the place."""


class Harmless(Fault):
    """Raised for an item that can hold nothing of value, which is counted. The message is a plural noun phrase."""


class Finding(NamedTuple):
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass
class Tally:
    """How many things of each description, which is a plural noun phrase, and the names of those that have one."""

    counts: Counter[str] = field(default_factory=Counter)
    names: dict[str, list[str]] = field(default_factory=dict)

    def count(self, description: str, number: int = 1) -> None:
        if number:
            self.counts[description] += number

    def name(self, description: str, *names: str) -> None:
        if names:
            self.count(description, len(names))
            self.names.setdefault(description, []).extend(names)

    def lines(self) -> list[str]:
        named = {description: counted(description, names) for description, names in self.names.items()}
        return [named.get(description, f"{number:,} {description}") for description, number in self.counts.items()]


@dataclass
class Report:
    """One reading of one split. Something invalid stops it, unless `skip_invalid` or `collect` is set."""

    # Nothing will be learnt or scored, so a reader may pass on text that has no annotation.
    for_prediction: bool = False
    skip_invalid: bool = False
    # For `check`, which goes on after every error.
    collect: bool = False

    # Valid input that no record holds, and input that a record holds in a changed form.
    left_out: Tally = field(default_factory=Tally)
    adjusted: Tally = field(default_factory=Tally)
    # Input that was read but is probably a mistake.
    doubts: list[Finding] = field(default_factory=list)
    errors: list[Finding] = field(default_factory=list)
    # What `skip_invalid` left out: the numbers, and each unit's first finding. All of them for files or `collect`.
    skipped: Counter[Unit] = field(default_factory=Counter)
    skipped_findings: dict[Unit, list[Finding]] = field(default_factory=dict)

    def error(self, place: str, cause: str) -> None:
        """A fault that `skip_invalid` does not excuse, such as a file that cannot be read to its end."""
        if not self.collect:
            raise InputError(f"{place}: {cause}") from None
        self.errors.append(Finding(place, cause))

    def invalid(self, place: str, cause: str, unit: Unit = "record") -> None:
        """A fault that spoils one record, mention or relation. If this returns, leave that out and go on."""
        if not self.skip_invalid:
            self.error(place, cause if self.collect else f"{cause} (--skip_invalid leaves out such a {unit})")
            return
        self.skipped[unit] += 1
        if self.collect or unit == "file" or unit not in self.skipped_findings:
            self.skipped_findings.setdefault(unit, []).append(Finding(place, cause))

    @contextmanager
    def at(self, place: str, unit: Unit = "record") -> Iterator[None]:
        """Report a `Fault` that is raised in the block as `invalid`."""
        try:
            yield
        except Harmless as description:
            self.left_out.count(str(description))
        except Fault as fault:
            self.invalid(place, str(fault), unit)

    def doubt(self, place: str, cause: str) -> None:
        self.doubts.append(Finding(place, cause))

    def refuse_widespread_faults(self, kept: Mapping[Unit, int]) -> None:
        for unit, skipped in self.skipped.items():
            total = skipped + kept[unit]
            # Any share of a folder may be scans, and they say nothing of how the other files are read.
            if (unit != "file" and skipped > max(FEW_FAULTS, MAX_INVALID_SHARE * total)) or not kept["record"]:
                place, cause = self.skipped_findings[unit][0]
                share = f"{skipped:,} of {total:,} {unit}s are invalid, too many for --skip_invalid"
                self.error(place, f"{cause}; {'no other file can be read either' if unit == 'file' else share}")

    def describe_skipped(self) -> str:
        """Such as "1 invalid mention and 12 invalid relations"."""
        return " and ".join(f"{n:,} invalid {unit if n == 1 else unit + 's'}" for unit, n in self.skipped.items())

    def notes(self) -> list[str]:
        notes = [*(f"left out {line}" for line in self.left_out.lines()), *self.adjusted.lines()]
        notes += [f"left out {finding}" for finding in self.skipped_findings.get("file", ())]
        if self.skipped.keys() - {"file"}:
            first = next(iter(self.skipped_findings.values()))[0]
            notes.append(f"left out {self.describe_skipped()}; the first is {first}")
        return notes


@contextmanager
def stopping_at(place: object) -> Iterator[None]:
    """Give its place to a `Fault` that nothing can be read past."""
    try:
        yield
    except Fault as fault:
        raise InputError(f"{place}: {fault}") from None


@contextmanager
def blaming(cause: str, *errors: type[Exception]) -> Iterator[None]:
    """Make a `Fault` of a library's errors in the block, with `cause` before their own words."""
    try:
        yield
    except errors as error:
        raise Fault(f"{cause}: {error}") from None


def refuse_past(count: float, limit: int, what: str, remedy: str = "split it") -> None:
    if count > limit:
        raise Fault(f"it has more than the limit of {limit:,} {what}; {remedy}")


def counted(description: str, names: list[str]) -> str:
    """Such as "4 source files with no annotation file (a.sgm; b.sgm; c.sgm; ...)"."""
    return f"{len(names):,} {description} ({examples(names)})"


def examples(names: list[str]) -> str:
    return "; ".join(names[:EXAMPLES_SHOWN]) + ("; ..." if len(names) > EXAMPLES_SHOWN else "")

"""What ACE and ERE each provide: which files to read, what their XML says, which labels and which split."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.ldc.release import File
from hf_relx.data.options import option


class AnnotatedMention(NamedTuple):
    id: str
    type: str
    level: str
    extent: Quote
    head: Quote | None


class AnnotatedRelation(NamedTuple):
    id: str
    type: str
    subtype: str
    # Its mentions' ids, which are two unless the file is faulty.
    arguments: list[str]


@dataclass
class Annotation:
    mentions: list[AnnotatedMention] = field(default_factory=list)
    relations: list[AnnotatedRelation] = field(default_factory=list)
    # Relations that hold between entities only, as ACE's METONYMY does.
    unmentioned: list[str] = field(default_factory=list)


class Copy(NamedTuple):
    """One annotation file, and the source files that it may describe, likeliest first."""

    id: str
    # A long thread is one document with several annotation files, each for a fragment of it.
    document: str
    file: File
    sources: list[File]
    fragment: tuple[int, int] | None = None


@dataclass(frozen=True)
class Inventory:
    subtypes: dict[str, str]  # type -> its subtypes, separated by spaces
    symmetric_labels: str

    def types(self, labels: str) -> list[str]:
        names = (
            label(labels, name, subtype) for name, subtypes in self.subtypes.items() for subtype in subtypes.split()
        )
        return list(dict.fromkeys(names))

    def symmetric(self, labels: str) -> list[str]:
        return [name for name in self.types(labels) if name in self.symmetric_labels.split()]


def label(labels: str, relation_type: str, subtype: str) -> str:
    # ACE's names hold hyphens, so a dot joins them.
    return f"{relation_type}.{subtype}" if labels == "fine" and subtype else relation_type


@dataclass(frozen=True)
class LdcOptions:
    labels: Literal["coarse", "fine"] = option("coarse", "relation types, or types with their subtypes")
    join_sentences: bool = option(True, "no sentence break falls between a gold relation's arguments")
    split: Literal["published", "random"] | None = option(None, "by default the published split, where there is one")
    split_seed: int = option(0, "the seed of the random split", ge=0)


@dataclass
class Plan:
    copies: list[Copy]
    read_annotation: Callable[[File], Annotation]
    inventory: Inventory
    # With every choice that was left to the reader filled in.
    options: LdcOptions
    # Document -> split; None asks for the seeded split.
    split_of: dict[str, str] | None
    # The format's own phrases; `protocol` adds those of the shared options.
    phrases: list[str]
    report: Report
    max_intervening: int | None = None
    # Whether offsets count the characters of the source's tags.
    tags_count: bool = False

    @property
    def protocol(self) -> list[str]:
        phrases = [*self.phrases, f"{self.options.labels} labels"]
        if self.split_of is None:
            phrases.append(f"80/10/10 split by document (split_seed {self.options.split_seed})")
        joined = self.options.join_sentences
        phrases.append("sentences joined where a gold relation crosses them" if joined else "sentences not joined")
        if self.max_intervening is not None:
            phrases.append(f"unrelated pairs only with at most {self.max_intervening} mentions between")
        return phrases

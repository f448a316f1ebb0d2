"""What a format decides before any document is converted: which files, which labels, which split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hf_relx.corpora.ldc.annotation import Annotation, Copy
from hf_relx.corpora.ldc.files import File
from hf_relx.corpora.ldc.labels import Inventory
from hf_relx.corpora.report import Report
from hf_relx.data.options import option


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
    # Whether offsets count the characters of the source's tags.
    tags_count: bool
    inventory: Inventory
    # With every choice that was left to the reader filled in.
    options: LdcOptions
    # Document -> split; None asks for the seeded split.
    split_of: dict[str, str] | None
    # The format's own phrases; `protocol` adds those of the shared options.
    phrases: list[str]
    report: Report
    max_intervening: int | None = None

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

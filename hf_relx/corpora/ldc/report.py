"""What a reader read, adjusted and left out: the proof, on the user's own copy, that it works."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

logger = logging.getLogger(__name__)

REPORT_FILE = "report.json"
EXAMPLES_SHOWN = 3


@dataclass
class Report:
    # Split -> its numbers of documents, mentions and relations.
    read: dict[str, dict[str, int]] = field(default_factory=dict)
    # Description -> the documents, mentions or relations that it applies to.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    adjusted: dict[str, list[str]] = field(default_factory=dict)
    # Relation types found in the data and not in the format's inventory.
    extra_types: list[str] = field(default_factory=list)

    def leave_out(self, description: str, *items: str) -> None:
        for item in items:
            self.left_out.setdefault(description, []).append(item)

    def adjust(self, description: str, item: str) -> None:
        self.adjusted.setdefault(description, []).append(item)

    def save(self, folder: Path) -> None:
        (folder / REPORT_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Report":
        return cls(**json.loads((folder / REPORT_FILE).read_text(encoding="utf-8")))

    @property
    def warnings(self) -> list[str]:
        warnings = [f"left out {summarize(description, items)}" for description, items in self.left_out.items()]
        if self.extra_types:
            added = summarize("added relation types that the format's inventory lacks", self.extra_types)
            warnings.append(f"{added}, so the labels are not the papers'")
        return warnings

    def log_counts(self, corpus: str, folder: Path) -> None:
        for split, counts in self.read.items():
            numbers = ", ".join(f"{number:,} {unit}" for unit, number in counts.items())
            logger.info("%s, %s: read %s", corpus, split, numbers)
        for description, items in self.adjusted.items():
            logger.info("%s: %s", corpus, summarize(description, items))
        if any(len(items) > EXAMPLES_SHOWN for items in [*self.adjusted.values(), *self.left_out.values()]):
            logger.info("%s: the full report is %s", corpus, folder / REPORT_FILE)


def summarize(description: str, items: list[str]) -> str:
    return f"{description}: {len(items):,} ({examples(items)})"


def examples(items: list[str]) -> str:
    return "; ".join(items[:EXAMPLES_SHOWN]) + ("; ..." if len(items) > EXAMPLES_SHOWN else "")

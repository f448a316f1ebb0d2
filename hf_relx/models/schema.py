"""A schema: relation types, and the labels that a head chooses among."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

NO_RELATION = 0


@dataclass
class Schema:
    """A named set of relation types, with what training learnt about its head.

    A pair is always taken earlier mention first, so a directed type has two labels and a symmetric type has one.
    """

    name: str
    types: list[str]
    symmetric: list[str] = field(default_factory=list)
    # Set when training saw no unrelated pair: the head would relate any two mentions.
    needs_pairs: bool = False
    loss_weight: float = 1.0
    reader_format: str = "jsonl"
    reader_options: dict[str, Any] = field(default_factory=dict)
    temperature: float = 1.0
    # [score threshold, precision, recall] on validation data, by rising threshold.
    operating_points: list[list[float]] = field(default_factory=list)

    @cached_property
    def labels(self) -> list[tuple[str, bool] | None]:
        """Each label's relation type and whether its head is the later mention; None is no relation."""
        labels: list[tuple[str, bool] | None] = [None]
        for name in self.types:
            labels += [(name, False)] if name in self.symmetric else [(name, False), (name, True)]
        return labels

    def label_of(self, relation_type: str, *, backwards: bool) -> int | None:
        """The label for a gold relation, or None if the schema lacks its type."""
        return self._label_ids.get((relation_type, backwards and relation_type not in self.symmetric))

    def relation_of(self, label: int, earlier: int, later: int) -> dict[str, Any] | None:
        if (meaning := self.labels[label]) is None:
            return None
        name, backwards = meaning
        relation = {"head": later if backwards else earlier, "tail": earlier if backwards else later, "type": name}
        return {**relation, "symmetric": True} if name in self.symmetric else relation

    @cached_property
    def _label_ids(self) -> dict[tuple[str, bool] | None, int]:
        return {meaning: label for label, meaning in enumerate(self.labels)}

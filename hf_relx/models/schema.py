"""A schema: relation types, and the labels that a head chooses among."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hf_relx.data.errors import InputError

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
    saw_untyped: bool = True
    loss_weight: float = 1.0
    reader_format: str = "jsonl"
    reader_options: dict[str, Any] = field(default_factory=dict)
    # The share and a digest of the records that were held out for validation, if training had to.
    held_out: dict[str, Any] | None = None
    # A relation is predicted even if its logit falls this far short of no relation's.
    margin: float = 0.0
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

    def relation_of(self, label: int, earlier: int, later: int) -> dict[str, Any]:
        meaning = self.labels[label]
        assert meaning is not None
        name, backwards = meaning
        relation = {"head": later if backwards else earlier, "tail": earlier if backwards else later, "type": name}
        return {**relation, "symmetric": True} if name in self.symmetric else relation

    def point_reaching(self, min_precision: float) -> list[float]:
        """The operating point with the most recall among those that were precise enough on validation data."""
        if not 0 <= min_precision <= 1:
            raise InputError(f"min_precision must be from 0 to 1, not {min_precision}")
        for point in self.operating_points:
            if point[1] >= min_precision:
                return point
        best = max((precision for _, precision, _ in self.operating_points), default=None)
        detail = "the model was not validated" if best is None else f"the best was {best:.3f}"
        raise InputError(f"no threshold reached a precision of {min_precision} on validation data; {detail}")

    @cached_property
    def _label_ids(self) -> dict[tuple[str, bool] | None, int]:
        return {meaning: label for label, meaning in enumerate(self.labels)}

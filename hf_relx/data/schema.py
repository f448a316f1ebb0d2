"""A schema: the relation types and mention types that one head of a model chooses among."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from hf_relx.data.record import Relation

NO_RELATION = 0
NO_MENTION = 0
# The label of a gold relation whose type the schema lacks. No loss is taken on it.
IGNORED = -100


class Label(NamedTuple):
    """A pair is always taken earlier mention first, so the direction is part of the label."""

    type: str
    # Whether the later mention is the head.
    backwards: bool


@dataclass
class MentionSchema:
    """What a head's mentions are like. The type "" stands for mentions that have none."""

    types: list[str]
    longest: int  # in words
    overlap: Literal["none", "nested", "any"] = "none"


@dataclass
class Schema:
    """A named set of relation types. A directed type has two labels and a symmetric type has one."""

    name: str
    types: list[str]
    symmetric: list[str] = field(default_factory=list)
    # Whether a pair may have several labels at once.
    multi_label: bool = False
    # None if the head does not find mentions.
    mentions: MentionSchema | None = None

    @cached_property
    def labels(self) -> list[Label | None]:
        """The meaning of each logit. The first, None, is no relation."""
        labels: list[Label | None] = [None]
        for name in self.types:
            labels.append(Label(name, backwards=False))
            if name not in self.symmetric:
                labels.append(Label(name, backwards=True))
        return labels

    def label_names(self) -> list[str]:
        """As SemEval writes them, where e1 is the earlier mention: no_relation, leads(e1,e2), leads(e2,e1), spouse."""
        names = ["no_relation"]
        for name, backwards in filter(None, self.labels):
            if name in self.symmetric:
                names.append(name)
            else:
                names.append(f"{name}(e2,e1)" if backwards else f"{name}(e1,e2)")
        return names

    def index_of(self, label: Label) -> int:
        """The logit for a gold label, or IGNORED if the schema lacks its type."""
        backwards = label.backwards and label.type not in self.symmetric
        return self._indexes.get(Label(label.type, backwards), IGNORED)

    def relation_of(self, index: int, earlier: int, later: int) -> Relation:
        label = self.labels[index]
        assert label is not None
        head, tail = (later, earlier) if label.backwards else (earlier, later)
        relation = Relation(head=head, tail=tail, type=label.type)
        if label.type in self.symmetric:
            relation["symmetric"] = True
        return relation

    @cached_property
    def _indexes(self) -> dict[Label | None, int]:
        return {label: index for index, label in enumerate(self.labels)}

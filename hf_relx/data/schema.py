"""What one head of a model chooses among, how it was calibrated, and what it was trained on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from hf_relx.data.errors import InputError
from hf_relx.data.record import Relation

# The sentence gap of a head that relates whatever one window holds.
ANY_GAP = 1_000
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
    # The entity types that a relation's head may have, and those that its tail may. One that is not here takes any.
    argument_types: dict[str, list[list[str]]] = field(default_factory=dict)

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

    @cached_property
    def reversed_labels(self) -> list[int]:
        """For each label, the one that says the same of a pair that is taken the other way round."""
        return [
            NO_RELATION,
            *(self.index_of(Label(name, not backwards)) for name, backwards in filter(None, self.labels)),
        ]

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


class OperatingPoint(NamedTuple):
    """What keeping the scores from `threshold` up gave on validation data."""

    threshold: float
    precision: float
    recall: float


@dataclass
class Calibration:
    """How probabilities become scores, and which scores are kept. The defaults take the likeliest label as it is."""

    # A relation is considered unless its logit falls this far short of no relation's. None sets no such limit.
    margin: float | None = 0.0
    # Only models of format version 1 have another.
    temperature: float = 1.0
    # Platt scaling: the score's log-odds are `slope` times the probability's, plus `bias`.
    slope: float = 1.0
    bias: float = 0.0
    # Added for mentions in different sentences, of which a model is often too sure.
    crossing_bias: float = 0.0
    threshold: float = 0.0
    # By rising threshold and precision. The first keeps all that `threshold` does.
    operating_points: list[OperatingPoint] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.operating_points = [OperatingPoint(*point) for point in self.operating_points]

    def point_reaching(self, min_precision: float, inputs: str) -> OperatingPoint:
        """The operating point with the most recall among those that were precise enough. `inputs` names their kind."""
        for point in self.operating_points:
            if point.precision >= min_precision:
                return point
        best = max((point.precision for point in self.operating_points), default=None)
        detail = "the model was not validated" if best is None else f"the best was {best:.3f}"
        raise InputError(f"no threshold reached a precision of {min_precision} {inputs} in validation; {detail}")


@dataclass
class Screening:
    """How a head picks sentences for another model to read."""

    passing_score: float
    # The share of the validation data's relations that were in sentences that passed, and how many it had.
    recall: float
    relations: int


@dataclass
class HeldOut:
    """Enough to find again the records that training held out for validation."""

    share: float
    digest: str


@dataclass
class Provenance:
    """How a head's training data was read, and what it lacked."""

    reader_format: str = "jsonl"
    reader_options: dict[str, object] = field(default_factory=dict)
    negative_labels: list[str] | None = None
    held_out: HeldOut | None = None
    # With too few unrelated pairs in training, the head would relate any two mentions.
    needs_pairs: bool = False
    saw_untyped: bool = True
    # The model's other types belong to another head, or to the model that it started from. None stands for all.
    entity_types: list[str] | None = None


@dataclass
class HeadSettings:
    schema: Schema
    # Mentions up to this many sentences apart are candidates.
    max_sentence_gap: int = 0
    # Whether it learnt from facts, and so judges two entities at once, by their nearest mentions.
    relates_entities: bool = False
    loss_weight: float = 1.0
    calibration: Calibration = field(default_factory=Calibration)
    # For the mentions that the model finds, with its saved tagger or else by itself.
    raw_text_calibration: Calibration | None = None
    screening: Screening | None = None
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def reach(self) -> str:
        """Which pairs it judges, in words."""
        if self.max_sentence_gap == ANY_GAP:
            return "at any distance within a window"
        return f"up to {self.max_sentence_gap} sentences apart" if self.max_sentence_gap else "within a sentence"

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "HeadSettings":
        """The reverse of `dataclasses.asdict`."""
        head = cls(**saved)
        head.schema = Schema(**saved["schema"])
        if mentions := saved["schema"]["mentions"]:
            head.schema.mentions = MentionSchema(**mentions)
        head.calibration = Calibration(**saved["calibration"])
        if calibration := saved["raw_text_calibration"]:
            head.raw_text_calibration = Calibration(**calibration)
        if screening := saved.get("screening"):
            head.screening = Screening(**screening)
        head.provenance = Provenance(**saved["provenance"])
        if held_out := saved["provenance"]["held_out"]:
            head.provenance.held_out = HeldOut(**held_out)
        return head

"""Gather a text's mentions and relations from a tool that links them by id."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.report import Fault, Report
from hf_relx.corpora.strays import ORPHANS


class Annotations:
    """A relation to a mention that was invalid is counted, and is no fault of its own."""

    def __init__(self, report: Report, noun: str = "mention") -> None:
        self.entities: list[Mapping[str, object]] = []
        self.relations: list[Fields] = []
        self._report, self._noun = report, noun
        # None for a mention that was invalid.
        self._index_of: dict[Hashable, int | None] = {}

    def __contains__(self, name: Hashable) -> bool:
        return name in self._index_of

    def declare(self, name: Hashable) -> None:
        """Note that an id exists, whether or not its mention turns out to be valid."""
        self._index_of.setdefault(name, None)

    @contextmanager
    def reading_mention(self, name: Hashable, place: str) -> Iterator[None]:
        """The block calls `add_mention`, or raises `Fault` if the mention is invalid."""
        self.declare(name)
        with self._report.at(place, "mention"):
            yield

    def add_mention(self, name: Hashable, entity: Mapping[str, object]) -> None:
        if self._index_of.get(name) is not None:
            raise Fault("its id is used twice")
        self._index_of[name] = len(self.entities)
        self.entities.append(entity)

    def add_alias(self, name: Hashable, of: Hashable) -> None:
        self._index_of[name] = self.index_of(of)

    def index_of(self, name: Hashable) -> int | None:
        if name not in self._index_of:
            raise Fault(f"it refers to the {self._noun} {name!s:.60}, which this text lacks")
        return self._index_of[name]

    def relate(self, head: Hashable, tail: Hashable, relation_type: str, others: Fields | None = None) -> None:
        head_index, tail_index = self.index_of(head), self.index_of(tail)
        if head_index is None or tail_index is None:
            self._report.left_out.count(ORPHANS)
        else:
            self.relations.append({**(others or {}), "head": head_index, "tail": tail_index, "type": relation_type})

    def fields(self) -> Fields:
        return {"entities": self.entities, "relations": self.relations}

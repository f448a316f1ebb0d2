"""The one rule by which a relation between two entities is put on pairs of their mentions.

It goes to the nearest pair in each sentence that mentions both entities. If none does, it goes to the nearest pair.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.report import Fault
from hf_relx.data.record import MAX_MENTIONS, MAX_PAIRS, Entity, Relation, distinct_relations

# Each relation costs as much as its rarer entity has mentions.
MAX_COMPARED = 200_000


class _Mention(NamedTuple):
    start: int
    end: int
    sentence: int
    number: int


class _Distance(NamedTuple):
    """Smaller is nearer. Two mentions side by side are preferred to one inside the other."""

    sentences: int
    overlap: bool
    characters: int


_Pair = tuple[_Mention, _Mention]


class Placement:
    """A text's entities, by any name, and the relations that have been placed on their mentions."""

    def __init__(self) -> None:
        self._entities: list[Entity] = []
        self._numbers: dict[tuple[int, int], int] = {}
        self._mentions: dict[Hashable, list[_Mention]] = {}
        self._relations: list[Relation] = []
        self._compared = 0

    def add_entity(self, name: Hashable, mentions: Iterable[tuple[Entity, int]]) -> None:
        """Each mention comes with the number of its sentence. A span that is given again is the same mention."""
        own = set()
        for entity, sentence in mentions:
            span = entity["start"], entity["end"]
            if span not in self._numbers:
                self._numbers[span] = len(self._entities)
                self._entities.append(entity)
            own.add(_Mention(*span, sentence, self._numbers[span]))
            if len(self._entities) > MAX_MENTIONS:
                raise Fault(f"it has more than the limit of {MAX_MENTIONS:,} mentions; split it into shorter texts")
        self._mentions[name] = sorted(own)

    def relate(self, head: Hashable, tail: Hashable, relation_type: str) -> bool:
        """False if the entities have no two mentions to put the relation on."""
        heads, tails = self._mentions[head], self._mentions[tail]
        self._compared += min(len(heads), len(tails))
        if self._compared > MAX_COMPARED:
            raise Fault(f"placing its relations would pass the limit of {MAX_COMPARED:,} mentions compared; split it")
        pairs = _chosen_pairs(heads, tails)
        self._relations += [{"head": a.number, "tail": b.number, "type": relation_type} for a, b in pairs]
        if len(self._relations) > MAX_PAIRS:
            raise Fault(f"it has more than the limit of {MAX_PAIRS:,} relations between mentions; split it")
        return bool(pairs)

    def fields(self) -> Fields:
        """The mentions in reading order, and the relations without repeats."""
        order = sorted(self._numbers)
        index_of = {self._numbers[span]: index for index, span in enumerate(order)}
        relations: list[Fields] = [
            {"head": index_of[relation["head"]], "tail": index_of[relation["tail"]], "type": relation["type"]}
            for relation in distinct_relations(self._relations)
        ]
        return {"entities": [self._entities[self._numbers[span]] for span in order], "relations": relations}


def _chosen_pairs(heads: list[_Mention], tails: list[_Mention]) -> list[_Pair]:
    nearest_first = sorted(_neighbours(heads, tails), key=lambda pair: (_distance(*pair), pair))
    in_sentence: dict[int, _Pair] = {}
    for head, tail in nearest_first:
        if head.sentence == tail.sentence:
            in_sentence.setdefault(head.sentence, (head, tail))
    return sorted(in_sentence.values()) or nearest_first[:1]


def _neighbours(heads: list[_Mention], tails: list[_Mention]) -> Iterator[_Pair]:
    """Only mentions next to each other in reading order can be nearest, so the cost follows the rarer entity."""
    if len(heads) > len(tails):
        yield from ((head, tail) for tail, head in _neighbours(tails, heads))
        return
    for head in heads:
        position = bisect_left(tails, head)
        yield from ((head, tail) for tail in tails[max(position - 2, 0) : position + 2] if tail != head)


def _distance(first: _Mention, second: _Mention) -> _Distance:
    gap = max(first.start, second.start) - min(first.end, second.end)
    return _Distance(abs(first.sentence - second.sentence), gap < 0, gap)

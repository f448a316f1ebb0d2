"""Put relations on mentions, whether a format links mentions by id or relates whole entities."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

from hf_relx.corpora.findings import Fault, Report, refuse_past
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.offsets import Quote, Ruler
from hf_relx.data.normalize import entity_names
from hf_relx.data.record import MAX_PAIRS, Entity, Fact, Record, Relation, Span, distinct_relations, span_of

# Each relation costs as much as its rarer entity has mentions.
MAX_COMPARED = 200_000
WIDENED = "discontinuous mentions were widened to one span"
PLACED = "relations between mentions are facts put on their nearest mentions"


class QuotedMention(NamedTuple):
    """A mention at a tool's own offsets. A discontinuous one has several quotes."""

    name: Hashable
    place: str
    type: object
    quotes: list[Quote]


class Annotations:
    """A text's mentions by id. A relation to one that was invalid is counted, and is no fault of its own."""

    def __init__(self, report: Report, noun: str = "mention") -> None:
        self.entities: list[Mapping[str, object]] = []
        self.relations: list[Fields] = []
        self._report, self._noun = report, noun
        # None for a mention that was invalid.
        self._index_of: dict[Hashable, int | None] = {}
        self.quoted: list[QuotedMention] = []

    def __contains__(self, name: Hashable) -> bool:
        return name in self._index_of

    def declare(self, name: Hashable) -> None:
        """Note that an id exists, whether or not its mention turns out to be valid."""
        self._index_of.setdefault(name, None)

    @contextmanager
    def reading_mention(self, name: Hashable, place: str) -> Iterator[None]:
        """The block calls `add_mention` or adds to `quoted`, or raises `Fault` if the mention is invalid."""
        self.declare(name)
        with self._report.at(place, "mention"):
            yield

    def add_mention(self, name: Hashable, entity: Mapping[str, object]) -> None:
        if self._index_of.get(name) is not None:
            raise Fault("its id is used twice")
        self._index_of[name] = len(self.entities)
        self.entities.append(entity)

    @property
    def quotes(self) -> list[Quote]:
        return [quote for mention in self.quoted for quote in mention.quotes]

    def add_quoted_mentions(self, ruler: Ruler) -> None:
        """What a tool's offsets count shows only once all of a text's `quotes` are known."""
        for name, place, entity_type, quotes in self.quoted:
            with self._report.at(place, "mention"):
                starts, ends = zip(*map(ruler.span, quotes), strict=True)
                self.add_mention(name, {"start": min(starts), "end": max(ends), "type": entity_type})
                self._report.adjusted.count(WIDENED, len(quotes) > 1)

    def add_alias(self, name: Hashable, of: Hashable) -> None:
        self._index_of[name] = self.index_of(of)

    def index_of(self, name: Hashable) -> int | None:
        if name not in self._index_of:
            raise Fault(f"it refers to the {self._noun} {name!s:.60}, which this text lacks")
        return self._index_of[name]

    def relate(self, head: Hashable, tail: Hashable, relation_type: str, others: Fields | None = None) -> None:
        head_index, tail_index = self.index_of(head), self.index_of(tail)
        if head_index is None or tail_index is None:
            self._report.left_out.count("relations of a mention that was left out")
        else:
            self.relations.append({**(others or {}), "head": head_index, "tail": tail_index, "type": relation_type})

    def fields(self) -> Fields:
        return {"entities": self.entities, "relations": self.relations}


def first_label(labels: Sequence[object], report: Report) -> object:
    report.left_out.count("further labels of a mention that has several", len(labels[1:]))
    return labels[0] if labels else None


class _Occurrence(NamedTuple):
    start: int
    end: int
    sentence: int
    number: int


class _Distance(NamedTuple):
    """Smaller is nearer. Two mentions side by side are preferred to one inside the other."""

    sentences: int
    overlap: bool
    characters: int


_Pair = tuple[_Occurrence, _Occurrence]


def placed_relations(record: Record, report: Report) -> list[Relation]:
    """The record's facts as relations between its mentions, for what cannot learn or score entities.

    A fact goes to the nearest pair in each sentence that mentions both entities, or else to the nearest pair.
    """
    if not record.get("facts"):
        return []
    mentions, relations, compared = _occurrences_by_entity(record), [], 0
    for fact in record["facts"]:
        heads, tails = mentions[fact["head"]], mentions[fact["tail"]]
        refuse_past(compared := compared + min(len(heads), len(tails)), MAX_COMPARED, "mentions compared for its facts")
        if not (pairs := _chosen_pairs(heads, tails)):
            report.adjusted.count("facts got no relation, since their entities have no two different mentions")
        relations += [cast(Relation, {**fact, "head": head.number, "tail": tail.number}) for head, tail in pairs]
        refuse_past(len(relations), MAX_PAIRS, "relations between mentions")
    return distinct_relations(relations)


def fact_fields(entities: list[Entity], facts: Iterable[Fact], report: Report) -> Fields:
    """What a reader of whole entities yields. The corpus then adds the relations."""
    names = entity_names(entities)
    mentioned: list[Fact] = []
    unmentioned: list[Fact] = []
    for fact in distinct_relations(facts):
        (mentioned if fact["head"] in names and fact["tail"] in names else unmentioned).append(fact)
    fields: Fields = {"entities": sorted(entities, key=span_of), "facts": mentioned}
    if unmentioned:
        report.adjusted.count("facts name an entity that has no mention, so they can only be missed", len(unmentioned))
        fields["unmentioned_facts"] = unmentioned
    return fields


def _occurrences_by_entity(record: Record) -> dict[object, list[_Occurrence]]:
    # Most corpora have no facts, and need not wait for the sentence splitter.
    from hf_relx.text.layout import sentences_of

    starts = [start for start, _ in sentences_of(record, "en")]
    by_span: dict[object, dict[Span, _Occurrence]] = defaultdict(dict)
    for number, entity in enumerate(record["entities"]):
        occurrence = _Occurrence(*span_of(entity), bisect_right(starts, entity["start"]), number)
        by_span[entity.get("entity")].setdefault(span_of(entity), occurrence)
    return {name: sorted(occurrences.values()) for name, occurrences in by_span.items()}


def _chosen_pairs(heads: list[_Occurrence], tails: list[_Occurrence]) -> list[_Pair]:
    nearest_first = sorted(_neighbours(heads, tails), key=lambda pair: (_distance(*pair), pair))
    in_sentence: dict[int, _Pair] = {}
    for head, tail in nearest_first:
        if head.sentence == tail.sentence:
            in_sentence.setdefault(head.sentence, (head, tail))
    return sorted(in_sentence.values()) or nearest_first[:1]


def _neighbours(heads: list[_Occurrence], tails: list[_Occurrence]) -> Iterator[_Pair]:
    """Only mentions next to each other in reading order can be nearest, so the cost follows the rarer entity."""
    if len(heads) > len(tails):
        yield from ((head, tail) for tail, head in _neighbours(tails, heads))
        return
    for head in heads:
        position = bisect_left(tails, head)
        near = tails[max(position - 2, 0) : position + 2]
        yield from ((head, tail) for tail in near if (tail.start, tail.end) != (head.start, head.end))


def _distance(first: _Occurrence, second: _Occurrence) -> _Distance:
    gap = max(first.start, second.start) - min(first.end, second.end)
    return _Distance(abs(first.sentence - second.sentence), gap < 0, gap)

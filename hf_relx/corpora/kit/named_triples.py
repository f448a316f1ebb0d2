"""Triples and entities that are given by name: the shapes in which they are written, and their places in a text."""

import reprlib
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from itertools import accumulate, product
from typing import NamedTuple

from hf_relx.corpora.findings import Fault, Report, refuse_past
from hf_relx.corpora.kit.fields import Fields, optional
from hf_relx.corpora.kit.linking import placed_relations
from hf_relx.corpora.kit.name_finder import NameFinder
from hf_relx.corpora.kit.offsets import refuse_past_limits
from hf_relx.data.normalize import missing_field
from hf_relx.data.record import Entity, Fact, Record, Relation, Span, distinct_relations

# Every name is sought in the whole text.
MAX_TRIPLES = 1_000
MAX_NAME_CHARACTERS = 1_000

_HEAD_FIELDS = ("head", "subject", "source", "sub", "subj")
_TAIL_FIELDS = ("tail", "object", "target", "obj")
_RELATION_FIELDS = ("relation", "predicate", "rel", "relation_type", "relationship", "type", "label")
_NAME_FIELDS = ("text", "name", "entity", "id")
_TYPE_FIELDS = ("type", "entity_type", "label")


class Name(NamedTuple):
    text: str
    type: str | None = None
    # Where its writer says that it stands.
    offsets: Span | None = None


class Triple(NamedTuple):
    head: Name
    relation: str
    tail: Name

    def __str__(self) -> str:
        return reprlib.repr([self.head.text, self.relation, self.tail.text])


def first_field(item: Fields, names: Sequence[str]) -> str | None:
    return next((name for name in names if item.get(name) is not None), None)


def read_triple(given: object) -> Triple:
    if isinstance(given, list) and len(given) == 3:
        return Triple(read_name(given[0]), _part(given[1]), read_name(given[2]))
    if not isinstance(given, dict):
        raise Fault(f"a triple must be [head, relation, tail] or an object with those, not {reprlib.repr(given)}")
    head, relation, tail = (_needed(given, names) for names in (_HEAD_FIELDS, _RELATION_FIELDS, _TAIL_FIELDS))

    def argument(side: str) -> Name:
        name = read_name(given[side])
        entity_type = optional(given, f"{side}_type", str)
        return Name(name.text, name.type or entity_type, name.offsets or _offsets(given, f"{side}_"))

    return Triple(argument(head), _part(given[relation]), argument(tail))


def read_name(given: object) -> Name:
    """A string, an object, or a list of a name and its type."""
    if isinstance(given, list) and len(given) == 2:
        return Name(_part(given[0]), _part(given[1]))
    if not isinstance(given, dict):
        return Name(_part(given))
    entity_type = optional(given, first_field(given, _TYPE_FIELDS) or "type", str)
    return Name(_part(given[_needed(given, _NAME_FIELDS)]), entity_type, _offsets(given))


def _needed(item: Fields, names: Sequence[str]) -> str:
    if (name := first_field(item, names)) is None:
        raise Fault(missing_field(names[0], item))
    return name


def _offsets(item: Fields, prefix: str = "") -> Span | None:
    start, end = optional(item, f"{prefix}start", int), optional(item, f"{prefix}end", int)
    return None if start is None else (start, start + 1 if end is None else end)


def _part(value: object) -> str:
    # A year or an amount is often written as a number.
    if type(value) not in (str, int, float) or not 0 < len(str(value).strip()) <= MAX_NAME_CHARACTERS:
        limit = f"{MAX_NAME_CHARACTERS:,}"
        raise Fault(f"a name or a relation must be a string of 1 to {limit} characters, not {reprlib.repr(value)}")
    return str(value).strip()


class PlacedTriples(NamedTuple):
    """A record with mentions, facts and relations, and what it could not hold."""

    record: Record
    lost_entities: list[Name]
    lost_triples: list[Triple]
    wrong_offsets: int


def place_triples(text: str, entities: list[Name], triples: list[Triple]) -> PlacedTriples:
    """Every occurrence of a name is a mention. A triple goes to those at its offsets, or else to the nearest."""
    refuse_past(len(triples), MAX_TRIPLES, "triples")
    refuse_past(len(entities), 2 * MAX_TRIPLES, "entities")
    names = [*entities, *(name for triple in triples for name in (triple.head, triple.tail))]
    types: dict[str, str | None] = {}
    for name in names:
        types[name.text] = types.get(name.text) or name.type
    found = _occurrences_of(text, types)
    pinned = {name: span for name in names if (span := _at_offsets(text, name, found[name.text]))}
    spans_of = _free_standing(found)
    for name, span in pinned.items():
        if span not in _around(spans_of[name.text], span):
            insort(spans_of[name.text], span)
    mentions = _mentions(spans_of, types, {span: name.type for name, span in pinned.items()})
    refuse_past_limits(text, len(mentions))
    index_of = {span: index for index, span in enumerate(mentions)}

    facts, unpinned, relations, lost = [], [], [], []
    for triple in triples:
        heads, tails = (
            [pinned[name]] if name in pinned else spans_of[name.text] for name in (triple.head, triple.tail)
        )
        if not heads or not tails or (len(heads) == 1 and heads == tails):
            lost.append(triple)
            continue
        facts.append(Fact(head=mentions[heads[0]]["entity"], tail=mentions[tails[0]]["entity"], type=triple.relation))
        if triple.head in pinned or triple.tail in pinned:
            pairs = product(_around(heads, tails[0]), _around(tails, heads[0]))
            head, tail = min((pair for pair in pairs if pair[0] != pair[1]), key=_gap)
            relations.append(Relation(head=index_of[head], tail=index_of[tail], type=triple.relation))
        else:
            unpinned.append(facts[-1])
    record = Record(id="", text=text, entities=list(mentions.values()), relations=[], facts=unpinned)
    record["relations"] = distinct_relations([*relations, *placed_relations(record, Report())])
    record["facts"] = distinct_relations(facts)
    wrong_offsets = sum(bool(name.offsets and spans_of[name.text]) and name not in pinned for name in names)
    return PlacedTriples(record, [name for name in entities if not spans_of[name.text]], lost, wrong_offsets)


def _occurrences_of(text: str, types: dict[str, str | None]) -> dict[str, list[Span]]:
    finder, found = NameFinder(text), {}
    for name, kind in types.items():
        spans = finder.find(name)
        # "WASHINGTON" is not the person "Washington" if it is itself listed as a place.
        found[name] = [span for span in spans if not kind or types.get(text[slice(*span)]) in (None, kind)] or spans
    return found


def _at_offsets(text: str, name: Name, spans: list[Span]) -> Span | None:
    """Language models miscount, so it is enough that the offsets touch an occurrence."""
    if name.offsets is None:
        return None
    start, end = name.offsets
    if start >= 0 and end - start == len(name.text) and text.startswith(name.text, start):
        return start, end
    touched = spans[bisect_right(spans, start, key=lambda span: span[1]) : bisect_left(spans, (end, 0))]
    return touched[0] if len(touched) == 1 else None


def _free_standing(spans_of: dict[str, list[Span]]) -> dict[str, list[Span]]:
    """The "Oslo" in "University of Oslo" counts only if "Oslo" stands nowhere else."""
    longest_first = sorted(
        {span for spans in spans_of.values() for span in spans}, key=lambda span: (span[0], -span[1])
    )
    earlier_ends = accumulate((end for _, end in longest_first), max, initial=0)
    free = {span for span, earlier_end in zip(longest_first, earlier_ends, strict=False) if span[1] > earlier_end}
    return {name: [span for span in spans if span in free] or spans for name, spans in spans_of.items()}


def _mentions(
    spans_of: dict[str, list[Span]], types: dict[str, str | None], type_at: dict[Span, str | None]
) -> dict[Span, Entity]:
    """In reading order. Names that share a mention, such as "Ida Voss" and "Ida_Voss", are one entity."""
    mentions: dict[Span, Entity] = {}
    for number, (name, spans) in enumerate(spans_of.items()):
        entity = next((mentions[span]["entity"] for span in spans if span in mentions), number)
        for span in spans:
            mention = mentions.setdefault(span, Entity(start=span[0], end=span[1], entity=entity))
            if kind := type_at.get(span) or mention.get("type") or types[name]:
                mention["type"] = kind
    return dict(sorted(mentions.items()))


def _around(spans: list[Span], span: Span) -> list[Span]:
    position = bisect_left(spans, span)
    return spans[max(position - 1, 0) : position + 2]


def _gap(pair: tuple[Span, Span]) -> int:
    return max(pair)[0] - min(pair)[1]

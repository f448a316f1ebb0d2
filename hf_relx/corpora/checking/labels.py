"""Settle a corpus's labels: their new names and spellings, which mean no relation, and which have no direction."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, cast

from hf_relx.corpora.findings import Report
from hf_relx.data.errors import InputError
from hf_relx.data.labels import is_ambiguous, means_no_relation, spelling_key, without_negative_labels
from hf_relx.data.normalize import entity_names
from hf_relx.data.record import FACT_FIELDS, Entity, Link, Record, all_facts, distinct_relations

_MOST_NOTES = 10


class Renaming:
    """The `rename_labels` option. A key may open with "entity:" or "relation:", and "*" is any other relation type."""

    def __init__(self, given: Mapping[str, str | None]) -> None:
        self._new: dict[tuple[str, str], str | None] = {}
        for key, new in given.items():
            if new is not None and not new.strip():
                raise InputError(f"rename_labels gives {key!r} a blank name; null drops a label")
            kind, colon, label = key.partition(":")
            if colon and kind in ("entity", "relation"):
                self._new[kind, spelling_key(label)] = new
            else:
                for kind in ("relation",) if key == "*" else ("entity", "relation"):
                    self._new.setdefault((kind, spelling_key(key)), new)
        self._targets = {spelling_key(new) for new in given.values() if new}

    def of(self, kind: str, label: str) -> str | None:
        if (kind, key := spelling_key(label)) in self._new:
            return self._new[kind, key]
        is_other = key not in self._targets and not means_no_relation(label, ())
        return self._new.get((kind, "*"), label) if is_other else label

    def apply(self, record: Record, report: Report) -> None:
        """The pair of a dropped relation stays judged. A dropped mention takes with it all that points at it."""
        if not self._new:
            return
        kept: dict[int, Entity] = {}
        for index, entity in enumerate(record.get("entities", ())):
            if "type" not in entity:
                kept[index] = entity
            elif new := self.of("entity", entity["type"]):
                report.adjusted.count("mentions were renamed by rename_labels", new != entity["type"])
                kept[index] = {**entity, "type": new}
        report.left_out.count("mentions by rename_labels", len(record.get("entities", ())) - len(kept))
        place_of, names = {index: place for place, index in enumerate(kept)}, entity_names(kept.values())

        def moved(links: list[Any]) -> list[Any]:
            left = (link for link in links if link["head"] in kept and link["tail"] in kept)
            return [{**link, "head": place_of[link["head"]], "tail": place_of[link["tail"]]} for link in left]

        before = len(record["relations"])
        record["relations"] = self._renamed(moved(record["relations"]), report)
        report.left_out.count("relations by rename_labels", before - len(record["relations"]))
        if "entities" in record:
            record["entities"] = list(kept.values())
        if "pairs" in record:
            record["pairs"] = [[place_of[a], place_of[b]] for a, b in record["pairs"] if a in kept and b in kept]
        if "facts" in record:
            record["facts"] = [fact for fact in record["facts"] if {fact["head"], fact["tail"]} <= names]
        for name in filter(record.get, FACT_FIELDS):
            record[name] = self._renamed(record[name], Report())
        # A table's other cells point at mentions too.
        fields = cast(dict[str, Any], record)
        if isinstance(rows := fields.get("rows"), list) and all(map(_points_at_mentions, rows)):
            fields["rows"] = moved(rows)

    def _renamed(self, links: list[Link], report: Report) -> list[Link]:
        kept = []
        for link in links:
            if new := self.of("relation", link["type"]):
                report.adjusted.count("relations were renamed by rename_labels", new != link["type"])
                link["type"] = new
                kept.append(link)
        return distinct_relations(kept)


def _points_at_mentions(row: object) -> bool:
    return isinstance(row, dict) and type(row.get("head")) is int and type(row.get("tail")) is int


class Spellings:
    """Gives labels that differ only in case or spacing the first spelling that was met, less outer white space."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._first: dict[str, str] = {}

    def prefer(self, labels: Collection[str]) -> None:
        self._first |= {spelling_key(label): label for label in reversed(list(labels))}

    def of(self, label: str, report: Report) -> str:
        spelled = self._first.setdefault(spelling_key(label), label.strip())
        if spelled != label:
            note = f"{self._kind} of the type {label!r} were read as {spelled!r}"
            if note not in report.adjusted.counts and len(report.adjusted.counts) >= _MOST_NOTES:
                note = f"more {self._kind} were read with their type's first spelling"
            report.adjusted.count(note)
        return spelled


class Labels:
    """One corpus's labels. It remembers what it has met, so that every split gets the same spellings."""

    def __init__(
        self, negative_labels: list[str] | None, rename_labels: Mapping[str, str | None] | None = None
    ) -> None:
        self.renaming, self._renames = Renaming(rename_labels or {}), bool(rename_labels)
        self.relation_spellings = Spellings("relations")
        self.entity_spellings = Spellings("mentions")
        self.found_negative: set[str] = set()
        self._declared = negative_labels
        self._found_ambiguous: set[str] = set()

    def settled(self, record: Record, place: str, report: Report) -> Record:
        """The record with no negative label and one spelling of each type."""
        for relation in record["relations"]:
            if self._is_negative(relation["type"], place, report):
                self.found_negative.add(relation["type"].strip())
                report.adjusted.count(f"pairs labelled {relation['type']!r} were read as having no relation")
            elif self._declared and is_ambiguous(relation["type"]):
                report.adjusted.count(
                    f"relations of the type {relation['type']!r} are real, as negative_labels lacks it"
                )
        for fact in all_facts(record):
            if self._is_negative(fact["type"], place, report):
                self.found_negative.add(fact["type"].strip())
        record = without_negative_labels(record, self._declared or ())
        for relation in record["relations"]:
            relation["type"] = self.relation_spellings.of(relation["type"], report)
        for fact in all_facts(record):
            # Its relations have been counted.
            fact["type"] = self.relation_spellings.of(fact["type"], Report())
        for entity in record["entities"]:
            if "type" in entity:
                entity["type"] = self.entity_spellings.of(entity["type"], report)
        return record

    def protocol(self) -> list[str]:
        phrases = ["labels changed by rename_labels"] if self._renames else []
        if self.found_negative:
            phrases.append(f"read as no relation: {', '.join(sorted(self.found_negative))}")
        return phrases

    def declared_types(self, names: Iterable[str]) -> list[str]:
        return self.real_types(filter(None, (self.renaming.of("relation", name) for name in names)))

    def real_types(self, names: Iterable[str]) -> list[str]:
        """Of the types that a corpus declares, one spelling of each that is not known to mean no relation."""
        real = [name for name in names if not means_no_relation(name, self._declared or ())]
        return list(dict.fromkeys(self.relation_spellings.of(name, Report()) for name in real))

    def _is_negative(self, label: str, place: str, report: Report) -> bool:
        try:
            return means_no_relation(label, self._declared)
        except InputError as error:
            # `check` goes on, and names each such label once.
            if not report.collect or label not in self._found_ambiguous:
                self._found_ambiguous.add(label)
                report.error(place, str(error))
            return False


def mark_symmetric(record: Record, types: Collection[str], report: Report) -> None:
    """Flag the relations and facts of these types, and keep each of them once."""
    relations = _marked(record["relations"], types)
    report.left_out.count("repeats of a symmetric relation", len(record["relations"]) - len(relations))
    record["relations"] = relations
    for name in filter(record.get, FACT_FIELDS):
        record[name] = _marked(record[name], types)


def _marked(links: list[Link], types: Collection[str]) -> list[Link]:
    keys = set(map(spelling_key, types))
    symmetric = [link for link in links if spelling_key(link["type"]) in keys]
    for link in symmetric:
        link["symmetric"] = True
    distinct = set(map(id, distinct_relations(symmetric)))
    return [link for link in links if spelling_key(link["type"]) not in keys or id(link) in distinct]


def refuse_unknown_symmetric(symmetric: Iterable[str], types: Collection[str]) -> None:
    keys = set(map(spelling_key, types))
    if unknown := [name for name in symmetric if spelling_key(name) not in keys]:
        raise InputError(
            f"--symmetric names {unknown[0]!r}, which no relation has; the types are {', '.join(sorted(types))}"
        )

"""Turn what a reader yields into checked records with unique ids."""

import reprlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeGuard, cast

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.findings import Fault, Harmless, Report, Unit
from hf_relx.corpora.kit.linking import Annotations, placed_relations
from hf_relx.data.normalize import (
    BLANK_SPAN,
    RecordError,
    entity_fault,
    entity_names,
    fact_fault,
    generated_id,
    has_facts,
    normalize_record,
    pair_fault,
    relation_fault,
    without_nulls,
)
from hf_relx.data.record import MAX_MENTIONS, MAX_PAIRS, Record, has_scored_facts

# A record and where it came from.
Placed = tuple[str, Record]


def checked_records(items: Iterable[Item], report: Report, *, id_prefix: str = "") -> Iterator[Placed]:
    """A record may lack `entities` only if the report is for prediction. One with only facts gains relations."""
    kept: Counter[Unit] = Counter()
    with table_of_ids("place BLOB") as ids:
        for number, (place, raw) in enumerate(items, start=1):
            record = _checked(raw, place, id_prefix + generated_id(number), report)
            if record is None or not _has_new_id(record, place, ids, report):
                continue
            if report.skip_invalid:
                relations = max(len(record["relations"]), len(record.get("pairs", ())))
                kept.update({"record": 1, "mention": len(record.get("entities", ())), "relation": relations})
            yield place, record
    report.refuse_widespread_faults(kept)


@contextmanager
def table_of_ids(column: str) -> Iterator[sqlite3.Connection]:
    """An unnamed SQLite database spills to a temporary file, so memory stays flat however many ids there are."""
    with closing(sqlite3.connect("", check_same_thread=False)) as ids:
        ids.execute(f"CREATE TABLE ids (id TEXT PRIMARY KEY, {column}) WITHOUT ROWID")
        yield ids


def _checked(raw: object, place: str, default_id: str, report: Report) -> Record | None:
    needs_entities = not report.for_prediction
    try:
        record = normalize_record(raw, place=place, default_id=default_id, needs_entities=needs_entities)
    except RecordError as error:
        raw = _without_strays(raw, error.place, report)
        try:
            record = normalize_record(raw, place=place, default_id=default_id, needs_entities=needs_entities)
        except RecordError as lasting:
            report.invalid(lasting.place, lasting.causes[0])
            return None
    if "facts" not in record and isinstance(raw, dict) and raw.get("facts") is not None:
        report.adjusted.count("records keep their 'facts' as 'source_facts', since those relate no 'entity' values")
    with report.at(place):
        # A prediction's facts only repeat its relations, so they must not bring back any that were deleted.
        if not record["relations"] and not (has_scored_facts(record) and "relations" in cast(dict, raw)):
            record["relations"] = placed_relations(record, report)
        return record
    return None


def _has_new_id(record: Record, place: str, ids: sqlite3.Connection, report: Report) -> bool:
    key = str(record["id"])
    try:
        ids.execute("INSERT INTO ids VALUES (?, ?)", (key, place.encode(errors="replace")))
    except sqlite3.IntegrityError:
        [first] = ids.execute("SELECT place FROM ids WHERE id = ?", (key,)).fetchone()
        report.invalid(place, f"the id {reprlib.repr(key)} is already used at {first.decode()}")
        return False
    return True


def _without_strays(raw: object, place: str, report: Report) -> object:
    """A record less its faulty mentions, relations, facts and pairs, so that one of them does not cost the rest.

    A record that is faulty as a whole comes back as it is.
    """
    if not isinstance(raw, dict) or not isinstance(text := raw.get("text"), str):
        return raw
    entities, relations = raw.get("entities"), raw.get("relations") or []
    if not _are_objects(entities, MAX_MENTIONS) or not _are_objects(relations, MAX_PAIRS):
        return raw
    found = Annotations(report)
    for index, entity in enumerate(entities):
        with found.reading_mention(index, place):
            if (fault := entity_fault(without_nulls(entity), text)) and fault.endswith(BLANK_SPAN):
                raise Harmless("mentions that are only white space")
            if fault:
                raise Fault(f"entities[{index}]: {fault}")
            found.add_mention(index, entity)
    for index, relation in enumerate(map(without_nulls, relations)):
        if fault := relation_fault(relation, len(entities)):
            report.invalid(place, f"relations[{index}]: {fault}", "relation")
        else:
            found.relate(relation["head"], relation["tail"], relation["type"], relation)
    record = raw | found.fields()
    if has_facts(raw) and _are_objects(raw["facts"], MAX_PAIRS):
        given, left = entity_names(entities), entity_names(found.entities)
        record["facts"] = facts = []
        for index, fact in enumerate(map(without_nulls, raw["facts"])):
            if fault := fact_fault(fact, given):
                report.invalid(place, f"facts[{index}]: {fault}", "relation")
            elif fact_fault(fact, left):
                report.left_out.count("facts of an entity whose mentions were left out")
            else:
                facts.append(fact)
    if isinstance(pairs := raw.get("pairs"), list) and len(pairs) <= MAX_PAIRS:
        record["pairs"] = kept = []
        for index, pair in enumerate(pairs):
            if fault := pair_fault(pair, len(entities)):
                report.invalid(place, f"pairs[{index}] {fault}", "relation")
            elif None not in (sides := list(map(found.index_of, pair))):
                kept.append(sides)
    return record


def _are_objects(items: object, limit: int) -> TypeGuard[list[dict]]:
    return isinstance(items, list) and len(items) <= limit and all(isinstance(item, dict) for item in items)

"""Take the annotations that cannot be used out of a record, so that one of them does not cost the rest."""

from hf_relx.corpora.fields import Fields
from hf_relx.corpora.report import Report
from hf_relx.data.normalize import BLANK_SPAN, entity_fault, pair_fault, relation_fault, without_nulls
from hf_relx.data.record import MAX_MENTIONS, MAX_PAIRS

ORPHANS = "relations of a mention that was left out"


def without_strays(raw: object, place: str, report: Report) -> object:
    """A blank mention is counted, and any other faulty mention, relation or pair is reported as invalid.

    A record that is faulty as a whole comes back as it is.
    """
    if not isinstance(raw, dict) or not isinstance(text := raw.get("text"), str):
        return raw
    entities, relations = raw.get("entities"), raw.get("relations") or []
    if not _are_objects(entities, MAX_MENTIONS) or not _are_objects(relations, MAX_PAIRS):
        return raw
    mentions = len(raw["entities"])
    new_index = _usable_mentions(raw["entities"], text, place, report)

    kept_relations = []
    for index, relation in enumerate(map(without_nulls, relations)):
        if fault := relation_fault(relation, mentions):
            report.invalid(place, f"relations[{index}]: {fault}", "relation")
        elif moved := _renumbered(relation, new_index):
            kept_relations.append(moved)
        else:
            report.left_out.count(ORPHANS)
    record = {**raw, "entities": [raw["entities"][index] for index in new_index], "relations": kept_relations}

    if isinstance(pairs := raw.get("pairs"), list) and len(pairs) <= MAX_PAIRS:
        record["pairs"] = []
        for index, pair in enumerate(pairs):
            if fault := pair_fault(pair, mentions):
                report.invalid(place, f"pairs[{index}] {fault}", "relation")
            elif all(side in new_index for side in pair):
                record["pairs"].append([new_index[side] for side in pair])
    return record


def _are_objects(items: object, limit: int) -> bool:
    return isinstance(items, list) and len(items) <= limit and all(isinstance(item, dict) for item in items)


def _usable_mentions(entities: list[Fields], text: str, place: str, report: Report) -> dict[int, int]:
    """The old and new index of each mention that stays."""
    new_index: dict[int, int] = {}
    for index, entity in enumerate(entities):
        if not (fault := entity_fault(without_nulls(entity), text)):
            new_index[index] = len(new_index)
        elif fault.endswith(BLANK_SPAN):
            report.left_out.count("mentions that are only white space")
        else:
            report.invalid(place, f"entities[{index}]: {fault}", "mention")
    return new_index


def _renumbered(relation: dict, new_index: dict[int, int]) -> Fields | None:
    if relation["head"] not in new_index or relation["tail"] not in new_index:
        return None
    return {**relation, "head": new_index[relation["head"]], "tail": new_index[relation["tail"]]}

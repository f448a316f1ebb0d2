"""Records as a person is given them to label. Each tool's module provides:

SUFFIX                              of a split's file, or "" if a split is a folder
usable(label)                       the nearest name to a label that the tool can take
task_files(tasks, path)             the contents of a split's file, or of each file of its folder
settings(types)                     the contents of each file that sets the tool up, by its name
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from hf_relx.corpora.kit.offsets import Quote, Ruler
from hf_relx.corpora.kit.round_trip import labels_digest
from hf_relx.data.errors import InputError
from hf_relx.data.record import Entity, Record, Relation, distinct_relations, span_of

# The tools take no mention without a type.
UNTYPED = "Mention"
_NOT_NOTED = ("text", "entities", "relations", "facts", "pairs", "model_labelled")


class Task(NamedTuple):
    """Its types have the tool's names. kit/round_trip.py describes the note."""

    text: str
    entities: list[Entity]
    relations: list[Relation]
    note: dict[str, Any]


class Types:
    """The types that a person may choose, each with the name that it has in the tool."""

    def __init__(
        self,
        records: Sequence[Record],
        usable: Callable[[str], str],
        entity_types: Iterable[str],
        relation_types: Iterable[str],
        symmetric: Iterable[str],
    ) -> None:
        relations = [relation for record in records for relation in record["relations"]]
        found = {entity.get("type", "") for record in records for entity in record.get("entities", [])}
        self.entities = _names([*entity_types, *sorted(found)] or [""], usable, {})
        self.relations = _names([*relation_types, *sorted({r["type"] for r in relations})], usable, self.entities)
        self.symmetric = sorted({*symmetric, *(r["type"] for r in relations if r.get("symmetric"))})
        self.renamed = {name: true or None for true, name in (self.entities | self.relations).items() if name != true}


def _names(labels: list[str], usable: Callable[[str], str], taken: dict[str, str]) -> dict[str, str]:
    names, used = dict(taken), set(taken.values())
    for label in labels:
        if label not in names:
            plain = usable(label.strip() or UNTYPED)
            names[label] = next(name for n in count(1) if (name := plain if n == 1 else f"{plain}_{n}") not in used)
            used.add(names[label])
    return {label: names[label] for label in labels}


def tasks_of(records: Sequence[Record], types: Types) -> Iterator[Task]:
    unmarked = [record for record in records if not record.get("model_labelled")]
    are_scored = any(map(_has_scores, unmarked))
    are_unrelated = not any(record["relations"] for record in unmarked)
    for record in records:
        if record.get("unread_sentences"):
            raise InputError(
                f"record {record['id']!r} has sentences that a screen skipped, which a person would take to have no "
                "relations. Predict without --screen, or use select"
            )
        # A prediction that found nothing has no score. The records beside it tell it, or else its `sentences`.
        found_nothing = not record["relations"] and (are_scored or (are_unrelated and "sentences" in record))
        is_suggested = found_nothing or record.get("model_labelled") or _has_scores(record)
        yield _task(record, "none" if "entities" not in record else "suggested" if is_suggested else "gold", types)


def _has_scores(record: Record) -> bool:
    return any("score" in part for parts in (record.get("entities", []), record["relations"]) for part in parts)


def _task(record: Record, labels: str, types: Types) -> Task:
    # Our readers drop white space at a mention's edges, which must not look like a person's change.
    ruler, entities = Ruler(record["text"]), []
    for entity in record.get("entities", []):
        start, end = ruler.span(Quote(*span_of(entity)))
        entities.append(Entity(start=start, end=end, type=entity.get("type", "")))
    relations = distinct_relations(record["relations"], types.symmetric)
    labelled = Record(id=record["id"], text=record["text"], entities=entities, relations=relations)
    note: dict[str, Any] = {
        "fields": {name: value for name, value in record.items() if name not in _NOT_NOTED},
        "labels": labels,
        "digest": labels_digest(labelled, types.symmetric),
        "types": types.renamed,
        "symmetric": types.symmetric,
    }
    if "pairs" in record:
        note["pairs"] = [[span_of(entities[side]) for side in pair] for pair in record["pairs"]]
    return Task(
        record["text"],
        [{**entity, "type": types.entities[entity["type"]]} for entity in entities],
        [{**r, "type": types.relations[r["type"]], "symmetric": r["type"] in types.symmetric} for r in relations],
        note,
    )

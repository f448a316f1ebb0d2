"""Records on their way through an annotation tool. A note goes with each text, for what the tool has no place for:

fields      the record's id, document and other fields
labels      whose labels were written: "gold", "suggested" or "none"
digest      of those labels, to tell whether a person has changed them
types       the true name of each type that had to be written otherwise; null for mentions that have no type
symmetric   the types that have no direction
pairs       the judged pairs, each as its two mentions' spans
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, cast

from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.offsets import Quote, Ruler
from hf_relx.corpora.kit.source import ReaderOptions
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.options import option
from hf_relx.data.record import Entity, Record, Relation, distinct_relations, span_of

NOTE = "hf_relx"
BLANK_DIGEST = digest([[], []])
# The tools take no mention without a type.
_UNTYPED = "Mention"
_NOT_NOTED = ("text", "entities", "relations", "facts", "pairs", "model_labelled")


class Task(NamedTuple):
    """Its types have the tool's names."""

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
            plain = usable(label.strip() or _UNTYPED)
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
        "digest": _labels_digest(labelled, types.symmetric),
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


@dataclass(frozen=True)
class ReviewOptions(ReaderOptions):
    """For the tools whose files do not say which texts a person has finished."""

    reviewed: bool = option(False, "a person has finished every text, even those left blank or unchanged", saved=False)


def _labels_digest(record: Record, symmetric: Collection[str]) -> str:
    """Equal for the same labels, however a tool orders and numbers them."""
    mentions = [(*span_of(entity), str(entity.get("type") or "")) for entity in record.get("entities", [])]
    relations = set()
    for relation in record["relations"]:
        ends = mentions[relation["head"]], mentions[relation["tail"]]
        relations.add((relation["type"], *(sorted(ends) if relation["type"] in symmetric else ends)))
    return digest([sorted(set(mentions)), sorted(relations)])


def unannotated(fields: Fields, report: Report) -> Fields | None:
    """A text that nobody may have looked at must not teach that it has no mentions."""
    if report.for_prediction:
        return {**fields, "entities": None}
    report.left_out.count("texts that have no annotation (reviewed=true reads them as having no mentions)")
    return None


def restored(fields: Fields, note: Any, report: Report, *, reviewed: bool) -> Fields | None:
    """A record as its tool gave it, with what its note kept. Suggestions that are unchanged stay model-labelled."""
    record = cast(Record, fields)
    try:
        parts: list[Any] = [*record["entities"], *record["relations"]]
        for part in parts:
            part["type"] = note["types"].get(part.get("type"), part.get("type"))
        is_settled = reviewed or note["labels"] == "gold" or note["digest"] != _labels_digest(record, note["symmetric"])
        record["relations"] = distinct_relations(
            {**relation, "symmetric": True} if relation["type"] in note["symmetric"] else relation
            for relation in record["relations"]
        )
        if "pairs" in note:
            index_of = {span_of(entity): index for index, entity in enumerate(record["entities"])}
            judged = [[index_of.get(tuple(span), -1) for span in pair] for pair in note["pairs"]]
            judged += [[relation["head"], relation["tail"]] for relation in record["relations"]]
            record["pairs"] = list({frozenset(pair): pair for pair in judged if -1 not in pair}.values())
        fields = {**record, **note["fields"]}
    except (AttributeError, KeyError, TypeError):
        raise Fault(f"its `{NOTE}` note is not as `convert` or `select` wrote it") from None
    if is_settled:
        return fields
    if note["labels"] == "none":
        return unannotated(fields, report)
    report.adjusted.count("texts whose suggestions nobody has changed or confirmed stay model-labelled")
    return fields | {"model_labelled": True}

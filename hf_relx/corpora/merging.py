"""Join records that judge pairs of one text."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from hf_relx.corpora.checked import Placed
from hf_relx.corpora.report import Report
from hf_relx.data.record import Record, distinct_relations, span_of


def with_unlisted_pairs_unrelated(placed: Iterable[Placed], report: Report) -> Iterator[Placed]:
    """Records without `pairs`. Those of one text become one, since together they mark all of its mentions."""
    for group in _grouped(placed, lambda record: record["text"]):
        place, record = _merged(group)
        record.pop("pairs", None)
        report.adjusted.count("records were joined to an earlier one with the same text", len(group) - 1)
        yield place, record


def with_whole_judgements(placed: Iterable[Placed], report: Report) -> Iterator[Placed]:
    """Join the items that give one pair another label or direction: alone, each would deny what the other says."""
    for group in _grouped(placed, lambda record: (record["text"], frozenset(map(span_of, record["entities"])))):
        if len({_judgement(record) for _, record in group}) == 1:
            yield from group
        else:
            report.adjusted.count("items were joined to an earlier one that labels the same pair", len(group) - 1)
            yield _merged(group)


def _judgement(record: Record) -> frozenset[Hashable]:
    return frozenset((item["type"], span_of(record["entities"][item["head"]])) for item in record["relations"])


def _grouped(placed: Iterable[Placed], key: Callable[[Record], Hashable]) -> Iterable[list[Placed]]:
    """A record without `pairs` is complete, and stays alone."""
    groups: dict[Hashable, list[Placed]] = defaultdict(list)
    for number, (place, record) in enumerate(placed):
        groups[key(record) if "pairs" in record and "entities" in record else number].append((place, record))
    return groups.values()


def _merged(group: list[Placed]) -> Placed:
    """The first record, with the mentions and relations of the others, and their ids as `joined_ids`."""
    (place, record), *others = group
    if not others:
        return place, record
    entities, relations = record["entities"], record["relations"]
    index_of = {span_of(entity): index for index, entity in enumerate(entities)}
    for _, other in others:
        for entity in other["entities"]:
            if span_of(entity) not in index_of:
                index_of[span_of(entity)] = len(entities)
                entities.append(entity)
        new_index = [index_of[span_of(entity)] for entity in other["entities"]]
        for relation in other["relations"]:
            relation["head"], relation["tail"] = new_index[relation["head"]], new_index[relation["tail"]]
            relations.append(relation)
    record["relations"] = distinct_relations(relations)
    record["joined_ids"] = [other["id"] for _, other in others]  # type: ignore[typeddict-unknown-key]
    return place, record

"""The one place that checks a record, whether it comes from a file or from Python."""

import math
import reprlib
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any, cast

from hf_relx.data.errors import InputError
from hf_relx.data.record import FACT_FIELDS, MAX_CHARACTERS, MAX_MENTIONS, MAX_PAIRS, Record

MAX_NESTING = 64
BLANK_SPAN = "hold only white space"

_Unchecked = dict[str, Any]
_LIST_LIMITS = {
    "entities": MAX_MENTIONS,
    "relations": MAX_PAIRS,
    "facts": MAX_PAIRS,
    "unmentioned_facts": MAX_PAIRS,
    "pairs": MAX_PAIRS,
    "sentences": MAX_CHARACTERS,
    "tokens": MAX_CHARACTERS,
}
_LISTS_OF_OBJECTS = ("entities", "relations", *FACT_FIELDS)
# A union that is written in a call is built each time, and `dict` is checked far faster than `Mapping`.
_LIST, _OBJECT, _CONTAINER = (list, tuple), (dict, Mapping), (dict, list, tuple)


class RecordError(InputError):
    """A record that cannot be used. `causes` lists all its faults; the message gives the first."""

    def __init__(self, place: str, causes: list[str]) -> None:
        super().__init__(place, causes)
        self.place = place
        self.causes = causes

    def __str__(self) -> str:
        more = f" (and {len(self.causes) - 1} more in this record)" if len(self.causes) > 1 else ""
        return f"{self.place}: {self.causes[0]}{more}"


def normalize_record(raw: object, *, place: str, default_id: str, needs_entities: bool = True) -> Record:
    """Return a checked copy that has `id`, `text` and `relations`, and no null field.

    `place` says where the record came from, such as "train.jsonl, line 3". Unknown fields pass through.
    """
    if not isinstance(raw, _OBJECT):
        raise RecordError(place, [f"a record must be an object, not {reprlib.repr(raw)}"])
    record = without_nulls(raw)
    required = ("text", "entities") if needs_entities else ("text",)
    causes = [missing_field(name, raw) for name in required if name not in record]
    has_own_id = "id" in record
    if not has_own_id:
        record = {"id": default_id, **record}
    record.setdefault("relations", [])
    if "facts" in record and not has_facts(record):
        _set_aside(record, "facts")
    causes += _outline_faults(record)
    if not causes:
        for name in _LISTS_OF_OBJECTS:
            if name in record:
                record[name] = list(map(without_nulls, record[name]))
        for entity in record.get("entities", ()):
            if "entity" in entity and not _is_name(entity["entity"]):
                _set_aside(entity, "entity")
            if "type" not in entity:
                _adopt_type(entity, record["text"])
        causes += _content_faults(record)
    if causes:
        raise RecordError(f"{place} (record {reprlib.repr(record['id'])})" if has_own_id else place, causes)
    return cast(Record, record)


def normalize_records(
    raws: Iterable[object], *, source: str = "input", needs_entities: bool = True
) -> Iterator[Record]:
    """Check records that come from Python: any iterable, a `Dataset` or a pandas `DataFrame`.

    Where entities are not needed, a string stands for a record with that text.
    """
    for number, raw in enumerate(_rows_of(raws), start=1):
        if isinstance(raw, str) and not needs_entities:
            raw = {"text": raw}
        place = f"{source}, item {number}"
        yield normalize_record(
            plain_value(raw), place=place, default_id=generated_id(number), needs_entities=needs_entities
        )


def is_one_input(inputs: object) -> bool:
    """Whether a caller passed one text or record, as opposed to several."""
    return isinstance(inputs, str | Mapping) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__"))


def generated_id(number: int) -> str:
    """The id of a split's `number`th record (from 1) when it has none."""
    return f"record-{number}"


def missing_field(name: str, fields: Mapping[str, object]) -> str:
    """The cause to give when an object lacks a field. It lists those that the object has."""
    return f"'{name}' is missing; {describe_fields(fields)}"


def describe_fields(fields: Mapping[str, object]) -> str:
    names = sorted(str(key)[:40] for key, value in fields.items() if value is not None)
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return f"its fields are {listed}" if names else "it has no fields"


def quote_mismatch(quoted: str, found: str, start: int, end: int) -> str:
    """The cause to give when a mention's text is not at its offsets. Long texts are shown where they first differ."""
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, quoted, found)))
    first, last = max(same - 30, 0), same + 30

    def excerpt(text: str) -> str:
        return repr(("..." if first else "") + text[first:last] + ("..." if len(text) > last else ""))

    return f"its text is {excerpt(quoted)} but offsets {start}..{end} hold {excerpt(found)}"


def _rows_of(raws: Iterable[object]) -> Iterable[object]:
    # Whoever holds a DataFrame has imported pandas, and nobody else should wait for it.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(raws, pandas.DataFrame):
        return raws.astype(object).where(raws.notna(), None).to_dict("records")
    return raws


def plain_value(value: object, depth: int = 0) -> object:
    """NumPy's arrays and numbers as Python's, and pandas' NaN for a missing field as None."""
    if type(value) in (str, int) or depth > MAX_NESTING:
        return value
    if isinstance(value, Mapping):
        return {key: plain_value(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_value(item, depth + 1) for item in value]
    if isinstance(value, tuple):
        return tuple(plain_value(item, depth + 1) for item in value)
    if hasattr(value, "tolist"):
        return plain_value(value.tolist(), depth + 1)
    if depth == 1 and isinstance(value, float) and math.isnan(value):
        return None
    return value


def without_nulls(fields: Mapping[str, Any]) -> _Unchecked:
    # A table gives every row every column, so a field that one record lacks comes back from it as null.
    return {name: value for name, value in fields.items() if value is not None}


def has_facts(record: Mapping[str, Any]) -> bool:
    """Whether `facts` relates the record's entities. A file may have a field of that name for something else."""
    facts, mentions = record.get("facts"), record.get("entities", ())
    if not isinstance(facts, _LIST) or not isinstance(mentions, _LIST):
        return False
    names = entity_names(mentions)
    shaped = (fact for fact in facts if isinstance(fact, _OBJECT) and {"head", "tail", "type"} <= fact.keys())
    return not facts or any(_is_name(end) and end in names for fact in shaped for end in (fact["head"], fact["tail"]))


def entity_names(mentions: Iterable[object]) -> set[str | int]:
    """The `entity` values of mentions that may not have been checked yet."""
    return {item["entity"] for item in mentions if isinstance(item, _OBJECT) and _is_name(item.get("entity"))}


def _is_name(value: object) -> bool:
    return type(value) in (str, int)


def _set_aside(fields: _Unchecked, name: str) -> None:
    """Keep a field that would be misread, under a name that nothing reads."""
    free = name
    while free in fields:
        free = f"source_{free}"
    fields[free] = fields.pop(name)


def _adopt_type(entity: _Unchecked, text: str) -> None:
    """Other tools have other names for it. In a knowledge base, though, a label is the entity's own name."""
    for name in ("label", "entity_type", "entity_group", "tag"):
        if _is_label(kind := entity.get(name)) and not entity_fault(entity, text):
            if kind != text[entity["start"] : entity["end"]]:
                entity["type"] = kind
            return


def _outline_faults(record: _Unchecked) -> Iterator[str]:
    if fault := _json_fault(record):
        yield fault
    for name in ("id", "document"):
        if name in record and not _is_name(record[name]):
            yield f"'{name}' must be a string or an integer, not {reprlib.repr(record[name])}"
    text = record.get("text", "")
    if not isinstance(text, str):
        yield f"'text' must be a string, not {reprlib.repr(text)}"
    elif len(text) > MAX_CHARACTERS:
        yield f"the text has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; split it into records"
    for name, limit in _LIST_LIMITS.items():
        if name not in record:
            continue
        if not isinstance(items := record[name], _LIST):
            yield f"'{name}' must be a list, not {reprlib.repr(items)}"
        elif len(items) > limit:
            yield f"it has {len(items):,} {name} and the limit is {limit:,}; split it into records"
        elif name in _LISTS_OF_OBJECTS:
            for index, item in enumerate(items):
                if not isinstance(item, _OBJECT):
                    yield f"{name}[{index}] must be an object, not {reprlib.repr(item)}"


def _json_fault(container: dict | list | tuple, level: int = 1) -> str | None:
    """Find what could be read but never written again: runaway nesting, or half of a surrogate pair."""
    if level > MAX_NESTING:
        return f"its JSON nests deeper than the limit of {MAX_NESTING} levels"
    for value in (*container, *container.values()) if isinstance(container, dict) else container:
        if isinstance(value, str):
            if not value.isascii() and (position := first_surrogate(value)) is not None:
                return f"character {position} of {reprlib.repr(value)} is half of a UTF-16 surrogate pair"
        elif type(value) is not int and isinstance(value, _CONTAINER) and (fault := _json_fault(value, level + 1)):
            return fault
    return None


def first_surrogate(text: str) -> int | None:
    """The position of the first character that UTF-8 cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


def _content_faults(record: _Unchecked) -> Iterator[str]:
    text, mentions = record["text"], len(record.get("entities", ()))
    for index, entity in enumerate(record.get("entities", ())):
        if fault := entity_fault(entity, text):
            yield f"entities[{index}]: {fault}"
    for index, relation in enumerate(record["relations"]):
        if fault := relation_fault(relation, mentions):
            yield f"relations[{index}]: {fault}"
    for field in filter(record.get, FACT_FIELDS):
        names = entity_names(record.get("entities", ())) if field == "facts" else None
        for index, fact in enumerate(record[field]):
            if fault := fact_fault(fact, names):
                yield f"{field}[{index}]: {fault}"
    for index, pair in enumerate(record.get("pairs", ())):
        if fault := pair_fault(pair, mentions):
            yield f"pairs[{index}] {fault}"
    starts = record.get("page_starts", [])
    if not isinstance(starts, _LIST) or not all(map(is_integer_pair, starts)):
        yield f"'page_starts' must be a list of [offset, page], not {reprlib.repr(starts)}"
    if "unread_sentences" in record:
        unread, count = record["unread_sentences"], len(record.get("sentences", ()))
        if not isinstance(unread, _LIST) or not all(type(index) is int and 0 <= index < count for index in unread):
            yield f"'unread_sentences' must be a list of indexes into the {count} sentences, not {reprlib.repr(unread)}"
    for name in ("sentences", "tokens"):
        previous_end = 0
        for index, span in enumerate(record.get(name, ())):
            fault = _span_fault(span, text)
            if not fault and span[0] < previous_end:
                fault = f"it starts at {span[0]}, before the one before it ends at {previous_end}"
            if fault:
                yield f"{name}[{index}]: {fault}"
                break
            previous_end = span[1]


def is_integer_pair(value: object) -> bool:
    return isinstance(value, _LIST) and len(value) == 2 and type(value[0]) is int and type(value[1]) is int


def _is_label(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _span_fault(span: Any, text: str) -> str | None:
    if not is_integer_pair(span):
        return f"start and end must be two integers, not {reprlib.repr(span)}"
    start, end = span
    if start < 0:
        return f"start {start} is negative"
    if start == end:
        return f"the span {start}..{end} is empty (end is exclusive)"
    if start > end:
        return f"start {start} is after end {end}"
    if end > len(text):
        return f"end {end} is past the end of the text, which has {len(text)} characters (offsets count code points)"
    return None


def entity_fault(entity: _Unchecked, text: str) -> str | None:
    for name in ("start", "end"):
        if name not in entity:
            return f"'{name}' is missing"
    start, end = entity["start"], entity["end"]
    if fault := _span_fault([start, end], text):
        return fault
    if "text" in entity and entity["text"] != text[start:end]:
        if not isinstance(entity["text"], str):
            return f"'text' must be a string, not {reprlib.repr(entity['text'])}"
        mismatch = quote_mismatch(entity["text"], text[start:end], start, end)
        return f"{mismatch} (offsets count code points, and end is exclusive)"
    if text[start].isspace() and text[start:end].isspace():
        return f"offsets {start}..{end} {BLANK_SPAN}"
    if "type" in entity and not isinstance(entity["type"], str):
        return f"'type' must be a string, not {reprlib.repr(entity['type'])}"
    if "head_span" in entity and (fault := _span_fault(entity["head_span"], text)):
        return f"head_span: {fault}"
    return None


def relation_fault(relation: _Unchecked, mentions: int) -> str | None:
    expected = f"an index into the {mentions} entities"
    return _link_fault(relation, expected, lambda end: type(end) is int and 0 <= end < mentions)


def fact_fault(fact: _Unchecked, names: Collection[str | int] | None) -> str | None:
    """With no `names`, its entities need have no mention."""
    expected = "the 'entity' value of a mention"
    return _link_fault(fact, expected, lambda end: _is_name(end) and (names is None or end in names))


def _link_fault(link: _Unchecked, expected: str, is_end: Callable[[object], bool]) -> str | None:
    for name in ("head", "tail", "type"):
        if name not in link:
            return f"'{name}' is missing"
    for side in ("head", "tail"):
        if not is_end(link[side]):
            return f"'{side}' must be {expected}, not {reprlib.repr(link[side])}"
    if not _is_label(link["type"]):
        return f"'type' must be a string that is not blank, not {reprlib.repr(link['type'])}"
    if not isinstance(link.get("symmetric", False), bool):
        return f"'symmetric' must be true or false, not {reprlib.repr(link['symmetric'])}"
    score = link.get("score", 0)
    if type(score) is not int and not (isinstance(score, float) and math.isfinite(score)):
        return f"'score' must be a number, not {reprlib.repr(score)}"
    return None


def pair_fault(pair: Any, mentions: int) -> str | None:
    if is_integer_pair(pair) and 0 <= pair[0] < mentions and 0 <= pair[1] < mentions:
        return None
    return f"must be two indexes into the {mentions} entities, not {reprlib.repr(pair)}"

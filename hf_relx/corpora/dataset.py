"""Records as `datasets` rows, under explicit Features: inferred ones drop any field that the first row lacks."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from datasets import Dataset, DatasetDict, Features, Json, List, Value

from hf_relx.corpora.corpus import open_corpus
from hf_relx.data.normalize import normalize_records
from hf_relx.data.record import Record

_INTEGER, _STRING = Value("int64"), Value("string")
_SPAN = List(_INTEGER)
_ENTITY = {"start": _INTEGER, "end": _INTEGER, "type": _STRING, "text": _STRING, "head_span": _SPAN}
_RELATION = {"head": _INTEGER, "tail": _INTEGER, "type": _STRING, "symmetric": Value("bool"), "score": Value("float64")}
_SCALARS = {str: _STRING, int: _INTEGER, float: Value("float64"), bool: Value("bool")}
_MAX_COLUMN_DEPTH = 4


def load_corpus(spec: str, **options: object) -> DatasetDict:
    """Read `[NAME=][FORMAT:]PATH` into memory. Nothing is cached, so an edited file is never served stale."""
    corpus = open_corpus(spec, options)
    # Plain text gets null `entities`: an empty list would tell a model that it has no mentions.
    splits = {split: list(corpus.records(split, for_prediction=not corpus.annotated)) for split in corpus.splits}
    features = _features([record for records in splits.values() for record in records])
    return DatasetDict({split: _dataset(records, features) for split, records in splits.items()})


def to_dataset(records: Iterable[Mapping[str, object]]) -> Dataset:
    """A Dataset whose rows normalise to the given records."""
    normalized = list(normalize_records(records, needs_entities=False))
    return _dataset(normalized, _features(normalized))


def _features(records: list[Record]) -> Features:
    entities = (entity for record in records for entity in record.get("entities", ()))
    relations = (relation for record in records for relation in record["relations"])
    known = {
        "text": _STRING,
        "entities": List(_with_others(_ENTITY, entities)),
        "relations": List(_with_others(_RELATION, relations)),
        **{name: List(_SPAN) for name in ("pairs", "sentences", "tokens")},
    }
    # `id` and `document` may be strings or integers, so their values decide.
    return Features({"id": _STRING, "document": _STRING, **_with_others(known, records)})


def _with_others(known: Mapping[str, object], items: Iterable[Mapping[str, object]]) -> dict[str, object]:
    others = defaultdict(list)
    for item in items:
        for name in item:
            if name not in known:
                others[name].append(item[name])
    return {**known, **{name: _feature_of(values) for name, values in others.items()}}


def _feature_of(values: list[Any], depth: int = 0) -> object:
    """A plain column if all the values have one shape. Arrow would bend the others to fit, so they are kept as JSON."""
    values = [value for value in values if value is not None]
    kinds = {object if type(value) is int and value.bit_length() > 63 else type(value) for value in values}
    if len(kinds) > 1 or depth > _MAX_COLUMN_DEPTH:
        return Json()
    if kinds == {list}:
        return List(_feature_of([item for value in values for item in value], depth + 1))
    if kinds == {dict} and values[0] and all(value.keys() == values[0].keys() for value in values):
        return {name: _feature_of([value[name] for value in values], depth + 1) for name in values[0]}
    return _SCALARS.get(kinds.pop(), Json()) if kinds else _STRING


def _dataset(records: list[Record], features: Features) -> Dataset:
    columns = {name: [_stored(record.get(name), feature) for record in records] for name, feature in features.items()}
    return Dataset.from_dict(columns, features=features)


def _stored(value: Any, feature: object) -> object:
    if value is None:
        return None
    if isinstance(feature, Json):
        # Left to itself, the feature would take the string "12" for a number that is already encoded.
        return json.dumps(value, default=str)
    if isinstance(feature, dict):
        return {name: _stored(value.get(name), inner) for name, inner in feature.items()}
    if isinstance(feature, List) and feature.feature is not _SPAN:
        return [_stored(item, feature.feature) for item in value]
    return value

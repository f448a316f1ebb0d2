"""Parquet files and Hub datasets. Their columns say which layout they have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.findings import Fault, Harmless, Report, blaming, stopping_at
from hf_relx.corpora.formats import semeval2010, spert
from hf_relx.corpora.formats.jsonl import minding_conventions
from hf_relx.corpora.formats.lines import BLANK_ROWS
from hf_relx.corpora.kit.fields import Fields, other_fields, required
from hf_relx.corpora.kit.source import ReaderOptions, Source, SplitReader, converted, file_source, find_files
from hf_relx.corpora.splitting.names import canonical_split, name_splits
from hf_relx.data.errors import InputError
from hf_relx.data.options import option

# The last is text whose mentions are still to be found.
_LAYOUTS = [
    ("jsonl", ["text", "entities"]),
    ("spert", ["tokens", "entities"]),
    ("semeval2010", ["sentence", "relation"]),
    ("jsonl", ["text"]),
]


@dataclass(frozen=True)
class HubOptions(ReaderOptions):
    config: str = option("", "the dataset's configuration", saved=False)
    revision: str = option("", "a branch, a tag or a commit", saved=False)


def open_parquet(path: Path, format: str, options: ReaderOptions) -> Source:
    found = find_files(path, [".parquet"])
    # A test split may lack the labels.
    first = next(iter(name_splits(*found)[0].values()))[0]
    with stopping_at(first):
        layout = _layout(columns := _parquet_features(first), format)

    def read(file: Path, report: Report) -> Iterator[Item]:
        features = _parquet_features(file)
        return _items(str(file), _parquet_rows(file, features), features, layout, options, report)

    annotated = not _holds_texts(layout, columns)
    return file_source(found, "jsonl", minding_conventions(read), protocol=_protocol(layout), annotated=annotated)


def open_hub(dataset_id: str, format: str, options: HubOptions) -> Source:
    if format not in dict(_LAYOUTS):
        raise InputError(f"{dataset_id}: no such file or folder, and {format} is not read from the Hub")
    try:
        splits = datasets.load_dataset(dataset_id, options.config or None, revision=options.revision or None)
    # The client, the transport and the builder each have errors of their own, with no common base.
    except Exception as error:
        raise InputError(
            f"{dataset_id}: no such file or folder, and it could not be loaded as a Hub dataset: {error}"
        ) from error
    with stopping_at(dataset_id):
        layout = _layout(columns := next(iter(splits.values())).features, format)
    readers: dict[str, SplitReader] = {}
    for name, rows in splits.items():
        split = name if canonical_split(name) in splits else canonical_split(name)
        readers[str(split)] = partial(_items, f"{dataset_id}, {name}", rows, rows.features, layout, options)
    return Source(readers, protocol=_protocol(layout), annotated=not _holds_texts(layout, columns))


def _layout(features: datasets.Features, format: str) -> str:
    # Only the default format stands for any layout.
    allowed = [(layout, columns) for layout, columns in _LAYOUTS if format in ("jsonl", layout)]
    for layout, columns in allowed:
        if all(column in features for column in columns):
            return layout
    wanted = "; or ".join(" and ".join(columns) for _, columns in allowed)
    raise Fault(f"its columns are {', '.join(features)}, but it needs {wanted}")


def _holds_texts(layout: str, features: datasets.Features) -> bool:
    return layout == "jsonl" and "entities" not in features


def _protocol(layout: str) -> list[str]:
    return [semeval2010.PROTOCOL] if layout == "semeval2010" else []


def _items(
    name: str, rows: Iterable[Fields], features: datasets.Features, layout: str, options: ReaderOptions, report: Report
) -> Iterator[Item]:
    def to_record(stored: object, place: str, report: Report) -> Fields:
        row = _plain(stored, features)
        if layout == "spert":
            return spert.to_record(row, place, report)
        if layout == "semeval2010":
            record = semeval2010.to_record(required(row, "sentence", str), required(row, "relation", str), options)
            return other_fields(row, "sentence", "relation") | record
        if _holds_texts(layout, features):
            if row["text"] is None:
                raise Harmless(BLANK_ROWS)
            return other_fields(row, "text") | {"text": row["text"]}
        return row

    items = ((f"{name}, row {number}", row) for number, row in enumerate(rows, start=1))
    return converted(items, to_record, report)


def _plain(value: Any, feature: object) -> Any:
    """A row with names for its class labels, and lists of objects where older datasets have objects of lists."""
    if value is None:
        return None
    if isinstance(feature, datasets.ClassLabel):
        if not 0 <= value < len(feature.names):
            raise Fault(f"the label {value} is not one of the {len(feature.names)} that the column names")
        return feature.names[value]
    if isinstance(feature, dict):
        row = {name: _plain(item, feature[name]) for name, item in value.items()}
        for name in ("entities", "relations"):
            if isinstance(columns := row.get(name), dict) and all(type(item) is list for item in columns.values()):
                row[name] = _transposed(name, columns)
        return row
    if isinstance(feature, datasets.List | datasets.LargeList) and not isinstance(feature.feature, datasets.Value):
        return [_plain(item, feature.feature) for item in value]
    return value


def _transposed(name: str, columns: dict[str, list[object]]) -> list[Fields]:
    if len({len(column) for column in columns.values()}) > 1:
        raise Fault(f"the lists in '{name}' differ in length")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _parquet_features(path: Path) -> datasets.Features:
    with blaming("not a readable Parquet file", pa.ArrowException, OSError, ValueError, TypeError, LookupError):
        return datasets.Features.from_arrow_schema(pq.read_schema(path))


def _parquet_rows(path: Path, features: datasets.Features) -> Iterator[Fields]:
    with blaming("not a readable Parquet file", pa.ArrowException, OSError, ValueError), pq.ParquetFile(path) as file:
        for batch in file.iter_batches(batch_size=256):
            yield from map(features.decode_example, batch.to_pylist())

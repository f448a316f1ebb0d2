"""Parquet files and Hub datasets. Their columns say which layout they have."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

from hf_relx.data.errors import InputError

from . import semeval2010, spert
from .files import field
from .reader import Fault, Item, Report, Source, converted, file_by_file
from .splits import canonical_split

HUB_OPTIONS: dict[str, Any] = {"config": "", "revision": ""}

_COLUMNS = {"jsonl": ["text", "entities"], "spert": ["tokens", "entities"], "semeval2010": ["sentence", "relation"]}


def open_parquet(files: dict[str, list[Path]], format: str, warnings: list[str]) -> Source:
    first = next(iter(files.values()))[0]
    with Report().at(str(first)):
        layout = _layout(_parquet_features(first), format)

    def read(path: Path, report: Report) -> Iterator[Item]:
        return _items(str(path), _parquet_rows(path), _parquet_features(path), layout, report)

    return Source(file_by_file(files, read), protocol=_protocol(layout), warnings=warnings)


def open_hub(dataset_id: str, format: str, options: dict[str, Any]) -> Source:
    if format not in _COLUMNS:
        raise InputError(f"{dataset_id}: no such file or folder, and {format} is not read from the Hub")
    try:
        splits = datasets.load_dataset(dataset_id, options["config"] or None, revision=options["revision"] or None)
    # The client, the transport and the builder each have errors of their own, with no common base.
    except Exception as error:
        raise InputError(
            f"{dataset_id}: no such file or folder, and it could not be loaded as a Hub dataset: {error}"
        ) from error
    with Report().at(dataset_id):
        layout = _layout(next(iter(splits.values())).features, format)
    readers: dict[str, Any] = {}
    for name, rows in splits.items():
        split = name if canonical_split(name) in splits else canonical_split(name)
        readers[str(split)] = partial(_items, f"{dataset_id}, {name}", rows, rows.features, layout)
    return Source(readers, protocol=_protocol(layout))


def _layout(features: datasets.Features, format: str) -> str:
    # Only the default format stands for any layout.
    layouts = _COLUMNS if format == "jsonl" else {format: _COLUMNS[format]}
    for layout, columns in layouts.items():
        if all(column in features for column in columns):
            return layout
    wanted = "; or ".join(" and ".join(columns) for columns in layouts.values())
    raise Fault(f"its columns are {', '.join(features)}, but it needs {wanted}")


def _protocol(layout: str) -> list[str]:
    return list(semeval2010.PROTOCOL) if layout == "semeval2010" else []


def _items(name: str, rows: Iterable[Any], features: Any, layout: str, report: Report) -> Iterator[Item]:
    converters: dict[str, Callable[[Any], Any]] = {"spert": spert.to_record, "semeval2010": _semeval_record}
    convert = converters.get(layout, dict)
    items = ((f"{name}, row {number}", row) for number, row in enumerate(rows, start=1))
    return converted(items, lambda row: convert(_plain(row, features)), report)


def _semeval_record(row: dict[str, Any]) -> dict[str, Any]:
    record = semeval2010.to_record(field(row, "sentence", str), field(row, "relation", str))
    return {name: value for name, value in row.items() if name not in _COLUMNS["semeval2010"]} | record


def _plain(value: Any, feature: Any) -> Any:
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
                if len({len(column) for column in columns.values()}) > 1:
                    raise Fault(f"the lists in '{name}' differ in length")
                row[name] = [dict(zip(columns, item, strict=True)) for item in zip(*columns.values(), strict=True)]
        return row
    if isinstance(feature, datasets.List | datasets.LargeList) and not isinstance(feature.feature, datasets.Value):
        return [_plain(item, feature.feature) for item in value]
    return value


def _parquet_features(path: Path) -> datasets.Features:
    try:
        return datasets.Features.from_arrow_schema(pq.read_schema(path))
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError) as error:
        raise Fault(f"not a readable Parquet file: {error}") from None


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    features = _parquet_features(path)
    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=256):
                yield from map(features.decode_example, batch.to_pylist())
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Fault(f"not a readable Parquet file: {error}") from None

"""Parse and encode records once, into `datasets`' memory-mapped cache, under a key made from their content."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import spacy
import torch
from filelock import FileLock

import hf_relx.models
from hf_relx.data.digest import digest
from hf_relx.data.record import Record
from hf_relx.models.encoding import Row
from hf_relx.models.processing import RelxProcessor
from hf_relx.text.passage import Passage

_BATCH = 200
# With less text than this for each, more processes take longer to start than they save.
_CHARACTERS_PER_WORKER = 200_000
_READ_FIELDS = ("id", "text", "entities", "relations", "pairs", "sentences", "tokens")


class RowStore(Sequence[Row]):
    """A dataset's rows as views of its memory map. `Dataset.__getitem__` would take longer than a training step."""

    def __init__(self, dataset: datasets.Dataset | None) -> None:
        self._parts = []
        for part in dataset.data.table.to_batches() if dataset else ():
            columns = zip(part.schema.names, part.columns, strict=True)
            self._parts.append([(name, lists.values.to_numpy(), lists.offsets.to_numpy()) for name, lists in columns])
        sizes = [len(part[0][2]) - 1 for part in self._parts]
        self._part_of = np.repeat(np.arange(len(sizes)), sizes)
        self._firsts = np.cumsum([0, *sizes]).tolist()
        self.pair_counts = np.array([len(row["labels"]) for row in self], dtype=np.int64)
        self.lengths = np.array([row["length"][0] for row in self], dtype=np.int64)

    def __len__(self) -> int:
        return len(self._part_of)

    def __getitem__(self, index: Any) -> Any:
        part = self._part_of[index]
        row = index - self._firsts[part]
        return {name: values[offsets[row] : offsets[row + 1]] for name, values, offsets in self._parts[part]}


def prepare_rows(
    records: Sequence[Record], processor: RelxProcessor, *, schema: int, max_pairs: int, workers: int
) -> RowStore:
    """Parses are cached apart from rows, so other options or another family can use them too."""
    config = processor.config
    texts = [json.dumps({name: record[name] for name in _READ_FIELDS if name in record}) for record in records]
    workers = min(workers, sum(len(record["text"]) for record in records) // _CHARACTERS_PER_WORKER)
    parser = processor.needs and [config.spacy_pipeline, spacy.util.get_package_version(config.spacy_pipeline)]
    by_pieces = processor.budget.cost or config.entity_tags == "wordnet"
    analysis = [spacy.__version__, parser or None, sorted(processor.needs), processor.budget.size, config.entity_tags]
    key = digest([_code(), *analysis, by_pieces and processor.assets, *texts])
    parent = os.getpid()
    passages = _cached_map(
        datasets.Dataset.from_dict({"record": texts, "number": range(len(texts))}),
        lambda batch: {"passage": list(_analyse(processor, batch, is_worker=os.getpid() != parent))},
        datasets.Features({"passage": datasets.Value("large_string")}),
        key=key,
        workers=workers,
        description="Parsing",
    )
    if not passages:
        return RowStore(None)

    def encode(batch: dict[str, list[str]]) -> dict[str, list[np.ndarray]]:
        parsed = (Passage.from_lists(json.loads(text)) for text in batch["passage"])
        rows = [row for passage in parsed for row in processor.rows(passage, schema, max_pairs)]
        return {name: [row[name] for row in rows] for name in rows[0]}

    sample = encode(passages[:1])
    features = datasets.Features({name: datasets.List(datasets.Value("int32")) for name in sample})
    # Taking the settings whole means that no new one can be forgotten here.
    key = digest([key, config.to_dict(), processor.assets, schema, max_pairs])
    return RowStore(_cached_map(passages, encode, features, key=key, workers=workers, description="Encoding"))


def _analyse(processor: RelxProcessor, batch: dict[str, list[Any]], *, is_worker: bool) -> Iterator[str]:
    if is_worker:
        # A forked process hangs if it uses the thread pool that it inherited.
        torch.set_num_threads(1)
    for passage in processor.analyse(list(map(json.loads, batch["record"]))):
        yield json.dumps(passage._replace(record=batch["number"][passage.record]))


def _cached_map(
    source: datasets.Dataset,
    function: Callable,
    features: datasets.Features,
    *,
    key: str,
    workers: int,
    description: str,
) -> datasets.Dataset:
    folder = Path(datasets.config.HF_DATASETS_CACHE) / "hf_relx" / key
    folder.mkdir(parents=True, exist_ok=True)
    # The first process of each machine does the work, and the others then find it done.
    with FileLock(folder / "lock"):
        return source.map(
            function,
            batched=True,
            batch_size=_BATCH,
            remove_columns=source.column_names,
            features=features,
            cache_file_name=str(folder / "rows.arrow"),
            load_from_cache_file=True,
            new_fingerprint=key,
            num_proc=workers if workers > 1 else None,
            desc=description,
        )


@cache
def _code() -> str:
    """Changed code must not be served what older code made."""
    sources = sorted(Path(hf_relx.models.__file__).parent.glob("*.py"))
    return digest(path.read_bytes() for path in sources if not path.name.startswith(("modeling", "configuration")))

"""Training rows. Those of pairs are parsed and encoded once, into `datasets`' cache, keyed by their content."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from filelock import FileLock

from hf_relx.data.digest import digest, is_intact, seal
from hf_relx.data.errors import InputError
from hf_relx.data.processes import use_one_thread
from hf_relx.data.record import Record
from hf_relx.data.schema import Label
from hf_relx.features.batch import Column, PairQuestion, Row
from hf_relx.features.featurizer import Featurizer
from hf_relx.text.parsing import versions
from hf_relx.text.passage import Example, Mention, Passage, Syntax, Targets

logger = logging.getLogger(__name__)

_BATCH = 200
# With less text than this for each, more processes take longer to start than they save.
_CHARACTERS_PER_WORKER = 200_000
_READ_FIELDS = ("id", "text", "entities", "relations", "facts", "pairs", "sentences", "unread_sentences", "tokens")


class _MappedRows(Sequence[Row]):
    """A dataset's rows as views of its memory map. `Dataset.__getitem__` would take longer than a training step."""

    def __init__(self, dataset: datasets.Dataset) -> None:
        self._parts, sizes = [], []
        for part in dataset.data.table.to_batches():
            columns = zip(part.schema.names, part.columns, strict=True)
            self._parts.append([(name, lists.values.to_numpy(), lists.offsets.to_numpy()) for name, lists in columns])
            sizes.append(len(part))
        self._part_of = np.repeat(np.arange(len(sizes)), sizes)
        self._firsts = np.cumsum([0, *sizes]).tolist()

    def __len__(self) -> int:
        return len(self._part_of)

    def __getitem__(self, index: Any) -> Any:
        part = self._part_of[index]
        row = index - self._firsts[part]
        columns = {name: values[offsets[row] : offsets[row + 1]] for name, values, offsets in self._parts[part]}
        pairs = PairQuestion._make(map(columns.pop, PairQuestion._fields))
        record, head_index, length = columns.pop("passage").tolist()
        return Row(record, head_index, length, columns.pop("sentence_starts"), columns, pairs)


def _as_columns(row: Row) -> dict[str, Column]:
    assert row.pairs is not None
    passage = row.record, row.head_index, row.length
    return {"passage": passage, "sentence_starts": row.sentence_starts, **row.pairs._asdict(), **row.columns}


def cached_pair_rows(
    records: Sequence[Record], featurizer: Featurizer, *, head_index: int, max_pairs: int, workers: int
) -> Sequence[Row]:
    """Parses are cached apart from rows, so other options or another family can use them too."""
    texts = [json.dumps({name: record.get(name) for name in _READ_FIELDS if name in record}) for record in records]
    workers = min(workers, sum(len(record["text"]) for record in records) // _CHARACTERS_PER_WORKER)
    key, parent = digest([_code(), _analysis_settings(featurizer, head_index), *texts]), os.getpid()

    def analyse(batch: dict[str, list[Any]]) -> dict[str, list[str]]:
        if os.getpid() != parent:
            # A forked process hangs if it uses the thread pool that it inherited.
            use_one_thread()
        examples = featurizer.analyser.examples(list(map(json.loads, batch["record"])), head_index)
        return {"example": [_to_json(example, batch["number"]) for example in examples]}

    def encode(batch: dict[str, list[str]]) -> dict[str, list[np.ndarray]]:
        examples = map(_from_json, batch["example"])
        rows = [_as_columns(row) for each in examples for row in featurizer.pair_rows(each, head_index, max_pairs)]
        return {name: [np.array(row[name], dtype=np.int32) for row in rows] for name in rows[0]}

    source = datasets.Dataset.from_dict({"record": texts, "number": range(len(texts))})
    examples = _cached_map(source, analyse, {"example": datasets.Value("large_string")}, key, workers, "Parsing")
    if not examples:
        return []
    columns = {name: datasets.List(datasets.Value("int32")) for name in encode(examples[:1])}
    # Taking the settings whole means that no new one can be forgotten here.
    key = digest([key, featurizer.settings.to_dict(), featurizer.assets, head_index, max_pairs])
    return _MappedRows(_cached_map(examples, encode, columns, key, workers, "Encoding"))


def _analysis_settings(featurizer: Featurizer, head_index: int) -> list[object]:
    settings, analyser = featurizer.settings, featurizer.analyser
    decisive: list[object] = [settings.words, settings.language, settings.entity_tags, version("sentencex")]
    decisive.append(settings.reads_any_case)
    decisive += [settings.heads[head_index].max_sentence_gap, settings.heads[head_index].relates_entities]
    decisive += [sorted(analyser.needs), analyser.budget.size]
    if analyser.needs or settings.words == "spacy":
        decisive += [settings.parser, versions(settings.parser)]
    if analyser.budget.cost or settings.entity_tags == "wordnet":
        decisive.append(featurizer.assets)
    return decisive


def _to_json(example: Example, record_numbers: list[int]) -> str:
    passage, targets = example
    passage = passage._replace(record=record_numbers[passage.record])
    return json.dumps([passage, targets.mentions, targets.pairs, list(targets.labels.items()), targets.are_listed])


def _from_json(text: str) -> Example:
    (record, words, offsets, sentence_starts, syntax), mentions, pairs, labelled, are_listed = json.loads(text)
    passage = Passage(record, words, offsets, sentence_starts, syntax and Syntax(*syntax))
    labels = {(first, second): [Label(*label) for label in gold] for (first, second), gold in labelled}
    targets = Targets([Mention(*mention) for mention in mentions], list(map(tuple, pairs)), labels, are_listed)
    return Example(passage, targets)


def _cached_map(
    source: datasets.Dataset, function: Callable, columns: dict[str, object], key: str, workers: int, description: str
) -> datasets.Dataset:
    folder = Path(datasets.config.HF_DATASETS_CACHE) / "hf_relx" / key
    folder.parent.mkdir(parents=True, exist_ok=True)

    # The first process of each machine does the work, and the others then find it done.
    with FileLock(folder.with_suffix(".lock")):
        if not (is_cached := is_intact(folder)) and folder.exists():
            logger.info("The cache in %s is unfinished or damaged, and is made again", folder)
            shutil.rmtree(folder)
        try:
            folder.mkdir(exist_ok=True)
            dataset = source.map(
                function,
                batched=True,
                batch_size=_BATCH,
                remove_columns=source.column_names,
                features=datasets.Features(columns),
                cache_file_name=str(folder / "rows.arrow"),
                load_from_cache_file=True,
                new_fingerprint=key,
                num_proc=workers if workers > 1 else None,
                desc=description,
            )
            if not is_cached:
                seal(folder)
            return dataset
        except OSError as error:
            raise InputError(f"cannot write the cache in {folder}: {error}. HF_DATASETS_CACHE moves it") from None
        except RuntimeError as error:
            if "subprocesses has abruptly died" not in str(error):
                raise
            raise InputError("a worker was killed, perhaps for lack of memory; try a lower --num_workers") from None


@cache
def _code() -> str:
    """Changed code must not be served what older code made."""
    package = Path(__file__).parents[2]
    sources = [*(package / "text").glob("*.py"), *(package / "features").glob("*.py"), Path(__file__)]
    return digest(path.read_bytes() for path in sorted(sources))

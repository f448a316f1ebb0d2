"""The `datasets` builder that both formats share, and its place behind `open_corpus`."""

import hashlib
import logging
import shutil
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import datasets

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.kit.source import Source, read_options
from hf_relx.corpora.ldc.documents import Summary, make_splits
from hf_relx.corpora.ldc.plan import LdcOptions, Plan
from hf_relx.data.digest import digest, is_intact, seal
from hf_relx.data.options import declared_options
from hf_relx.data.record import Record

logger = logging.getLogger(__name__)

FormatOptions = TypeVar("FormatOptions", bound=LdcOptions)

_PACKAGE = Path(__file__).parents[2]
CODE = [*sorted(Path(__file__).parent.glob("*.py")), _PACKAGE / "data/normalize.py", _PACKAGE / "text/sentences.py"]

_TEXT, _NUMBER = datasets.Value("string"), datasets.Value("int64")
_SPANS = datasets.List(datasets.List(_NUMBER))
FEATURES = datasets.Features(
    {
        "id": _TEXT,
        "document": _TEXT,
        "text": _TEXT,
        "entities": datasets.List(
            {"start": _NUMBER, "end": _NUMBER, "type": _TEXT, "head_span": datasets.List(_NUMBER), "level": _TEXT}
        ),
        "relations": datasets.List(
            {"head": _NUMBER, "tail": _NUMBER, "type": _TEXT, "symmetric": datasets.Value("bool")}
        ),
        "sentences": _SPANS,
        "pairs": _SPANS,
    }
)


class LdcBuilder(datasets.GeneratorBasedBuilder, Generic[FormatOptions]):
    """Keyword arguments other than `cache_dir` are reader options."""

    VERSION = datasets.Version("1.0.0")
    OPTIONS: type[FormatOptions]

    def __init__(self, data_dir: str | Path, *, cache_dir: str | Path | None = None, **options: object) -> None:
        checked = read_options(self.OPTIONS, type(self).__name__.lower(), options)
        self.plan = self.make_plan(Path(data_dir).expanduser(), checked)
        # By itself `datasets` keys its cache on the path, and would serve old records after any edit.
        super().__init__(cache_dir=cache_dir, hash=_digest(self.plan))

    @abstractmethod
    def make_plan(self, root: Path, options: FormatOptions) -> Plan: ...

    def download_and_prepare(self, *args: Any, **kwargs: Any) -> None:
        """Convert the documents unless they are cached. Either way, log the summary and keep it as `self.summary`."""
        self._prepare_and_count(*args, **kwargs)
        for warning in self.summary.warnings:
            logger.warning("%s: %s", self.name, warning)

    @classmethod
    def open_source(cls, path: Path, options: FormatOptions) -> Source:
        builder = cls(path, **{name: getattr(options, name) for name in declared_options(cls.OPTIONS)})
        builder._prepare_and_count()  # the corpus logs the warnings, and `check` counts them
        labels, inventory = options.labels, builder.plan.inventory
        return Source(
            splits={str(split): partial(_items, builder.name, rows) for split, rows in builder.as_dataset().items()},
            relation_types=inventory.types(labels) + builder.summary.extra_types,
            symmetric=inventory.symmetric(labels),
            protocol=builder.plan.protocol,
            warnings=builder.summary.warnings,
            # A model saves these, so they must say which pass, kind and split were read.
            detected=asdict(builder.plan.options),
        )

    def _prepare_and_count(self, *args: Any, **kwargs: Any) -> None:
        super().download_and_prepare(*args, **kwargs)
        self.summary = Summary.load(Path(self._output_dir))
        self.summary.log_counts(self.name, Path(self._output_dir))

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(description="; ".join(self.plan.protocol), features=FEATURES)

    def _build_cache_dir(self) -> str:
        # `datasets` reads what is in the folder as soon as it has the name.
        folder = super()._build_cache_dir()
        if Path(folder).exists() and not is_intact(Path(folder)):
            logger.info("The cache in %s is damaged, and is made again", folder)
            shutil.rmtree(folder)
        return folder

    def _save_info(self) -> None:
        # This is the last step before the folder takes its place.
        super()._save_info()
        self.summary.save(Path(self._output_dir))
        seal(Path(self._output_dir))

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        # All is converted here: `datasets` refuses an empty split, and wraps errors raised while generating one.
        splits, self.summary = make_splits(self.plan)
        return [datasets.SplitGenerator(split, {"records": tuple(records)}) for split, records in splits.items()]

    def _generate_examples(self, records: tuple[Record, ...]) -> Iterator[tuple[str | int, Record]]:
        for converted in records:
            yield converted["id"], converted


def _items(corpus: str, rows: datasets.Dataset, _report: object) -> Iterator[Item]:
    for row in rows:
        yield f"{corpus} document {row['id']}", row


def _digest(plan: Plan) -> str:
    """Of all that the records and the report depend on."""
    files = {file.name: file for copy in plan.copies for file in (copy.file, *copy.sources)}
    parts = [
        [hashlib.sha256(path.read_bytes()).hexdigest() for path in CODE],
        version("sentencex"),
        {name: hashlib.sha256(file.content()).hexdigest() for name, file in files.items()},
        [asdict(plan.options), plan.protocol, plan.split_of, plan.report.left_out.names],
    ]
    return digest(parts)

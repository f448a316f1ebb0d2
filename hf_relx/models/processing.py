"""The processor: records -> passages -> rows -> batches."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedConfig, ProcessorMixin
from transformers.utils import CONFIG_NAME, PROCESSOR_NAME, cached_file

from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_records
from hf_relx.data.record import Record
from hf_relx.text.candidates import find_candidates
from hf_relx.text.notices import Notices
from hf_relx.text.parsing import parse_passages
from hf_relx.text.passage import Mention, Passage
from hf_relx.text.windows import Budget
from hf_relx.text.wordnet import LEXICON_FILE, noun_class

from .configuration import FAMILY_CONFIGS, RelxConfig, SumConfig
from .encoding import Batch, Row
from .families import FAMILIES
from .modeling import IGNORED
from .pieces import WordPieces
from .schema import NO_RELATION

MAX_ROW_PAIRS = 512
# Pairs times words: what bounds the memory of a family that reads the passage once for each pair.
MAX_ROW_PLACES = 32_768
_HUB_OPTIONS = ("cache_dir", "force_download", "proxies", "token", "revision", "local_files_only", "subfolder")


def asset_names(config: RelxConfig) -> list[str]:
    """The files that a processor for this config needs."""
    names = [FAMILIES[member.family].encoding.tokenizer for member in config.member_configs()]
    names.append(LEXICON_FILE if config.entity_tags == "wordnet" else None)
    return list(dict.fromkeys(filter(None, names)))


def copy_code(folder: Path) -> None:
    """Put this folder's code beside the weights, for loading where hf_relx is not installed."""
    for source in Path(__file__).parent.glob("*.py"):
        if source.name != "__init__.py":
            shutil.copyfile(source, folder / source.name)


class RelxProcessor(ProcessorMixin):
    """Turns records into a model's inputs. Its settings are the model's config, so the two cannot disagree.

    >>> logits = model(**processor(records)).logits  # one row a candidate pair
    >>> Trainer(model, train_dataset=processor.encode(records), data_collator=processor.collate)
    """

    # Trainer asks every processor's tokenizer for these, and there are none to give.
    tokenizer = SimpleNamespace(eos_token_id=None, bos_token_id=None, pad_token_id=None)

    def __init__(self, config: RelxConfig, assets: Mapping[str, str]) -> None:
        """`assets` holds the text of each file in `asset_names(config)`."""
        self.config, self.assets, self.chat_template = config, dict(assets), None
        tokenizers = {name: WordPieces(text) for name, text in assets.items() if name != LEXICON_FILE}
        members = {FAMILIES[member.family].encoding: member for member in config.member_configs()}
        self.encodings = [encoding(member, tokenizers) for encoding, member in members.items()]
        self.needs = frozenset().union(*(encoding.needs for encoding in self.encodings))
        if config.entity_tags == "spacy":
            self.needs |= {"entities"}
        self.budget = next((encoding.budget for encoding in self.encodings if encoding.budget), None) or Budget()
        self.notices = Notices()
        self._lexicon = json.loads(assets.get(LEXICON_FILE, "{}"))
        self._schemas = config.schema_list()
        self._type_ids = {None: 0} | {name: index for index, name in enumerate(config.entity_types, start=1)}

    def __call__(self, records: Any, *, schema: str | None = None) -> dict[str, Any]:
        """All the records' candidate pairs as one batch, with their gold labels."""
        return self.collate(self.encode([records] if isinstance(records, Mapping) else records, schema=schema))

    def encode(self, records: Iterable[Any], *, schema: str | None = None, max_pairs: int = 32) -> list[Row]:
        """Examples for the stock `Trainer`, each a passage with up to `max_pairs` pairs."""
        index = self.config.schema_index(schema)
        passages = self.analyse(list(normalize_records(records)))
        rows = [row for passage in passages for row in self.rows(passage, index, max_pairs)]
        # Trainer drops the keys that are not arguments of forward().
        return [{"inputs": row} for row in rows]  # type: ignore[dict-item]

    def analyse(self, records: Sequence[Record]) -> list[Passage]:
        """The passages of normalised records. Text that holds no candidate pair is never parsed."""
        passages = []
        for number, record in enumerate(records):
            candidates = find_candidates(record, self.budget, number)
            self.notices.of_candidates(record, too_long=len(candidates.too_long), abridged=len(candidates.abridged))
            passages += candidates.passages
        if self.needs and passages:
            passages = parse_passages(
                passages,
                pipeline=self.config.spacy_pipeline,
                needs=self.needs,
                has_head_span=lambda record, entity: "head_span" in records[record]["entities"][entity],
            )
        if self.config.entity_tags in ("wordnet", "none"):
            passages = [
                p._replace(mentions=[m._replace(type=noun_class(p.words[m.head], self._lexicon)) for m in p.mentions])
                for p in passages
            ]
        return passages

    def rows(self, passage: Passage, schema: int, max_pairs: int = MAX_ROW_PAIRS) -> Iterator[Row]:
        """Encode a passage, in several even parts if it has many pairs."""
        passage = passage._replace(mentions=[self._with_known_type(mention) for mention in passage.mentions])
        mentions = [(m.core_start, m.end, m.head, self._type_ids[m.type]) for m in passage.mentions]
        if not self._schemas[schema].saw_untyped and any(mention.type is None for mention in passage.mentions):
            self.notices.of_unknown_type(None, self.config.entity_types)
        count = len(passage.pairs)
        parts = -(-count // min(max_pairs, MAX_ROW_PLACES // len(passage.words)))
        for part in range(parts):
            piece = passage._replace(pairs=passage.pairs[count * part // parts : count * (part + 1) // parts])
            row: dict[str, Any] = {
                "schema": [schema],
                "length": [len(passage.words)],
                "labels": [self._label(schema, pair.relation, pair.backwards) for pair in piece.pairs],
                "origins": [(passage.record, first.entity, second.entity) for first, second in piece.mention_pairs()],
                "mentions": [mentions[pair.earlier] + mentions[pair.later] for pair in piece.pairs],
                "all_mentions": list(dict.fromkeys(mentions)),
            }
            for encoding in self.encodings:
                row |= encoding.encode(piece)
            yield {name: np.array(values, dtype=np.int32).ravel() for name, values in row.items()}

    def collate(self, rows: Sequence[Any]) -> dict[str, Any]:
        """The model's arguments for some rows, or for some of `encode`'s examples."""
        if not rows:
            raise InputError("the records have no candidate pair, so there is nothing to score")
        batch = Batch([row.get("inputs", row) for row in rows])
        schemas = batch.values("schema")
        inputs = {"schema": schemas[batch.passage_of_pair], "schemas_present": sorted(set(schemas.tolist()))}
        for encoding in self.encodings:
            inputs |= encoding.collate(batch)
        tensors = {name: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for name, v in inputs.items()}
        return {"inputs": tensors, "labels": torch.from_numpy(batch.values("labels"))}

    def _label(self, schema: int, relation: str | None, backwards: bool) -> int:
        label = NO_RELATION if relation is None else self._schemas[schema].label_of(relation, backwards=backwards)
        return IGNORED if label is None else label

    def _with_known_type(self, mention: Mention) -> Mention:
        if mention.type in self._type_ids:
            return mention
        self.notices.of_unknown_type(mention.type, self.config.entity_types)
        return mention._replace(type=None)

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        folder = Path(save_directory)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.assets.items():
            (folder / name).write_text(text, encoding="utf-8")
        settings = {"processor_class": type(self).__name__, "auto_map": {"AutoProcessor": "processing.RelxProcessor"}}
        (folder / PROCESSOR_NAME).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
        if not (folder / CONFIG_NAME).exists():
            self.config.save_pretrained(folder)
        copy_code(folder)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> "RelxProcessor":
        name, hub = pretrained_model_name_or_path, {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        settings, _ = PreTrainedConfig.get_config_dict(name, **hub)
        config = FAMILY_CONFIGS.get(settings["model_type"].removeprefix("relx-"), SumConfig).from_dict(settings)
        files = {asset: Path(cached_file(name, asset, **hub)) for asset in asset_names(config)}
        return cls(config, {asset: path.read_text(encoding="utf-8") for asset, path in files.items()})

    @classmethod
    def get_attributes(cls) -> list[str]:
        return []

    def __reduce__(self) -> tuple[type, tuple[RelxConfig, dict[str, str]]]:
        return type(self), (self.config, self.assets)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.config.family})"

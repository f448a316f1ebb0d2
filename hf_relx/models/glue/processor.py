"""The processor: from records to a model's inputs, under Hugging Face's conventions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from transformers import BatchFeature, ProcessorMixin

from hf_relx.data.errors import InputError
from hf_relx.data.labels import without_negative_labels
from hf_relx.data.normalize import is_one_input, normalize_records
from hf_relx.features.batch import Row
from hf_relx.features.featurizer import MAX_ROW_PAIRS, Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.assets import Assets
from hf_relx.hub.bundling import write_code
from hf_relx.hub.files import CONFIG_FILE, ModelSource
from hf_relx.models.families import model_class_of
from hf_relx.models.glue.devices import as_tensors, to_device
from hf_relx.models.parts.pretrained import Shareable

# Trainer drops the keys that are not arguments of forward(), so an example keeps its rows under one that is.
TrainerExample = dict[str, list[Row]]


class RelationInputs(BatchFeature):
    """The arguments of a model's `forward`."""

    def to(self, device: Any, **kwargs: Any) -> "RelationInputs":
        """Move every tensor. All are integers, so a dtype changes nothing."""
        self.data: dict[str, Any] = to_device(self.data, device)
        return self


class RelxProcessor(Shareable, ProcessorMixin):
    """Turns records into a model's inputs. Its settings come from the model's config, so the two cannot disagree.

    >>> logits = model(**processor(records)).logits  # one row a candidate pair
    >>> Trainer(model, train_dataset=processor.encode(records), data_collator=processor.collate)
    """

    # Trainer asks every processor's tokenizer for these, and there are none to give.
    tokenizer = SimpleNamespace(eos_token_id=None, bos_token_id=None, pad_token_id=None)

    def __init__(self, settings: ModelSettings, assets: Assets) -> None:
        self.settings, self.assets, self.chat_template = settings, assets, None
        self.featurizer = Featurizer(settings, assets.texts)

    def __call__(self, records: Any, *, schema: str | None = None, return_tensors: str | None = "pt") -> RelationInputs:
        """All the records' candidate pairs as one batch, with their gold labels."""
        if return_tensors not in ("pt", "np", None):
            raise InputError(f"return_tensors must be 'pt' or 'np', not {return_tensors!r}")
        examples = self.encode([records] if is_one_input(records) else records, schema=schema)
        return self.collate(examples, as_arrays=return_tensors == "np")

    def encode(
        self, records: Iterable[object], *, schema: str | None = None, max_pairs: int | None = None
    ) -> list[TrainerExample]:
        """Examples for the stock `Trainer`, each a passage with up to `max_pairs` pairs.

        That is 32, unless the model weighs a passage's pairs against each other, which is cheapest together.
        Text that teaches only mentions rides along with them, so that the logits have a row for each pair.
        """
        index = self.settings.head_index(schema)
        negative_labels = self.settings.heads[index].provenance.negative_labels
        checked = [without_negative_labels(record, negative_labels) for record in normalize_records(records)]
        featurizer = self.featurizer
        max_pairs = max_pairs or (MAX_ROW_PAIRS if self.settings.weighs_rivals else 32)
        rows = list(featurizer.span_training_rows(checked, index, max_pairs)) if self.settings.finds_mentions else []
        if not self.settings.joint_encoder:
            for example in featurizer.analyser.examples(checked, index):
                rows += featurizer.pair_rows(example, index, max_pairs)
        with_pairs, mention_rows = [[row] for row in rows if row.pair_count], [r for r in rows if not r.pair_count]
        for number, row in enumerate(mention_rows if with_pairs else ()):
            with_pairs[number * len(with_pairs) // len(mention_rows)].append(row)
        return [{"inputs": example} for example in with_pairs]

    def collate(self, examples: Sequence[Mapping[str, list[Row]]], *, as_arrays: bool = False) -> RelationInputs:
        """The model's arguments for some of `encode`'s examples."""
        if not examples:
            raise InputError("the records have no candidate pair, so there is nothing to score")
        arguments = self.featurizer.collate([row for example in examples for row in example["inputs"]]).arguments()
        return RelationInputs(arguments if as_arrays else as_tensors(arguments))

    def save_pretrained(self, save_directory: str | Path, push_to_hub: bool = False, **kwargs: Any) -> None:
        folder = Path(save_directory)
        self.assets.save(folder)
        if not (folder / CONFIG_FILE).exists():
            model_class = model_class_of(self.settings)
            model_class.config_class(**self.settings.to_dict()).save_pretrained(folder)
            write_code(folder, model_class, [member.family for member in self.settings.encoders])
        if push_to_hub:
            self.push_saved(folder, **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> "RelxProcessor":
        source = ModelSource(pretrained_model_name_or_path, kwargs)
        settings = source.settings()
        return cls(settings, Assets.load(source, settings))

    @classmethod
    def get_attributes(cls) -> list[str]:
        return []

    def __reduce__(self) -> tuple[type, tuple[ModelSettings, Assets]]:
        return type(self), (self.settings, self.assets)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.settings.family})"

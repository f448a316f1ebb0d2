"""The `relation-extraction` pipeline."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from transformers import Pipeline

from hf_relx.data.errors import InputError
from hf_relx.data.normalize import normalize_records
from hf_relx.data.record import Record

from .extraction import Extractor, in_chunks
from .tagging import BUNDLED_TAGGER, Tagger


class RelationExtractionPipeline(Pipeline):
    """Takes a record or a string, or a list or `Dataset` of them, and returns records with scored relations.

    Options, here or on each call: `schema`, `min_precision`, and for strings `tagger` and `entity_types`.

    >>> extract = pipeline("relation-extraction", model="runs/mine")
    >>> extract("Ida Voss runs Pike & Reed.", tagger="dslim/bert-base-NER")["relations"]
    """

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._taggers: dict[str, Tagger] = {}

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        tagging = {name: options.pop(name) for name in ("tagger", "entity_types") if name in options}
        scoring = {name: options.pop(name) for name in ("schema", "min_precision") if name in options}
        if options:
            raise InputError(f"unknown option {min(options)!r}; there are schema, min_precision, tagger, entity_types")
        return tagging, scoring, {}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Record | list[Record]:
        """`batch_size` is accepted as in other pipelines, but batches are sized by their pairs."""
        tagging, scoring, _ = self._sanitize_parameters(**options)
        tagging, scoring = {**self._preprocess_params, **tagging}, {**self._forward_params, **scoring}
        single = isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable)
        untagged = set()
        # An empty list says that a record has no mentions, unless the caller has asked for a tagger.
        without_mentions: list[Any] = [None, []] if tagging.get("tagger") else [None]

        def as_records() -> Iterator[Any]:
            for number, item in enumerate([inputs] if single else inputs):
                item = {"text": item} if isinstance(item, str) else item
                if isinstance(item, Mapping) and item.get("entities") in without_mentions:
                    untagged.add(number)
                    item = {**item, "entities": []}
                yield item

        predictions: list[Record] = []
        for chunk in in_chunks(normalize_records(as_records())):
            plain = [index for index in range(len(chunk)) if len(predictions) + index in untagged]
            for index, record in zip(plain, self.preprocess([chunk[i] for i in plain], **tagging), strict=True):
                chunk[index] = record
            predictions += self.forward(chunk, **scoring)
        return predictions[0] if single else predictions

    def preprocess(
        self, records: list[Record], tagger: str | None = None, entity_types: Mapping[str, str] | None = None
    ) -> list[Record]:
        """Find the mentions of records that came without any."""
        if not records:
            return []
        key = repr((tagger, entity_types))
        if key not in self._taggers:
            self._taggers[key] = Tagger.for_model(self.model, tagger, entity_types)
        return self._taggers[key](records)

    def forward(self, records: list[Record], **scoring: Any) -> list[Record]:
        with self.device_placement():
            return self._forward(records, **scoring)

    def _forward(self, records: list[Record], **scoring: Any) -> list[Record]:
        return Extractor(self.model, self.processor, **scoring)(records)

    def postprocess(self, predictions: list[Record]) -> list[Record]:
        return predictions

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        # The stock method leaves the processor out.
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)
        if self.model.config.tagger == BUNDLED_TAGGER:
            Tagger.for_model(self.model, None, None).save_pretrained(Path(save_directory) / BUNDLED_TAGGER)

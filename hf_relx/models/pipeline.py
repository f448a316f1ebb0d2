"""The `relation-extraction` pipeline."""

from functools import partial
from pathlib import Path
from typing import Any, Unpack

from transformers import Pipeline

from hf_relx.inference.extractor import BaseExtractor, ExtractionOptions, checked_names
from hf_relx.models.backend import TorchBackend
from hf_relx.models.devices import default_device
from hf_relx.models.hub_tagger import HubLabeller
from hf_relx.models.sharing import Shareable


class RelationExtractionPipeline(Shareable, Pipeline):
    """Takes a string or a record, or many of them, and returns records with mentions and scored relations.

    A list, a `Dataset` or a `DataFrame` gives a list; a generator or a `KeyDataset` is streamed. The options of
    `Extractor` go here or on each call: `schema`, `threshold`, `min_precision`, `tagger` and `entity_types`.

    >>> extract = pipeline("relation-extraction", model="runs/mine")
    >>> extract("Ida Voss runs Pike & Reed.")["relations"]
    """

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, *args: Any, device: Any = None, **kwargs: Any) -> None:
        if device is None and not getattr(model, "hf_device_map", None):
            device = default_device()
        super().__init__(model, *args, device=device, **kwargs)
        self.extractor = BaseExtractor(
            self.processor.featurizer,
            TorchBackend(model),
            partial(HubLabeller, device=self.device),
            model.assets.tagger_folder,
            **self._forward_params,
        )

    def __call__(
        self, inputs: object, *, batch_size: int = 0, num_workers: int = 0, **options: Unpack[ExtractionOptions]
    ) -> object:
        """`batch_size` and `num_workers` are accepted as in other pipelines, but batches are sized by their words."""
        return self._forward(inputs, **options)

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, **options: Unpack[ExtractionOptions]) -> tuple[dict, ExtractionOptions, dict]:
        return {}, checked_names(options), {}

    def preprocess(self, inputs: object) -> object:
        return inputs

    def _forward(self, inputs: object, **options: Unpack[ExtractionOptions]) -> object:
        return self.extractor.predict(inputs, **options)

    def postprocess(self, predictions: object) -> object:
        return predictions

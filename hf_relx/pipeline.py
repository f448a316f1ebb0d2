"""The `relation-extraction` pipeline. Importing this module tells transformers about it and about the models."""

from pathlib import Path
from typing import Any, Unpack

from transformers import AutoConfig, AutoModel, AutoProcessor, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from hf_relx.extractor import ExtractionOptions, Extractor, checked_options
from hf_relx.hub.bundling import IS_INSTALLED, TASK
from hf_relx.models.families import MODELS, SumModel
from hf_relx.models.glue.backend import TorchBackend
from hf_relx.models.glue.devices import default_device
from hf_relx.models.glue.processor import RelxProcessor
from hf_relx.models.parts.base import RelxModel
from hf_relx.models.parts.pretrained import Shareable


class RelationExtractionPipeline(Shareable, Pipeline):
    """Takes a string or a record, or many of them, and returns records with mentions and scored relations.

    A list, a `Dataset` or a `DataFrame` gives a list; a generator or a `KeyDataset` is streamed. The options of
    `Extractor.predict` go here or on each call.

    >>> extract = pipeline("relation-extraction", model="runs/mine")
    >>> extract("Ida Voss runs Pike & Reed.")["relations"]
    """

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, *args: Any, device: Any = None, **kwargs: Any) -> None:
        if device is None and not getattr(model, "hf_device_map", None):
            device = default_device()
        super().__init__(model, *args, device=device, **kwargs)
        self.extractor = Extractor(self.processor.settings, model.assets, TorchBackend(model), **self._forward_params)

    def __call__(
        self, inputs: object, *, batch_size: int = 0, num_workers: int = 0, **options: Unpack[ExtractionOptions]
    ) -> object:
        """`batch_size` and `num_workers` are accepted as in other pipelines, but batches are sized by their words."""
        return self._forward(inputs, **options)

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, **options: Unpack[ExtractionOptions]) -> tuple[dict, ExtractionOptions, dict]:
        return {}, checked_options(options), {}

    def preprocess(self, inputs: object) -> object:
        return inputs

    def _forward(self, inputs: object, **options: Unpack[ExtractionOptions]) -> object:
        return self.extractor.predict(inputs, **options)

    def postprocess(self, predictions: object) -> object:
        return predictions


def _register() -> None:
    models: list[type[RelxModel]] = [*MODELS.values(), SumModel]
    for model in models:
        AutoConfig.register(model.config_class.model_type, model.config_class)
        AutoModel.register(model.config_class, model)
        AutoProcessor.register(model.config_class, RelxProcessor)
    PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=RelationExtractionPipeline, pt_model=AutoModel)


if IS_INSTALLED:
    _register()

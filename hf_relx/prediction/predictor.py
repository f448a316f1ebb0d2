"""A model, its tagger and its precision, loaded once in each process that predicts."""

from typing import NamedTuple

import torch

from hf_relx.data.record import Record
from hf_relx.models.extraction import Extractor
from hf_relx.models.tagging import Tagger
from hf_relx.registration import load_model

_HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


class PredictorSettings(NamedTuple):
    model: str
    schema: str | None = None
    min_precision: float | None = None
    finds_mentions: bool = False
    tagger: str | None = None
    entity_types: tuple[tuple[str, str], ...] = ()
    mixed_precision: str = "no"


class Predictor:
    def __init__(self, settings: PredictorSettings, device: torch.device) -> None:
        self.settings = settings
        model, processor = load_model(settings.model)
        self.extractor = Extractor(
            model.to(device), processor, schema=settings.schema, min_precision=settings.min_precision
        )
        self.tagger = None
        if settings.finds_mentions:
            self.tagger = Tagger.for_model(model, settings.tagger, dict(settings.entity_types))

    def __call__(self, records: list[Record]) -> list[Record]:
        half = _HALF_TYPES.get(self.settings.mixed_precision)
        with torch.autocast(self.extractor.model.device.type, dtype=half, enabled=half is not None):
            return self.extractor(self.tagger(records) if self.tagger else records)

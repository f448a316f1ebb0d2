"""Open a saved model with the installed code."""

from hf_relx.hub.files import ModelSource
from hf_relx.models.base import RelxModel
from hf_relx.models.sum import model_class_of


def load_model(source: ModelSource) -> RelxModel:
    return model_class_of(source.settings()).from_pretrained(source.name, **source.options)

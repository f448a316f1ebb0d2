"""Tell transformers about the models, the processor and the pipeline."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from hf_relx.hub.bundling import TASK
from hf_relx.models.base import RelxModel
from hf_relx.models.families import MODELS
from hf_relx.models.pipeline import RelationExtractionPipeline
from hf_relx.models.processing import RelxProcessor
from hf_relx.models.sum import SumModel

_MODELS: list[type[RelxModel]] = [*MODELS.values(), SumModel]
for _model in _MODELS:
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
    AutoProcessor.register(_model.config_class, RelxProcessor)
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=RelationExtractionPipeline, pt_model=AutoModel)

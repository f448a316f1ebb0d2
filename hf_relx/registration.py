"""Tell transformers about the models, the processor and the pipeline."""

from pathlib import Path

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoProcessor, PreTrainedConfig
from transformers.pipelines import PIPELINE_REGISTRY

from hf_relx.data.errors import InputError
from hf_relx.models.configuration import TASK, RelxConfig
from hf_relx.models.families import FAMILIES
from hf_relx.models.modeling import RelxModel
from hf_relx.models.modeling_sum import SumModel
from hf_relx.models.pipeline import RelationExtractionPipeline
from hf_relx.models.processing import RelxProcessor

_MODELS: list[type[RelxModel]] = [*(family.model for family in FAMILIES.values()), SumModel]
for _model in _MODELS:
    _config = _model.config_class
    AutoConfig.register(_config.model_type, _config)
    AutoModel.register(_config, _model)
    AutoProcessor.register(_config, RelxProcessor)
    # These make save_pretrained copy the code, for those who load without hf_relx.
    _config.register_for_auto_class()
    _model.register_for_auto_class()
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=RelationExtractionPipeline, pt_model=AutoModel)


def load_config(name: str) -> RelxConfig:
    """The config of a model folder or Hub id, read with the installed code."""
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise InputError(f"{name} is not a finished model: it has no config.json")
    try:
        settings, _ = PreTrainedConfig.get_config_dict(name)
    except OSError as error:
        raise InputError(f"{name} is not a model folder, and could not be read from the Hub: {error}") from None
    if not str(settings.get("model_type")).startswith("relx-"):
        raise InputError(f"{name} is not an hf_relx model; its model_type is {settings.get('model_type')!r}")
    return AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_model(name: str) -> tuple[RelxModel, RelxProcessor]:
    config = load_config(name)
    try:
        model = AutoModel.from_pretrained(name, config=config, trust_remote_code=False)
    except SafetensorError as error:
        raise InputError(f"{name}: the weights are damaged: {error}") from None
    return model, RelxProcessor.from_pretrained(name)

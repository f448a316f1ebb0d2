"""The config: a model's settings under Hugging Face's conventions."""

from typing import Any, ClassVar

from transformers import PreTrainedConfig

from hf_relx.data.schema import Schema
from hf_relx.features.migration import migrated
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.bundling import AUTO_MAP, CUSTOM_PIPELINES, IS_INSTALLED
from hf_relx.models.sharing import Shareable


class RelxConfig(Shareable, PreTrainedConfig):
    """Each field of `ModelSettings` is an attribute here, as JSON. Code reads them typed, through `settings()`."""

    keys_to_ignore_at_inference: ClassVar[list[str]] = ["figures"]

    def __post_init__(self, **kwargs: Any) -> None:
        if "format_version" in kwargs:
            kwargs = migrated({**kwargs, "model_type": self.model_type})
        if IS_INSTALLED:
            # With this entry, pipeline() would ask to trust the folder's code although the package is here.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)
        if len(getattr(self, "heads", ())) == 1:
            names = self.schema_list()[0].label_names()
            self.id2label = dict(enumerate(names))
            self.label2id = {name: index for index, name in enumerate(names)}

    def settings(self) -> ModelSettings:
        """A copy; `update(settings.to_dict())` writes changes back."""
        return ModelSettings.from_dict(vars(self))

    def schema_list(self) -> list[Schema]:
        """Each head's schema, whose `labels` give the meaning of its logits."""
        return [head.schema for head in self.settings().heads]

    @property
    def family(self) -> str:
        """The name that `--model` takes."""
        return self.settings().family

    def to_diff_dict(self) -> dict[str, Any]:
        """What config.json holds: also the entries that load the model where hf_relx is not installed."""
        return {**super().to_diff_dict(), "auto_map": AUTO_MAP, "custom_pipelines": CUSTOM_PIPELINES}

    def save_pretrained(self, save_directory: Any, push_to_hub: bool = False, **kwargs: Any) -> None:
        super().save_pretrained(save_directory)
        if push_to_hub:
            self.push_saved(save_directory, **kwargs)

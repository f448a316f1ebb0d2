"""Saving and loading a whole model: its weights, its assets and its code."""

import shutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel

from hf_relx.data.errors import InputError
from hf_relx.hub.assets import Assets
from hf_relx.hub.bundling import write_code
from hf_relx.hub.checksums import verify_weights, write_checksums
from hf_relx.hub.files import CONFIG_FILE, ModelSource, weight_files
from hf_relx.models.configuration import RelxConfig
from hf_relx.models.sharing import Shareable


class PersistentModel(Shareable, PreTrainedModel):
    """The model carries the processor's files, so that saving it alone gives a folder that `pipeline` loads."""

    config_class: type[RelxConfig] = RelxConfig

    def __init__(self, config: RelxConfig) -> None:
        super().__init__(config)
        self.assets = Assets()

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """As in transformers, except that missing or damaged weights are an error: the scores would be wrong."""
        source = ModelSource(name, kwargs)
        if source.settings().exported_as:
            raise InputError(
                f"{name} is exported, and has no torch weights to load or to train. Open it with "
                "hf_relx.Extractor.from_pretrained, or use the model that it was made from"
            )
        # By default transformers swaps in kernels from the Hub, and a saved folder must be enough.
        kwargs.setdefault("use_kernels", False)
        remedy = "Copy or download the model again"
        try:
            model, loading = super().from_pretrained(
                name, *args, output_loading_info=True, **{**kwargs, "ignore_mismatched_sizes": True}
            )
        except SafetensorError as error:
            raise InputError(f"{name}: the weights are damaged: {error}. {remedy}") from None
        if missing := sorted(loading["missing_keys"]):
            raise InputError(
                f"{name}: the weights lack {', '.join(missing[:5])}, so they are another model's. {remedy}"
            )
        if mismatched := sorted(key for key, *_ in loading["mismatched_keys"]):
            raise InputError(f"{name}: {mismatched[0]} has another size, so the weights are another model's. {remedy}")
        verify_weights(source)
        model.assets = Assets.load(source, model.settings)
        return (model, loading) if output_loading_info else model

    def save_pretrained(self, save_directory: Any, is_main_process: bool = True, **kwargs: Any) -> None:
        push_to_hub, folder = kwargs.pop("push_to_hub", False), Path(save_directory)
        if folder.is_file():
            raise InputError(f"{folder} is a file; a model is saved as a folder")
        saving = {name: kwargs[name] for name in ("state_dict", "max_shard_size") if name in kwargs}
        super().save_pretrained(folder, is_main_process, **saving)
        if not is_main_process:
            return
        for weights in weight_files(folder):
            # safetensors writes for the owner alone, whatever the umask.
            shutil.copymode(folder / CONFIG_FILE, weights)
        self.assets.save(folder)
        write_code(folder, type(self), [member.family for member in self.settings.encoders])
        self.assets.save_description(folder, write_checksums(folder))
        if push_to_hub:
            self.push_saved(folder, **kwargs)

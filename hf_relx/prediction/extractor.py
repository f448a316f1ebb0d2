"""`hf_relx.Extractor`: a saved model, ready to predict."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from hf_relx.data.errors import InputError
from hf_relx.features.featurizer import Featurizer
from hf_relx.features.settings import ModelSettings
from hf_relx.hub.assets import Assets
from hf_relx.hub.checksums import verify_weights
from hf_relx.hub.files import HUB_OPTIONS, ModelSource
from hf_relx.inference.backend import Backend
from hf_relx.inference.extractor import BaseExtractor
from hf_relx.inference.taggers import Labeller

Precision = Literal["no", "bf16", "fp16"]


class Extractor(BaseExtractor):
    """Finds mentions and relations in text.

    >>> extractor = Extractor.from_pretrained("runs/mine")
    >>> records = extractor.predict(["Ida Voss founded Pike & Reed.", "She lives in Oslo."])
    """

    on_cpu = True

    @classmethod
    def from_pretrained(
        cls, name: str | Path, *, device: str | None = None, mixed_precision: Precision = "no", **options: Any
    ) -> "Extractor":
        """Open a model folder or a Hub id, exported or not. No code from it is run.

        `options` are those of `predict`, as its defaults, and the Hub's, such as `revision` and `token`. The device
        is a GPU if there is one; an exported model runs on the CPU.
        """
        if mixed_precision not in ("no", "bf16", "fp16"):
            raise InputError(f"mixed_precision must be no, bf16 or fp16, not {mixed_precision!r}")
        source = ModelSource(name, options)
        settings = source.settings()
        if not settings.exported_as:
            backend, assets, device = _with_torch(source, device, mixed_precision)
        elif device in (None, "cpu") and mixed_precision == "no":
            backend, assets, device = _with_onnx(source, settings), Assets.load(source, settings), "cpu"
        else:
            raise InputError(f"{name} is exported, so it runs on the CPU in the precision that it was exported in")
        extractor = cls(
            Featurizer(settings, assets.texts),
            backend,
            partial(_hub_tagger, device=device),
            assets.tagger_folder,
            **{key: value for key, value in options.items() if key not in HUB_OPTIONS},
        )
        extractor.on_cpu = device == "cpu"
        return extractor


# Each imports its library only when it is called: torch takes seconds, and may not be installed.


def _with_torch(source: ModelSource, device: str | None, mixed_precision: Precision) -> tuple[Backend, Assets, str]:
    from hf_relx.models.backend import TorchBackend
    from hf_relx.models.devices import default_device
    from hf_relx.models.loading import load_model

    model = load_model(source).to(device or default_device())
    return TorchBackend(model, mixed_precision), model.assets, str(model.device)


def _with_onnx(source: ModelSource, settings: ModelSettings) -> Backend:
    from hf_relx.inference.onnx_backend import OnnxBackend, graph_names

    files = {name: source.require(name) for name in graph_names(settings)}
    verify_weights(source)
    return OnnxBackend(files, settings)


def _hub_tagger(name: str, device: str) -> Labeller:
    from hf_relx.models.hub_tagger import HubLabeller

    return HubLabeller(name, device=device)

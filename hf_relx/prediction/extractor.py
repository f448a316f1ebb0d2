"""`hf_relx.Extractor`: a saved model, ready to predict."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from hf_relx.data.errors import InputError
from hf_relx.features.featurizer import Featurizer
from hf_relx.hub.files import HUB_OPTIONS, ModelSource
from hf_relx.inference.extractor import BaseExtractor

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
        """Open a model folder or a Hub id. No code from it is run.

        `options` are those of `predict`, as its defaults, and the Hub's, such as `revision` and `token`. The device
        is a GPU if there is one.
        """
        if mixed_precision not in ("no", "bf16", "fp16"):
            raise InputError(f"mixed_precision must be no, bf16 or fp16, not {mixed_precision!r}")
        source = ModelSource(name, options)
        settings = source.settings()
        # torch takes seconds to import, so a wrong name is refused first.
        from hf_relx.models.backend import TorchBackend
        from hf_relx.models.devices import default_device
        from hf_relx.models.hub_tagger import HubLabeller
        from hf_relx.models.loading import load_model

        model = load_model(source).to(device or default_device())
        extractor = cls(
            Featurizer(settings, model.assets.texts),
            TorchBackend(model, mixed_precision),
            partial(HubLabeller, device=model.device),
            model.assets.tagger_folder,
            **{key: value for key, value in options.items() if key not in HUB_OPTIONS},
        )
        extractor.on_cpu = model.device.type == "cpu"
        return extractor

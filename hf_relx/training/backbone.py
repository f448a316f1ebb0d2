"""Open a Hub encoder to fine-tune, and describe it so that a saved model never needs it again."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModel

from hf_relx.data.errors import InputError
from hf_relx.models.hub_encoders import longest_input, open_encoder


class Backbone(NamedTuple):
    settings: dict[str, Any]
    weights: dict[str, torch.Tensor]
    tokenizer: str
    longest_input: int


def load_backbone(name: str) -> Backbone:
    problem = f"the backbone {name!r} did not load"
    encoder, tokenizer, missing = open_encoder(AutoModel, name, problem, dtype=torch.float32)
    if missing := sorted(key for key in missing if "pooler" not in key):
        raise InputError(f"{problem}: its weights lack {', '.join(missing[:5])}")
    config = encoder.config
    if config.is_encoder_decoder:
        raise InputError(f"the backbone must be an encoder, and {Path(name).name} is an encoder-decoder")
    settings = {key: value for key, value in config.to_dict().items() if key not in ("_name_or_path", "auto_map")}
    definition = tokenizer.backend_tokenizer.to_str()
    return Backbone(settings, encoder.state_dict(), definition, longest_input(encoder, tokenizer))

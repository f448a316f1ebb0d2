"""Open a Hub encoder, and describe it so that a saved model never needs it again."""

from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from hf_relx.models.errors import InputError


def load_encoder(name: str, *, role: str = "") -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """`role` lists, for the error, what else the name might have been."""
    try:
        encoder = AutoModel.from_pretrained(name, trust_remote_code=False, use_kernels=False, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{name!r} did not load as {role} a Hub encoder: {error}".replace("as  a", "as a")) from None
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"{name!r} has no tokenizer of the `tokenizers` library")
    return encoder, tokenizer


def describe_backbone(encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> tuple[dict[str, Any], int]:
    """Its config without any path, and the most pieces that it reads."""
    config = encoder.config
    if config.is_encoder_decoder:
        raise InputError(f"the backbone must be an encoder, and a {config.model_type} model is an encoder-decoder")
    settings = {key: value for key, value in config.to_dict().items() if key not in ("_name_or_path", "auto_map")}
    # An encoder with relative positions has no limit, or -1.
    positions = max(getattr(config, "max_position_embeddings", 0), 0) or tokenizer.model_max_length
    # RoBERTa and its kin number positions from after the padding index.
    padding = getattr(getattr(encoder, "embeddings", None), "padding_idx", None)
    return settings, min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1))

"""What taggers and backbones both need to know about a Hub encoder."""

from typing import Any

from safetensors import SafetensorError
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase, logging

from hf_relx.data.errors import InputError


def open_encoder(
    auto_class: Any, name: str, problem: str, **options: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, set[str]]:
    """The model, its tokenizer and the weights that it lacked. `problem` opens the error if they do not load."""
    # Its table of unused weights alarms for nothing; callers check the missing ones.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        model, loading = auto_class.from_pretrained(
            name, use_kernels=False, output_loading_info=True, trust_remote_code=False, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{problem}: {error}") from None
    finally:
        logging.set_verbosity(verbosity)
    # Without tokenizer files, transformers makes one that knows no words.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no usable tokenizer; save a fast one beside it with tokenizer.save_pretrained")
    return model, tokenizer, loading["missing_keys"]


def longest_input(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> int:
    """In pieces. An encoder with relative positions may state no limit, or -1."""
    positions = max(getattr(model.config, "max_position_embeddings", 0), 0) or tokenizer.model_max_length
    # RoBERTa and its kin number positions from after the padding index.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1))

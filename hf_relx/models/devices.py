"""Which device to use, and how a batch gets there."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch


def default_device() -> torch.device:
    """The accelerator, if there is one. Apple's MPS lacks operations that the models need, so it must be asked for."""
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    return torch.device("cpu") if accelerator is None or accelerator.type == "mps" else accelerator


def has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return default_device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def as_tensors(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays of a batch, however nested, as tensors that share their memory."""
    tensors = {}
    for name, value in inputs.items():
        if isinstance(value, np.ndarray):
            value = torch.from_numpy(value)
        tensors[name] = as_tensors(value) if isinstance(value, dict) else value
    return tensors


def to_device(inputs: Mapping[str, Any], device: torch.device | str | int | torch.dtype) -> dict[str, Any]:
    """Move a batch, through pinned memory on a GPU so that the host does not wait for the copy."""
    if isinstance(device, torch.dtype):
        return dict(inputs)
    target, moved = torch.device(device), {}
    for name, value in inputs.items():
        if isinstance(value, torch.Tensor) and value.device != target:
            pinned = target.type == "cuda" and value.device.type == "cpu"
            value = (value.pin_memory() if pinned else value).to(target, non_blocking=pinned)
        moved[name] = to_device(value, target) if isinstance(value, dict) else value
    return moved

"""Join the other processes of an `accelerate launch`, and choose a precision."""

import os
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

from hf_relx.data.errors import InputError


def start_accelerator(**settings: Any) -> Accelerator:
    # The precision is kept for the life of the process unless reset, and an experiment's runs may differ in it.
    AcceleratorState._reset_state()
    # Without cpu=True, CPU processes never join and each acts as the main one.
    accelerator = Accelerator(cpu=not torch.accelerator.is_available(), **settings)
    launched = int(os.environ.get("WORLD_SIZE", "1"))
    if accelerator.num_processes != launched:
        raise InputError(
            f"{launched} processes were launched but {accelerator.num_processes} joined. On CPUs, launch with: "
            f"ACCELERATE_USE_CPU=true accelerate launch --multi_gpu --num_processes {launched} ..."
        )
    return accelerator


def has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return not torch.accelerator.is_available() and torch.cpu._is_avx512_bf16_supported()

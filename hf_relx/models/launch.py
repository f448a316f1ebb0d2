"""Join the other processes of an `accelerate launch`."""

from typing import Any

from accelerate import Accelerator
from accelerate.state import AcceleratorState

from hf_relx.data.errors import InputError
from hf_relx.data.processes import launched_processes
from hf_relx.models.devices import default_device


def start_accelerator(**settings: Any) -> Accelerator:
    # The precision is kept for the life of the process unless reset, and an experiment's runs may differ in it.
    AcceleratorState._reset_state()
    # Without cpu=True, CPU processes never join and each acts as the main one.
    accelerator = Accelerator(cpu=default_device().type == "cpu", **settings)
    launched = launched_processes()
    if accelerator.num_processes != launched:
        raise InputError(
            f"{launched} processes were launched but {accelerator.num_processes} joined. On CPUs, launch with: "
            f"ACCELERATE_USE_CPU=true accelerate launch --multi_gpu --num_processes {launched} ..."
        )
    return accelerator

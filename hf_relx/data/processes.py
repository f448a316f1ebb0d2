"""What this process is among those of a launch, and how it uses cores and memory."""

import ctypes
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 32 << 20
_KEPT_KERNELS = 64
_last_process = os.getpid()


def launched_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def usable_cores() -> int:
    """OMP_NUM_THREADS if it is set, and otherwise the cores that this process may run on."""
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(threads):
        return int(threads)
    return available_cores()


def available_cores() -> int:
    """For counting workers under `accelerate launch`, which sets OMP_NUM_THREADS to 1 unasked."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def use_one_thread() -> None:
    """For commands and their workers, never for a caller's process. On one thread, scores are always the same."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    _run_models_on_one_thread()


def use_one_thread_if_forked() -> None:
    """A forked worker, as in `datasets.map`, would wait for ever on the threads that torch started in its parent."""
    global _last_process
    if _last_process != os.getpid():
        _last_process = os.getpid()
        _run_models_on_one_thread()


def _run_models_on_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"  # for the libraries not yet loaded
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def keep_freed_memory() -> None:
    """For commands only. By default glibc gives a large tensor's memory back, and the next step faults it in."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 8 * _KEPT_BYTES)


def limit_kernel_caches() -> None:
    """For the commands that train. In bf16 a CPU keeps 1,024 kernels, one a shape, which can double a run's memory."""
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(_KEPT_KERNELS))

"""Spread chunks of records over cores or over the processes of a launch, and yield the results in input order."""

import gc
import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice

import torch
from accelerate.utils import gather_object

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.launch import start_accelerator

from .predictor import Predictor, PredictorSettings

Chunk = list[Record]

_MOST_WORKERS = 8
_predictor: Predictor | None = None


class Workers:
    """Each chunk is scored on one thread, so its scores are the same however the work is divided."""

    def __init__(self, settings: PredictorSettings, count: int | None = None) -> None:
        self.accelerator = start_accelerator(mixed_precision="no")
        self.count = count or min(torch.get_num_threads(), _MOST_WORKERS)
        torch.set_num_threads(1)
        self.predictor = Predictor(settings, self.accelerator.device)
        # Each full collection would walk the libraries' million objects, and dirty a forked worker's shared pages.
        gc.freeze()

    def predict(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Only a few chunks are read ahead, so memory stays flat. Under a launch, every process must call this."""
        chunks = iter(chunks)
        if self.accelerator.num_processes > 1:
            return self._across_processes(chunks)
        first = list(islice(chunks, self.count))
        if len(first) < 2 or self.accelerator.device.type != "cpu":
            return map(self.predictor, chain(first, chunks))
        return self._across_cores(chain(first, chunks), len(first))

    def _across_processes(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        rank = self.accelerator.process_index
        while round_of_chunks := list(islice(chunks, self.accelerator.num_processes)):
            try:
                mine: list[Chunk | InputError] = [self.predictor(chunk) for chunk in round_of_chunks[rank : rank + 1]]
            except InputError as error:
                mine = [error]
            for result in gather_object(mine):
                if isinstance(result, InputError):
                    raise result
                yield result

    def _across_cores(self, chunks: Iterator[Chunk], count: int) -> Iterator[Chunk]:
        global _predictor
        _predictor = self.predictor
        # A forked worker shares the loaded model; elsewhere forking is unsafe and each loads its own.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(count, context, _start_worker, (self.predictor.settings,))
        pending: deque[Future[Chunk]] = deque()
        try:
            for chunk in chunks:
                pending.append(pool.submit(_predict, chunk))
                if len(pending) > 2 * count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
            _predictor = None


def _start_worker(settings: PredictorSettings) -> None:
    global _predictor
    torch.set_num_threads(1)
    _predictor = _predictor or Predictor(settings, torch.device("cpu"))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _predict(chunk: Chunk) -> Chunk:
    assert _predictor is not None
    return _predictor(chunk)

"""Spread chunks of records over cores or over the processes of a launch, and yield the results in input order."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from copy import copy
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from hf_relx.data.errors import InputError
from hf_relx.data.processes import launched_processes, use_one_thread
from hf_relx.data.record import Record
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.extractor import ExtractionOptions, Extractor
from hf_relx.hub.files import ModelSource, model_files

logger = logging.getLogger(__name__)

Chunk = list[Record]
Result = TypeVar("Result")
Job = Callable[[HeadPredictor, Chunk], Result]

# What a worker process predicts with.
_predictor: HeadPredictor | None = None


class Workers:
    def __init__(self, model: str | Path, count: int = 1, *, device: str | None = None, **options: Any) -> None:
        """`count` is the most processes to start on a CPU. `options` are those of `Extractor.from_pretrained`."""
        if count < 1:
            raise InputError(f"num_workers must be at least 1, not {count}")
        self._launch, settings = None, ModelSource(model, options).settings()
        if launched_processes() > 1:
            from hf_relx.models.glue.launch import join_processes

            self._launch = join_processes()
            device = device or ("cpu" if settings.exported_as else str(self._launch.device))
        elif count > 1 and not any(member.gains_from_a_gpu for member in settings.members):
            device = device or "cpu"
        self.extractor = Extractor.from_pretrained(model, device=device, **options)
        self.predictor, self._overrides = self.extractor.predictor(), ExtractionOptions()
        self.count = count if self.predictor.backend.device == "cpu" else 1
        self._sentences: Counter[str] = Counter()
        # What no output may replace.
        self.files = [path for name in (model, options.get("screen")) if name for path in model_files(Path(name))]
        if isinstance(tagger := options.get("tagger"), str | Path) and Path(tagger).exists():
            self.files.append(Path(tagger))

    def with_threshold(self, threshold: float) -> "Workers":
        """Workers that share this model, and the count of screened sentences."""
        other = copy(self)
        other.predictor, other._overrides = self.extractor.predictor(threshold=threshold), {"threshold": threshold}
        return other

    def predict_and_convert(self, chunks: Iterable[Chunk], convert: Callable[[Chunk], Result]) -> Iterator[Result]:
        """The process that predicted a chunk also converts it, so `convert` must be picklable.

        Only a few chunks are read ahead, so memory stays flat. Under a launch, every process must call this.
        """
        for result, unread, screened in self._run(iter(chunks), partial(_predict_and_count, convert)):
            self._sentences.update(unread=unread, screened=screened)
            yield result

    def report_skipped(self, *, resumed: bool = False) -> None:
        """Say what a screen has skipped so far."""
        unread, screened = self._sentences["unread"], self._sentences["screened"]
        if screened:
            logger.info(
                f"The screen skipped {unread:,} of {screened:,} sentences{' since resuming' if resumed else ''}"
            )
        elif self.predictor.screen and not resumed:
            logger.info("Nothing was screened: a screen reads only records that have no mentions")

    def from_main_process(self, value: int) -> int:
        """The main process's value, in every process of a launch."""
        if not self._launch:
            return value
        from accelerate.utils import broadcast_object_list

        return broadcast_object_list([value])[0]

    def _run(self, chunks: Iterator[Chunk], job: Job[Result]) -> Iterator[Result]:
        if self._launch:
            return self._across_processes(chunks, job, self._launch.process_index)
        first = list(islice(chunks, self.count))
        if len(first) < 2:
            return map(partial(job, self.predictor), chain(first, chunks))
        return self._across_cores(chain(first, chunks), job, len(first))

    def _across_processes(self, chunks: Iterator[Chunk], job: Job[Result], rank: int) -> Iterator[Result]:
        from accelerate.utils import gather_object

        while round_of_chunks := list(islice(chunks, launched_processes())):
            mine: list[Result | InputError]
            try:
                mine = [job(self.predictor, chunk) for chunk in round_of_chunks[rank : rank + 1]]
            except InputError as error:
                mine = [error]
            for result in gather_object(mine):
                if isinstance(result, InputError):
                    raise result
                yield result

    def _across_cores(self, chunks: Iterator[Chunk], job: Job[Result], count: int) -> Iterator[Result]:
        # A forked worker shares the loaded model; elsewhere forking is unsafe and each opens its own.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(count, context, _start_worker, (self.extractor, self._overrides))
        pending: deque[Future[Result]] = deque()
        try:
            for chunk in chunks:
                pending.append(pool.submit(_predict, chunk, job))
                if len(pending) > 2 * count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise InputError(
                "a worker process was killed, perhaps for lack of memory. Run the command again with a lower "
                "--num_workers; predict goes on from where it stopped"
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


def _predict_and_count(
    convert: Callable[[Chunk], Result], predictor: HeadPredictor, chunk: Chunk
) -> tuple[Result, int, int]:
    """Also how many sentences the screen skipped, and how many it saw. An earlier run's skips do not count."""
    predictions = predictor(chunk)
    pairs = zip(chunk, predictions, strict=True)
    screened = [found for given, found in pairs if predictor.screen and "entities" not in given]
    unread = sum(len(record["unread_sentences"]) for record in screened)
    return convert(predictions), unread, sum(len(record["sentences"]) for record in screened)


def _start_worker(extractor: Extractor, options: ExtractionOptions) -> None:
    global _predictor
    # Ctrl-C reaches every process of the terminal, and the parent alone should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_one_thread()
    _predictor = extractor.predictor(**options)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _predict(chunk: Chunk, job: Job[Result]) -> Result:
    assert _predictor is not None
    return job(_predictor, chunk)

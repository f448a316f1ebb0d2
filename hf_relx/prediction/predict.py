"""Predict for a whole corpus into a file, as `hf-relx predict` does."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from hf_relx.data.digest import digest, files_stamp
from hf_relx.data.processes import is_main_process
from hf_relx.data.record import without_mentions
from hf_relx.inference.batching import in_chunks
from hf_relx.prediction.inputs import local_files, open_for_head, refuse_as_output, report_min_precision
from hf_relx.prediction.output import ResumableOutput, StreamOutput, open_output
from hf_relx.prediction.workers import Chunk, Workers

logger = logging.getLogger(__name__)


def predict_corpus(
    workers: Workers,
    spec: str,
    output: Path,
    *,
    split: str | None = None,
    reader_options: Mapping[str, object] | None = None,
    replace_mentions: bool = False,
) -> None:
    extraction = workers.extraction
    corpus = open_for_head(spec, reader_options or {}, extraction.head)
    refuse_as_output(output, corpus, workers.choice)
    report_min_precision(extraction)
    splits = corpus.default_splits(split)
    records = (record for name in splits for record in corpus.records(name, for_prediction=True))
    chunks = in_chunks(map(without_mentions, records) if replace_mentions else records)
    if not is_main_process():
        deque(workers.predict(islice(chunks, workers.from_main_process(0), None)), maxlen=0)
        return

    # A retrained model or tagger must not continue the old one's file.
    model = [asdict(workers.choice), extraction.settings.to_dict(), *map(files_stamp, local_files(workers.choice))]
    with open_output(output, digest(model)) as writer:
        finished, chunks = writer.skip_finished(chunks)
        workers.from_main_process(finished)
        if finished:
            logger.info("Resuming after the %d chunks that an earlier run finished", finished)
        _write(workers, chunks, writer)
    logger.info("Wrote %s", output)


def _write(workers: Workers, chunks: Iterator[Chunk], writer: StreamOutput | ResumableOutput) -> None:
    keys: deque[str] = deque()

    def noting_keys() -> Iterator[Chunk]:
        for chunk in chunks:
            keys.append(writer.key_of(chunk))
            yield chunk

    with tqdm(desc="Predicting", unit=" records", delay=2, disable=None) as progress:
        for predictions in workers.predict(noting_keys()):
            writer.append(keys.popleft(), predictions)
            progress.update(len(predictions))

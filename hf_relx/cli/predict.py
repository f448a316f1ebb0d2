"""hf-relx predict"""

import argparse
import logging
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from accelerate.utils import broadcast_object_list
from tqdm.auto import tqdm

from hf_relx.corpora.outputs import refuse_overwriting_input
from hf_relx.data.digest import digest, files_stamp
from hf_relx.models.extraction import in_chunks
from hf_relx.prediction.output import ResumableOutput
from hf_relx.prediction.workers import Chunk, Workers

from .model_arguments import add_model_arguments, model_paths, open_for_schema, predictor_settings, report_threshold

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.jsonl")


def run(arguments: argparse.Namespace) -> None:
    settings = predictor_settings(arguments)
    workers = Workers(settings, arguments.num_workers)
    extractor = workers.predictor.extractor
    corpus, files = open_for_schema(arguments, extractor.schema), model_paths(arguments)
    refuse_overwriting_input(arguments.output, [*corpus.paths, *files])
    report_threshold(extractor.schema, arguments.min_precision)
    splits = corpus.default_splits(arguments.split)
    chunks = in_chunks(record for split in splits for record in corpus.records(split, untagged=settings.finds_mentions))
    if not workers.accelerator.is_main_process:
        (finished,) = broadcast_object_list([None])
        deque(workers.predict(islice(chunks, finished, None)), maxlen=0)
        return

    # A retrained model or tagger must not continue the old one's file.
    model = [extractor.model.config.to_dict(), list(map(files_stamp, files))]
    output = ResumableOutput(arguments.output, digest([settings, model]))
    with output.writing():
        finished, chunks = output.skip_finished(chunks)
        broadcast_object_list([finished])
        if finished:
            logger.info("Resuming after the %d chunks that an earlier run finished", finished)
        _write(workers, chunks, output)
    logger.info("Wrote %s", arguments.output)


def _write(workers: Workers, chunks: Iterator[Chunk], output: ResumableOutput) -> None:
    keys: deque[str] = deque()

    def noting_keys() -> Iterator[Chunk]:
        for chunk in chunks:
            keys.append(output.key_of(chunk))
            yield chunk

    with tqdm(desc="Predicting", unit=" records", delay=2, disable=None) as progress:
        for predictions in workers.predict(noting_keys()):
            output.append(keys.popleft(), predictions)
            progress.update(len(predictions))

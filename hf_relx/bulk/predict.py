"""Predict for a whole corpus into a file, as `hf-relx predict` does."""

import logging
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from hf_relx.bulk.inputs import open_for_head, report_costs
from hf_relx.bulk.output import (
    STANDARD_OUTPUT,
    OutputFormat,
    ResumableOutput,
    StreamOutput,
    format_for,
    open_output,
    refuse_replacing,
)
from hf_relx.bulk.workers import Chunk, Workers
from hf_relx.corpora.files.paths import refuse_overwriting_input
from hf_relx.data.atomic import is_stream
from hf_relx.data.digest import digest
from hf_relx.data.errors import InputError
from hf_relx.data.labels import label_key
from hf_relx.data.normalize import describe_fields
from hf_relx.data.processes import is_main_process
from hf_relx.data.record import Record, without_mentions
from hf_relx.extraction.backend import in_chunks
from hf_relx.graphs.triples import TripleTable, pair_rows

logger = logging.getLogger(__name__)


def predict_corpus(
    workers: Workers,
    spec: str,
    output: Path | None,
    *,
    split: str | None = None,
    reader_options: Mapping[str, object] | None = None,
    replace_mentions: bool = False,
    keep_columns: Sequence[str] = (),
    overwrite: bool = False,
) -> None:
    """The output's extension chooses its format. With no output, a table is printed."""
    predictor = workers.predictor
    corpus = open_for_head(spec, reader_options or {}, predictor.head)
    if output:
        refuse_overwriting_input(output, [*corpus.paths, *workers.files])
        if not overwrite:
            refuse_replacing(output)
    report_costs(predictor)
    splits = corpus.default_splits(split)

    def read() -> Iterator[Record]:
        records = (record for name in splits for record in corpus.records(name, for_prediction=True))
        return map(_without_mentions_or_rows, records) if replace_mentions else records

    chunks = in_chunks(read())
    first = next(chunks, [])
    chunks = chain([first] if first else [], chunks)
    # A field that the first records lack is sought in the rest, unless they can be read only once.
    kept = _fields_named(keep_columns, chain(first, () if any(map(is_stream, corpus.paths)) else read()))
    table = TripleTable(any("page_starts" in record for record in first), kept)
    output_format = format_for(output, predictor.head.schema, table)
    if not is_main_process():
        unfinished = islice(chunks, workers.from_main_process(0), None)
        deque(workers.predict_and_convert(unfinished, output_format.encode), maxlen=0)
        return

    # Another model, screen or tagger must not continue this one's file, though another device may.
    reference = workers.extractor.reference
    model = digest([reference.content, reference.options | {"device": None}] if reference else [])
    with open_output(output or Path(STANDARD_OUTPUT), output_format, model, overwrite=overwrite) as writer:
        finished, chunks = writer.skip_finished(chunks)
        workers.from_main_process(finished)
        if finished:
            logger.info("Resuming after the %d chunks that an earlier run finished", finished)
        _write(workers, chunks, output_format, writer)
    workers.report_skipped(resumed=bool(finished))
    if isinstance(writer, ResumableOutput):
        logger.info("Wrote %s", output)


def _without_mentions_or_rows(record: Record) -> Record:
    """The rows of a table of pairs point at its mentions too."""
    bare: Any = without_mentions(record)
    if pair_rows(record):
        del bare["rows"]
    return bare


def _fields_named(names: Sequence[str], records: Iterable[Record]) -> dict[str, str]:
    """The field that each name means: its own, or else one that differs in case or spacing, as `id` does from ID."""
    seen: dict[str, object] = {}
    fields: dict[str, str] = {}
    for record in records if names else ():
        own = {name for row in pair_rows(record) for name in row} - {"head", "tail"} | record.keys()
        if own - seen.keys():
            seen |= dict.fromkeys(sorted(own), True)
            alike = {label_key(field): field for field in seen}
            fields = {
                name: name if name in seen else alike[label_key(name)] for name in names if label_key(name) in alike
            }
            if fields.keys() == set(names):
                break
    if seen and (missing := [name for name in names if name not in fields]):
        raise InputError(f"--keep_columns: no record of the corpus has {missing[0]!r}; {describe_fields(seen)}")
    return {name: fields.get(name, name) for name in names}


def _write(
    workers: Workers, chunks: Iterator[Chunk], output_format: OutputFormat, writer: StreamOutput | ResumableOutput
) -> None:
    under_way: deque[tuple[str, int]] = deque()

    def noting_keys() -> Iterator[Chunk]:
        for chunk in chunks:
            under_way.append((writer.key_of(chunk), len(chunk)))
            yield chunk

    # On a terminal that shows the output too, the bar would break into its lines.
    shares_terminal = isinstance(writer, StreamOutput) and sys.stdout.isatty()
    with tqdm(desc="Predicting", unit=" records", delay=2, disable=shares_terminal or None) as progress:
        for content in workers.predict_and_convert(noting_keys(), output_format.encode):
            key, records = under_way.popleft()
            writer.append(key, content)
            progress.update(records)

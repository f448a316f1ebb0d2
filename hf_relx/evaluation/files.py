"""Line files of predictions up with a file of gold records."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from hf_relx.corpora.formats.jsonl import read_jsonl
from hf_relx.corpora.report import Report
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record
from hf_relx.evaluation.alignment import flagged_symmetric
from hf_relx.evaluation.negatives import NegativeLabels
from hf_relx.evaluation.scorer import Matching, match

logger = logging.getLogger(__name__)


def match_files(
    gold_path: Path,
    predicted_paths: Sequence[Path],
    *,
    symmetric: Collection[str] = (),
    strict: bool = False,
    max_sentence_gap: int = 0,
    negative_labels: Collection[str] | None = None,
    skip_invalid: bool = False,
) -> list[Matching]:
    """One matching for each JSON Lines file of predictions, all under the same symmetric types."""
    negatives = NegativeLabels(negative_labels)
    reports = {path: Report(skip_invalid=skip_invalid) for path in (gold_path, *predicted_paths)}
    records = {path: negatives.removed_from(read_jsonl(path, report), str(path)) for path, report in reports.items()}
    gold = records[gold_path]
    if not gold:
        raise InputError(f"{gold_path} holds no records")
    symmetric = _symmetric_types(symmetric, [record for file in records.values() for record in file])
    protocol = negatives.protocol()
    for path, report in reports.items():
        for note in report.notes():
            logger.warning("%s: %s", path, note)
        if report.skipped:
            protocol.append(f"left out of {path.name}: {report.describe_skipped()}")

    matchings = []
    for path in predicted_paths:
        predicted = _without_skipped(records[path], gold, reports[gold_path].skipped["record"])
        try:
            matching = match(
                gold,
                predicted,
                symmetric=symmetric,
                strict=strict,
                protocol=protocol,
                max_sentence_gap=max_sentence_gap,
            )
        except InputError as error:
            raise InputError(f"{path} against {gold_path}: {error}") from None
        matchings.append(matching)
    return matchings


def _symmetric_types(named: Collection[str], records: Sequence[Record]) -> set[str]:
    types = {relation["type"] for record in records for relation in record["relations"]}
    if unknown := sorted(set(named) - types):
        raise InputError(f"--symmetric names {unknown}, but the files' relation types are {sorted(types)}")
    return {*named, *flagged_symmetric(records)}


def _without_skipped(predicted: list[Record], gold: Sequence[Record], skipped: int) -> list[Record]:
    """A gold record that was left out takes its prediction along. More unknown ids than that are an error still."""
    ids = {str(record["id"]) for record in gold}
    known = [record for record in predicted if str(record["id"]) in ids]
    return known if len(predicted) - len(known) <= skipped else predicted

"""Match records as users give them, in files or to the metric. Their labels are settled as a corpus's are."""

import logging
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from hf_relx.corpora.checking.labels import Labels, refuse_unknown_symmetric
from hf_relx.corpora.findings import Report
from hf_relx.corpora.formats.jsonl import read_jsonl
from hf_relx.data.errors import InputError
from hf_relx.data.record import Record, links_of
from hf_relx.evaluation.claims import flagged_symmetric
from hf_relx.evaluation.scorer import Matching, match

logger = logging.getLogger(__name__)


def settled(records: Iterable[Record], source: object, labels: Labels, report: Report) -> list[Record]:
    """Settle the gold records first, so that the scores spell each type as gold does."""
    return [labels.settled(record, f"{source}, record {record['id']!r}", report) for record in records]


def match_files(
    gold_path: Path,
    predicted_paths: Sequence[Path],
    *,
    symmetric: Collection[str],
    negative_labels: list[str] | None,
    skip_invalid: bool,
    **options: Any,
) -> list[Matching]:
    """A matching for each JSON Lines file of predictions, all with the same spellings. `options` are `match`'s."""
    labels = Labels(negative_labels)
    reports = {path: Report(skip_invalid=skip_invalid) for path in (gold_path, *predicted_paths)}
    records = {path: settled(read_jsonl(path, report), path, labels, report) for path, report in reports.items()}
    gold, every_record = records[gold_path], [record for file in records.values() for record in file]
    if not gold:
        raise InputError(f"{gold_path} holds no records")
    named = labels.real_types(symmetric)
    refuse_unknown_symmetric(named, {link["type"] for record in every_record for link in links_of(record)})
    symmetric, protocol = {*named, *flagged_symmetric(every_record)}, labels.protocol()
    for path, report in reports.items():
        for note in report.notes():
            logger.warning("%s: %s", path, note)
        if report.skipped:
            protocol.append(f"left out of {path.name}: {report.describe_skipped()}")

    matchings = []
    for path in predicted_paths:
        predicted = _without_skipped(records[path], gold, reports[gold_path].skipped["record"])
        try:
            matchings.append(match(gold, predicted, symmetric=symmetric, protocol=protocol, **options))
        except InputError as error:
            raise InputError(f"{path} against {gold_path}: {error}") from None
    return matchings


def _without_skipped(predicted: list[Record], gold: Sequence[Record], skipped: int) -> list[Record]:
    """A gold record that was left out takes its prediction along. More unknown ids than that are an error still."""
    ids = {str(record["id"]) for record in gold}
    known = [record for record in predicted if str(record["id"]) in ids]
    return known if len(predicted) - len(known) <= skipped else predicted

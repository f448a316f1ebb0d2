"""The scorer as an `evaluate` metric. `evaluate.load` runs a copy of this file, so its imports are absolute."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest

import datasets
import evaluate

from hf_relx.corpora.checking.labels import Labels
from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.linking import placed_relations
from hf_relx.data.normalize import normalize_records, plain_value
from hf_relx.data.record import Record
from hf_relx.data.scores import Scores
from hf_relx.evaluation.scorer import match
from hf_relx.evaluation.user_records import settled

# `evaluate` wants columns of one length, but records join by id and one side may have fewer.
_PADDING = ""


class RelationExtraction(evaluate.Metric):
    """Micro and macro precision, recall and F1 of predicted records against gold ones."""

    def _info(self) -> evaluate.MetricInfo:
        # Records travel as JSON text: Arrow would coerce a faulty value before the normaliser could refuse it.
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description=(
                "predictions and references are hf_relx records, joined by id. "
                "compute() also takes symmetric, negative_labels, strict, max_sentence_gap and intervals."
            ),
            features=datasets.Features({side: datasets.Value("string") for side in ("predictions", "references")}),
        )

    def add(self, *, prediction: Record, reference: Record) -> None:
        """Add one predicted record and one gold record."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Iterable[Record], references: Iterable[Record]) -> None:
        """Add records, as lists or datasets."""
        rows = list(zip_longest(_encoded(predictions), _encoded(references), fillvalue=_PADDING))
        super().add_batch(predictions=[found for found, _ in rows], references=[gold for _, gold in rows])

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        symmetric: Collection[str] = (),
        strict: bool = False,
        intervals: bool = False,
        negative_labels: Collection[str] | None = None,
        max_sentence_gap: int = 0,
    ) -> Scores:
        labels = Labels(None if negative_labels is None else _as_list(negative_labels))
        gold, predicted = _decoded(references, "references", labels), _decoded(predictions, "predictions", labels)
        matching = match(
            gold,
            predicted,
            symmetric=labels.real_types(_as_list(symmetric)),
            strict=strict,
            protocol=labels.protocol(),
            max_sentence_gap=max_sentence_gap,
        )
        return matching.scores(intervals)


def _as_list(one_or_several: Collection[str]) -> list[str]:
    return [one_or_several] if isinstance(one_or_several, str) else list(one_or_several)


def _encoded(records: Iterable[Record]) -> Iterator[str]:
    return (json.dumps(plain_value(record), default=repr) for record in records)


def _decoded(rows: list[str], source: str, labels: Labels) -> list[Record]:
    records = list(normalize_records((json.loads(row) for row in rows if row != _PADDING), source=source))
    for record in records:
        record["relations"] = record["relations"] or placed_relations(record, Report())
    return settled(records, source, labels, Report())

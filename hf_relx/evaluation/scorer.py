"""The one scorer, behind training, the commands, the report and the `evaluate` metric."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from hf_relx.data.labels import means_no_relation
from hf_relx.data.record import Record

from .alignment import AlignedRecord, align, flagged_symmetric, join, span_of
from .calibration import expected_calibration_error
from .counts import HEADLINE, KINDS, Counts, central_intervals, headline, precision_recall_f1

logger = logging.getLogger(__name__)


@dataclass
class Matching:
    """Predictions lined up with gold, and the protocol under which that was done."""

    records: list[AlignedRecord]
    protocol: str

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.records)

    def scores(self, intervals: bool = False) -> dict[str, Any]:
        """Figures from 0 to 1, ready for JSON. `intervals` is empty for one document, which cannot be resampled."""
        table = self.counts.table()
        columns = zip(self.counts.types, precision_recall_f1(table).T.tolist(), table.T.tolist(), strict=True)
        scores: dict[str, Any] = {
            **headline(table),
            "counts": dict(zip(KINDS, table.sum(axis=1).tolist(), strict=True)),
            "per_type": {
                name: dict(zip(("precision", "recall", "f1", *KINDS), figures + counts, strict=True))
                for name, figures, counts in columns
            },
            "protocol": self.protocol,
        }
        judged = self.judged_predictions()
        if judged and len(judged) == scores["counts"]["predicted"] and all(0 <= score <= 1 for score, _ in judged):
            scores["calibration_error"] = expected_calibration_error(judged)
        if intervals:
            scores["intervals"] = central_intervals(self.counts.resampled()) if self.counts.can_resample else {}
        return scores

    def judged_predictions(self) -> list[tuple[float, bool]]:
        """The score of each counted prediction that has one, and whether it is right."""
        return [
            (float(relation["score"]), claim in item.gold_claims)
            for item in self.records
            for claim, relation in item.predicted_claims.items()
            if "score" in relation
        ]


def match(
    gold: Iterable[Record],
    predicted: Iterable[Record],
    *,
    symmetric: Collection[str] = (),
    strict: bool = False,
    protocol: Sequence[str] = (),
) -> Matching:
    """Line up normalised records for scoring.

    A type is symmetric if `symmetric` names it or either side flags it. `strict` also asks for both entity types,
    for mentions that a tagger found. The phrases of `protocol` end the protocol that every score states.
    """
    joined = join(gold, predicted)
    both_sides = [record for pair in joined for record in pair if record]
    symmetric = {*symmetric, *flagged_symmetric(both_sides)}
    records = [align(ours, theirs, symmetric=symmetric, strict=strict) for ours, theirs in joined]
    phrases = [_mention_phrase(records, strict), *_relation_phrases(records, symmetric)]
    types = {relation["type"] for record in both_sides for relation in record["relations"]}
    if negative := ", ".join(map(repr, sorted(filter(means_no_relation, types)))):
        logger.warning("Not scored, since it means no relation: %s. Rename a type that is a real relation.", negative)
        phrases.append(f"read as no relation: {negative}")
    return Matching(records, "; ".join([*phrases, *protocol]))


def mean_scores(by_split: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """One split's scores as they are, or the plain mean of several with each under `splits`."""
    if len(by_split) == 1:
        return next(iter(by_split.values()))
    return {
        **{name: fmean(scores[name] for scores in by_split.values()) for name in HEADLINE},
        "protocol": f"plain mean of {', '.join(by_split)}, each under its own protocol",
        "splits": dict(by_split),
    }


def _mention_phrase(records: list[AlignedRecord], strict: bool) -> str:
    if strict:
        if all(entity.get("type") for item in records for entity in item.gold["entities"]):
            return "strict end-to-end (spans, entity types and relation all right)"
        return "strict end-to-end (spans and relation right, and entity types where gold has them)"
    foreign = sum(
        len(set(map(span_of, item.predicted["entities"])) - set(map(span_of, item.gold["entities"])))
        for item in records
        if item.predicted and item.predicted["entities"] != item.gold["entities"]
    )
    return (
        f"exact spans, entity types ignored (predicted mentions not in gold: {foreign:,})"
        if foreign
        else "gold mentions"
    )


def _relation_phrases(records: list[AlignedRecord], symmetric: set[str]) -> Iterator[str]:
    yield "direction counts"
    yield f"symmetric types counted once: {', '.join(sorted(symmetric))}" if symmetric else "no symmetric types"
    if limited := sum("pairs" in item.gold for item in records):
        where = "" if limited == len(records) else f" in {limited:,} of {len(records):,} records"
        ignored = sum(item.unjudged_predictions for item in records)
        yield f"judged pairs only{where} (predictions on other pairs ignored: {ignored:,})"
    else:
        yield "all pairs"
    yield "'no relation' earns nothing"
    yield "macro over the types in gold"
    if unanswered := sum(item.predicted is None for item in records):
        yield f"no prediction for {unanswered:,} of {len(records):,} records, whose relations count as misses"

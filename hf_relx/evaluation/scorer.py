"""The one scorer, behind training, the commands, the report and the `evaluate` metric."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Final, TypedDict, cast

from hf_relx.data.record import Record, all_facts, document_of
from hf_relx.data.scores import CAUSE_NAMES, FIGURE_NAMES, Headline, Intervals, MentionScores, Scores
from hf_relx.evaluation.claims import NO_PREDICTION, AlignedRecord, flagged_symmetric, join
from hf_relx.evaluation.facts import FactMatching, WordedFacts
from hf_relx.evaluation.figures import Answers, Marking, central_intervals

UNTYPED = "(untyped)"
_NESTED: Final = ("end_to_end", "entity_level", "by_most_mentions")
# Who predicted a relation, by whether A did and whether B did.
_PREDICTED_BY = {(True, True): "both", (True, False): "only_a", (False, True): "only_b", (False, False): "neither"}


class Comparison(TypedDict):
    a: Scores
    b: Scores
    gold_relations_found: dict[str, int]  # by both, only_a, only_b and neither
    false_positives: dict[str, int]  # of both, only_a and only_b
    difference: Headline
    intervals: Intervals
    documents: int


@dataclass
class Matching:
    """Predicted relations lined up with gold ones. `match` says what the fields mean."""

    records: list[AlignedRecord]
    symmetric: Collection[str]
    strict: bool
    protocol: Sequence[str]
    max_sentence_gap: int
    trained_on: WordedFacts
    # For the report: the lowest score that was kept, and the same predictions from a lower score.
    threshold: float | None = None
    lenient: "Matching | None" = None

    @cached_property
    def relations(self) -> Marking:
        return _relations(self.records)

    @cached_property
    def facts(self) -> FactMatching | None:
        has_facts = any(all_facts(record.gold) for record in self.records)
        return FactMatching(self.records, self.symmetric) if has_facts else None

    def scores(self, intervals: bool = False) -> Scores:
        """Figures from 0 to 1, ready for JSON. `intervals` adds a bootstrap over the documents."""
        scores = self.relations.scores([*self._phrases(), *self.protocol], intervals)
        if any(record.gold.get("model_labelled") for record in self.records):
            scores["agreement"] = True
        if self.strict:
            untyped = [AlignedRecord(r.gold, r.predicted, symmetric=self.symmetric, strict=False) for r in self.records]
            scores["mentions"] = _mention_scores(self.records, untyped, intervals)
            scores["boundaries"] = _relations(untyped).micro("micro_f1", intervals)
            causes = (record.causes_of_misses(self.max_sentence_gap) for record in self.records)
            misses = Counter(cause for missed in causes for cause in missed.values())
            scores["misses"] = {cause: misses[cause] for cause in CAUSE_NAMES}
        if facts := self.facts:
            scores["entity_level"] = facts.scores(self.protocol, self.trained_on, self.strict, intervals)
        return scores

    def _phrases(self) -> Iterator[str]:
        records, symmetric = self.records, ", ".join(sorted(self.symmetric))
        if by_model := sum(bool(record.gold.get("model_labelled")) for record in records):
            yield f"agreement with a model, which labelled {by_model:,} of the {len(records):,} records"
        if self.strict and all(mention.type for record in records for mention in record.gold_mentions):
            yield "strict end-to-end (spans, entity types and relation all right)"
        elif self.strict:
            yield "strict end-to-end (spans and relation right, and entity types where gold has them)"
        elif not_in_gold := sum(len(record.predicted_mentions - record.gold_mentions) for record in records):
            yield f"exact spans, entity types ignored (predicted mentions not in gold: {not_in_gold:,})"
        else:
            yield "gold mentions"
        yield "direction counts"
        yield f"symmetric types counted once: {symmetric}" if symmetric else "no symmetric types"
        if limited := sum("pairs" in record.gold for record in records):
            where = "" if limited == len(records) else f" in {limited:,} of {len(records):,} records"
            ignored = sum(record.unjudged_predictions for record in records)
            yield f"judged pairs only{where} (predictions on other pairs ignored: {ignored:,})"
            if self.strict:
                yield "in those records, a found mention counts only if it overlaps a marked one"
        else:
            yield "all pairs"
        yield "'no relation' earns nothing"
        yield "macro over the types in gold"
        if unanswered := sum(record.predicted is NO_PREDICTION for record in records):
            yield f"no prediction for {unanswered:,} of {len(records):,} records, whose relations count as misses"


def match(
    gold: Iterable[Record],
    predicted: Iterable[Record],
    *,
    symmetric: Collection[str] = (),
    strict: bool = False,
    protocol: Sequence[str] = (),
    max_sentence_gap: int = 0,
    trained_on: WordedFacts = (),
) -> Matching:
    """Line up normalised records for scoring. They hold no negative label, and one spelling of each type.

    A type is symmetric if `symmetric` names it or either side flags it. `strict` is for mentions that were found from
    raw text: it asks for both entity types too, and scores the mentions. `max_sentence_gap` is how many sentences apart
    the system could relate mentions. The phrases of `protocol` end the protocol that every score states.
    `trained_on`, which `worded_facts` makes of the training split, adds Ign F1.
    """
    joined = join(gold, predicted)
    symmetric = {*symmetric, *flagged_symmetric(record for pair in joined for record in pair)}
    records = [AlignedRecord(*pair, symmetric=symmetric, strict=strict) for pair in joined]
    return Matching(records, symmetric, strict, protocol, max_sentence_gap, trained_on)


def compare(a: Matching, b: Matching) -> Comparison:
    """Table 2 of Yu et al. (2015), and B minus A with a paired bootstrap interval over documents.

    Both matchings must come from the same gold records and the same symmetric types.
    """
    found = dict.fromkeys(_PREDICTED_BY.values(), 0)
    false_positives = {"both": 0, "only_a": 0, "only_b": 0}
    for (_, gold, by_a), (_, _, by_b) in zip(a.relations.answers, b.relations.answers, strict=True):
        for claim in {*gold, *by_a, *by_b}:
            (found if claim in gold else false_positives)[_PREDICTED_BY[claim in by_a, claim in by_b]] += 1
    return Comparison(
        a=a.scores(),
        b=b.scores(),
        gold_relations_found=found,
        false_positives=false_positives,
        difference=_difference(a.relations.headline(), b.relations.headline()),
        intervals=central_intervals(map(_difference, a.relations.resampled(), b.relations.resampled())),
        documents=len(a.relations.documents),
    )


def mean_scores(by_split: Mapping[str, Scores]) -> Scores:
    """One split's scores as they are, or the plain mean of several with each under `splits`. Misses are summed."""
    splits = list(by_split.values())
    if len(splits) == 1:
        return splits[0]
    mean: Scores = _means(splits, FIGURE_NAMES)
    mean["protocol"], mean["splits"] = f"plain mean of {', '.join(by_split)}, each under its own protocol", {**by_split}
    if any("agreement" in scores for scores in splits):
        mean["agreement"] = True
    if all("mentions" in scores for scores in splits):
        mean["mentions"] = _means([each["mentions"] for each in splits], ["precision", "recall", "f1", "untyped_f1"])
        mean["boundaries"] = _means([each["boundaries"] for each in splits], ["precision", "recall", "micro_f1"])
        mean["misses"] = {cause: sum(scores["misses"][cause] for scores in splits) for cause in CAUSE_NAMES}
    for part in _NESTED:
        if all(part in scores for scores in splits):
            mean[part] = mean_scores({name: scores[part] for name, scores in by_split.items()})
    return mean


def _means(rows: Sequence[Mapping[str, Any]], figures: Iterable[str]) -> Any:
    return {name: fmean(row[name] for row in rows) for name in figures}


def _difference(a: Headline, b: Headline) -> Headline:
    return cast(Headline, {name: b[name] - a[name] for name in FIGURE_NAMES})


def _relations(records: Sequence[AlignedRecord]) -> Marking:
    return Marking([Answers(document_of(r.gold), r.gold_claims, r.predicted_claims) for r in records])


def _mention_scores(typed: Sequence[AlignedRecord], untyped: Sequence[AlignedRecord], intervals: bool) -> MentionScores:
    with_types, spans = (
        Marking([Answers(document_of(r.gold), r.gold_mentions, dict.fromkeys(r.predicted_mentions)) for r in records])
        for records in (typed, untyped)
    )
    # Where gold has no types at all, the types of wrong mentions would make a table of zeros.
    has_types = any(mention.type for record in typed for mention in record.gold_mentions)
    per_type = {name or UNTYPED: row for name, row in (with_types if has_types else spans).per_type().items()}
    return with_types.micro("f1", intervals) | {"untyped_f1": spans.headline()["micro_f1"], "per_type": per_type}

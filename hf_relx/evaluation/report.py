"""One self-contained HTML page of scores, plots and errors."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from hf_relx.data.atomic import replacing
from hf_relx.data.record import Record, Span, span_of
from hf_relx.data.rendering import render
from hf_relx.data.scores import CAUSE_NAMES, FIGURE_NAMES, Scores, TypeScores
from hf_relx.evaluation.figures import THRESHOLDS, ScoredPredictions, reliability_bins, threshold_curve, type_scores
from hf_relx.evaluation.mistakes import Mistake, confusion_matrix, find_mistakes, spread
from hf_relx.evaluation.scorer import Matching, mean_scores
from hf_relx.text.layout import sentences_of

MAX_LISTED_ERRORS = 500
MAX_CURVE_POINTS = 400
MAX_WEAKEST_TYPES = 3
CONTEXT = 250

# A word's start and end, and how hard it pushed toward the model's decision.
WordWeight = tuple[int, int, float]
# Gives the weights for a predicted record and the indexes of two of its entities.
Explain = Callable[[Record, int, int], list[WordWeight]]


class Stretch(NamedTuple):
    """Text that is marked alike throughout, so that marks may nest and overlap."""

    text: str
    inside: tuple[str, ...] = ()  # "head", "tail" or both
    ends: tuple[str, ...] = ()  # those of them that end here
    weight: float = 0.0


class _Section:
    """One split, scored one way."""

    def __init__(self, title: str, matching: Matching, explain: Explain | None) -> None:
        self.title, self.records, self.documents = title, len(matching.records), len(matching.relations.documents)
        self.scores = matching.scores(intervals=True)
        judged, mistakes = matching.relations.judged_predictions(), find_mistakes(matching)
        self.weakest, self.causes = _weakest_types(self.scores), _causes_of_misses(self.scores, mistakes)

        self.threshold, counts = matching.threshold, self.scores["counts"]
        considered = (matching.lenient or matching).relations.judged_predictions()
        has_scores = considered and len(judged) == counts["predicted"]
        self.curve = _precision_recall(considered, counts["gold"]) if has_scores else []
        self.by_threshold = {each: _scores_from(each, considered, counts["gold"]) for each in _thresholds(matching)}
        self.bins = reliability_bins(judged) if "calibration_error" in self.scores else []
        self.matrix = confusion_matrix(mistakes, self.scores["per_type"])

        self.errors = {mistake: _shown(mistake, explain) for mistake in spread(mistakes, MAX_LISTED_ERRORS)}
        self.is_shaded = any(stretch.weight for stretch in chain(*self.errors.values()))
        # These count all errors, listed or not.
        self.error_groups = Counter((mistake.kind, mistake.types) for mistake in mistakes)
        self.error_types = Counter(name for mistake in mistakes for name in mistake.types)
        self.error_kinds = Counter(mistake.kind for mistake in mistakes)


def write_report(
    path: Path,
    matchings: Mapping[str, Matching],
    *,
    title: str,
    explain: Explain | None = None,
    end_to_end: Mapping[str, Matching] | None = None,
) -> None:
    """Write the page, with a section for each split. `end_to_end` adds the splits as scored from raw text."""
    settings = {", with gold mentions": matchings, ", from raw text": end_to_end} if end_to_end else {"": matchings}
    sections: list[_Section] = []
    means = {}
    for setting, splits in settings.items():
        by_split = {name: _Section(name + setting, matching, explain) for name, matching in splits.items()}
        sections += by_split.values()
        if len(by_split) > 1:
            scores = {name: section.scores for name, section in by_split.items()}
            means[f"Mean of the splits{setting}"] = mean_scores(scores)
    values = {"title": title, "sections": sections, "means": means, "figure_names": FIGURE_NAMES}
    with replacing(path) as scratch:
        scratch.write_text(render("evaluation/templates/report.html.jinja", **values), encoding="utf-8")


def _weakest_types(scores: Scores) -> list[str]:
    below = {name: row for name, row in scores["per_type"].items() if row["gold"] and row["f1"] < scores["micro_f1"]}
    return sorted(below, key=lambda name: (below[name]["f1"], -below[name]["gold"]))[:MAX_WEAKEST_TYPES]


def _causes_of_misses(scores: Scores, mistakes: Sequence[Mistake]) -> Counter[str]:
    if "misses" in scores:
        return Counter({CAUSE_NAMES[cause]: count for cause, count in scores["misses"].items()})
    return Counter(mistake.kind for mistake in mistakes if mistake.gold)


def _thresholds(matching: Matching) -> list[float]:
    """Round ones and the one in use. Of lower ones, nothing is known without the lenient predictions."""
    in_use = matching.threshold or 0.0
    return sorted({in_use, *(each for each in THRESHOLDS if matching.lenient or each > in_use)})


def _scores_from(threshold: float, judged: ScoredPredictions, gold: int) -> TypeScores:
    kept = [is_right for score, is_right in judged if score >= threshold]
    return type_scores(gold, len(kept), sum(kept))


def _precision_recall(judged: ScoredPredictions, gold: int) -> list[tuple[float, float]]:
    """(recall, precision) by rising threshold."""
    curve = [(correct / max(gold, 1), correct / kept) for _, kept, correct in threshold_curve(judged)]
    step = len(curve) // MAX_CURVE_POINTS + 1
    return [*curve[::step], curve[-1]]


def _shown(mistake: Mistake, explain: Explain | None) -> list[Stretch]:
    """Its excerpt, which is explained if the model scored its pair."""
    gold, predicted = mistake.record.gold, mistake.record.predicted
    head, tail = mistake.main_claim.head.span, mistake.main_claim.tail.span
    weights = []
    if explain and head != tail and mistake.kind != "sentence break":
        indexes = {span_of(entity): index for index, entity in enumerate(predicted.get("entities", []))}
        if head in indexes and tail in indexes:
            weights = explain(predicted, indexes[head], indexes[tail])
    return excerpt(predicted if "sentences" in predicted else gold, head, tail, weights)


def excerpt(record: Record, head: Span, tail: Span, weights: Sequence[WordWeight] = ()) -> list[Stretch]:
    """The mentions' sentences, less whatever lies over CONTEXT characters from the start and the end of both."""
    edges, mentions = sorted({*head, *tail}), {"head": head, "tail": tail}
    touched = [(start, end) for start, end in sentences_of(record, "en") if start < edges[-1] and edges[0] < end]
    first, last = min(chain(edges, *touched)), max(chain(edges, *touched))
    between = pairwise([first - CONTEXT, *edges, last + CONTEXT])
    gaps = [(before + CONTEXT, after - CONTEXT) for before, after in between if after - before > 2 * CONTEXT]
    word_edges = [edge for start, end, _ in weights for edge in (start, end) if first < edge < last]
    cuts = [edge for edge in word_edges if not any(start < edge < end for start, end in gaps)]
    return [
        Stretch(" […] ")
        if (left, right) in gaps
        else Stretch(
            record["text"][left:right],
            inside=tuple(role for role, (start, end) in mentions.items() if start <= left < end),
            ends=tuple(role for role, (_, end) in mentions.items() if end == right),
            weight=sum(weight for start, end, weight in weights if start <= left < end),
        )
        for left, right in pairwise(sorted({first, last, *edges, *chain(*gaps), *cuts}))
    ]

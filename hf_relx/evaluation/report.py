"""One self-contained HTML page of scores, plots and errors."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from hf_relx.data.atomic import replacing
from hf_relx.data.record import Record

from .alignment import Claim, span_of
from .calibration import reliability_bins, threshold_curve
from .excerpts import excerpt
from .mistakes import Mistake, confusion_matrix, find_mistakes, spread
from .scorer import Matching, mean_scores
from .tables import FIGURE_NAMES, percent

Explain = Callable[[Record, int, int], list[tuple[int, int, float]]]

MAX_LISTED_ERRORS = 500
MAX_CURVE_POINTS = 400
MAX_QUOTED_CHARACTERS = 80


def write_report(path: Path, matchings: Mapping[str, Matching], *, title: str, explain: Explain | None = None) -> None:
    """Write the page, with a section for each split.

    `explain(predicted_record, head, tail)` gives (start, end, weight) spans, where a positive weight pushed toward
    the model's decision for that pair. It is called only for the errors that the page lists.
    """
    splits = {name: _split(matching, explain) for name, matching in matchings.items()}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, thousands="{:,}".format)
    overall = mean_scores({name: split["scores"] for name, split in splits.items()})
    page = environment.get_template("report.html.jinja").render(
        title=title, splits=splits, overall=overall, figure_names=FIGURE_NAMES
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _split(matching: Matching, explain: Explain | None) -> dict[str, Any]:
    scores, judged = matching.scores(intervals=True), matching.judged_predictions()
    mistakes = find_mistakes(matching.records)
    errors = [_error(mistake, explain) for mistake in spread(mistakes, MAX_LISTED_ERRORS)]
    return {
        "scores": scores,
        "records": len(matching.records),
        "documents": len(matching.counts.documents),
        "matrix": confusion_matrix(mistakes, scores["per_type"]),
        "curve": _precision_recall(judged, scores["counts"]),
        "bins": reliability_bins(judged) if "calibration_error" in scores else [],
        "errors": errors,
        "error_count": len(mistakes),
        "error_types": Counter(name for error in errors for name in error["types"]),
        "error_kinds": Counter(error["kind"] for error in errors),
    }


def _precision_recall(judged: list[tuple[float, bool]], counts: dict[str, int]) -> list[tuple[float, float]]:
    """(recall, precision) by rising threshold, or nothing unless every prediction has a score."""
    if not judged or len(judged) < counts["predicted"]:
        return []
    curve = [(correct / max(counts["gold"], 1), correct / kept) for _, kept, correct in threshold_curve(judged)]
    return [*curve[:: len(curve) // MAX_CURVE_POINTS + 1], curve[-1]]


def _error(mistake: Mistake, explain: Explain | None) -> dict[str, Any]:
    record, marked = mistake.record, mistake.claims[0]
    weights = []
    if explain and record.predicted and (indexes := _predicted_indexes(mistake, record.predicted)):
        weights = explain(record.predicted, *indexes)
    pieces = excerpt(record.gold, marked.head, marked.tail, weights)
    sides = {"model": mistake.predicted, "gold": mistake.gold}
    return {
        "id": str(record.gold["id"]),
        "kind": mistake.kind,
        "score": mistake.score,
        "types": {claim.type for claim in mistake.claims},
        "claims": {side: _quoted(claim, record.gold["text"]) for side, claim in sides.items() if claim},
        "pieces": pieces,
        "heaviest": max(abs(piece.weight) for piece in pieces),
    }


def _predicted_indexes(mistake: Mistake, predicted: Record) -> tuple[int, int] | None:
    """The pair as the model saw it. It never saw a mention that its tagger missed, or a mention with itself."""
    if mistake.predicted:
        relation = mistake.record.predicted_claims[mistake.predicted]
        return relation["head"], relation["tail"]
    claim = mistake.claims[0]
    spans = [span_of(entity) for entity in predicted["entities"]]
    if claim.head == claim.tail or claim.head not in spans or claim.tail not in spans:
        return None
    return spans.index(claim.head), spans.index(claim.tail)


def _quoted(claim: Claim, text: str) -> dict[str, str]:
    quoted = {"type": claim.type}
    for role, (start, end), entity_type in zip(("head", "tail"), claim[:2], claim.entity_types, strict=True):
        words = text[start : min(end, start + MAX_QUOTED_CHARACTERS)] + "…" * (end - start > MAX_QUOTED_CHARACTERS)
        quoted[role] = f"{words} ({entity_type})" if entity_type else words
    return quoted

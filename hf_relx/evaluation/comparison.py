"""Two systems on one gold set: where each is right, and whether their F1 differs by more than chance."""

from collections import Counter
from typing import Any

from .counts import HEADLINE, central_intervals
from .scorer import Matching
from .tables import FIGURE_NAMES, format_protocol, format_table, percent

_AGREEMENT = {(True, True): "both", (True, False): "only_a", (False, True): "only_b", (False, False): "neither"}


def compare(a: Matching, b: Matching) -> dict[str, Any]:
    """Table 2 of Yu et al. (2015), and B minus A with a paired bootstrap interval over documents.

    Both matchings must come from the same gold records and the same symmetric types.
    """
    found = Counter(dict.fromkeys(_AGREEMENT.values(), 0))
    invented = Counter(both=0, only_a=0, only_b=0)
    for ours, theirs in zip(a.records, b.records, strict=True):
        if ours.gold_claims.keys() != theirs.gold_claims.keys():
            raise ValueError("the two matchings differ in their gold relations or their symmetric types")
        for claim in {*ours.gold_claims, *ours.predicted_claims, *theirs.predicted_claims}:
            agreement = _AGREEMENT[claim in ours.predicted_claims, claim in theirs.predicted_claims]
            (found if claim in ours.gold_claims else invented)[agreement] += 1
    scores_a, scores_b = a.scores(), b.scores()
    paired = map(_difference, a.counts.resampled(), b.counts.resampled())
    return {
        "a": scores_a,
        "b": scores_b,
        "gold_relations_found": dict(found),
        "false_positives": dict(invented),
        "difference": _difference(scores_a, scores_b),
        "intervals": central_intervals(paired) if a.counts.can_resample else {},
        "documents": len(a.counts.documents),
    }


def format_comparison(comparison: dict[str, Any]) -> str:
    a, b, intervals = comparison["a"], comparison["b"], comparison["intervals"]
    found = {name: f"{count:,}" for name, count in comparison["gold_relations_found"].items()}
    agreement = [
        ["gold relations", "B right", "B wrong"],
        ["A right", found["both"], found["only_a"]],
        ["A wrong", found["only_b"], found["neither"]],
    ]
    figures = [["", "A", "B", "B - A", "95% interval"]]
    for name, label in FIGURE_NAMES.items():
        interval = " to ".join(map(_signed, intervals[name])) if intervals else "none"
        figures.append([label, percent(a[name]), percent(b[name]), _signed(comparison["difference"][name]), interval])
    protocols = {"Protocol": a} if a["protocol"] == b["protocol"] else {"Protocol of A": a, "Protocol of B": b}
    return "\n\n".join(
        [
            format_table(agreement),
            "False positives: {only_a:,} by A alone, {only_b:,} by B alone, {both:,} by both.".format_map(
                comparison["false_positives"]
            ),
            format_table(figures),
            _verdict(comparison),
            *(format_protocol(scores["protocol"], label) for label, scores in protocols.items()),
        ]
    )


def _difference(a: dict[str, Any], b: dict[str, Any]) -> dict[str, float]:
    return {name: b[name] - a[name] for name in HEADLINE}


def _signed(figure: float) -> str:
    return f"{100 * figure:+.2f}"


def _verdict(comparison: dict[str, Any]) -> str:
    if not comparison["intervals"]:
        return "An interval needs at least two documents."
    low, high = comparison["intervals"]["micro_f1"]
    finding = "favours B" if low > 0 else "favours A" if high < 0 else "includes zero"
    return f"The micro-F1 interval {finding} (paired bootstrap over {comparison['documents']:,} documents)."

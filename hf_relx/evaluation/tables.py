"""Scores as terminal text."""

import textwrap
from collections.abc import Sequence
from typing import Any

from .counts import HEADLINE, KINDS

FIGURE_NAMES = dict(
    zip(HEADLINE, ("precision", "recall", "micro-F1", "macro-precision", "macro-recall", "macro-F1"), strict=True)
)


def format_scores(scores: dict[str, Any]) -> str:
    """Lay out what `Matching.scores` or `mean_scores` returns, in percent."""
    if "splits" in scores:
        sections = {**scores["splits"], "mean": {name: scores[name] for name in (*HEADLINE, "protocol")}}
        return "\n\n".join(f"== {printable(name)} ==\n{format_scores(split)}" for name, split in sections.items())
    blocks = [_type_table(scores)] if scores.get("per_type") else []
    blocks.append(_headline_table(scores))
    if "calibration_error" in scores:
        blocks.append(f"Expected calibration error: {scores['calibration_error']:.3f}")
    return "\n\n".join([*blocks, format_protocol(scores["protocol"])])


def format_protocol(protocol: str, label: str = "Protocol") -> str:
    return textwrap.fill(f"{label}: {printable(protocol)}", 100, subsequent_indent="  ", break_on_hyphens=False)


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def percent(figure: float) -> str:
    return f"{100 * figure:.2f}"


def printable(text: str) -> str:
    """Spell out control characters, which in a label would break the table or drive the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _type_table(scores: dict[str, Any]) -> str:
    total = {"precision": scores["precision"], "recall": scores["recall"], "f1": scores["micro_f1"], **scores["counts"]}
    rows = [
        [
            printable(name),
            *(percent(row[figure]) for figure in ("precision", "recall", "f1")),
            *(f"{row[kind]:,}" for kind in KINDS),
        ]
        for name, row in [*scores["per_type"].items(), ("all (micro)", total)]
    ]
    return format_table([["type", "precision", "recall", "F1", *KINDS], *rows])


def _headline_table(scores: dict[str, Any]) -> str:
    rows = [[label, percent(scores[name])] for name, label in FIGURE_NAMES.items()]
    if intervals := scores.get("intervals"):
        ranges = [" to ".join(map(percent, intervals[name])) for name in FIGURE_NAMES]
        rows = [["", "score", "95% interval"], *([*row, span] for row, span in zip(rows, ranges, strict=True))]
    return format_table(rows)

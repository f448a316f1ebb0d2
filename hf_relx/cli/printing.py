"""Tables, scores and comparisons on the terminal."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hf_relx.data.rendering import printable
from hf_relx.data.scores import CAUSE_NAMES, FIGURE_NAMES, Counts, Intervals, Scores, TypeScores, percent
from hf_relx.evaluation.scorer import Comparison

# Output that goes to a file or a pipe is not wrapped.
_UNWRAPPED_WIDTH = 10_000
_TEXT_WIDTH = 100


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: Sequence[int] = (0,)) -> None:
    """Print to standard output. Text columns are aligned to the left, and the others, with figures, to the right."""
    columns = [
        Column(Text(printable(title)), justify="left" if index in text_columns else "right", overflow="fold")
        for index, title in enumerate(header)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        # As Text, brackets in a label are not taken for rich's markup.
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED_WIDTH
    console.print(table)


def print_scores(scores: Scores) -> None:
    """Print what `Matching.scores` or `mean_scores` returns, with its `end_to_end` if it has one."""
    if "splits" in scores:
        for name, split in scores["splits"].items():
            print(f"== {printable(name)} ==\n")
            print_scores(split)
            print()
        print("== mean ==\n")
    if "end_to_end" in scores:
        print("-- With gold mentions --\n")
        _print_figures(scores)
        print("\n-- From raw text (end to end) --\n")
        _print_figures(scores["end_to_end"])
    else:
        _print_figures(scores)


def print_comparison(comparison: Comparison) -> None:
    a, b, intervals = comparison["a"], comparison["b"], comparison["intervals"]
    found, false_positives = comparison["gold_relations_found"], comparison["false_positives"]
    print_table(
        ["gold relations", "B right", "B wrong"],
        [
            ["A right", f"{found['both']:,}", f"{found['only_a']:,}"],
            ["A wrong", f"{found['only_b']:,}", f"{found['neither']:,}"],
        ],
    )
    print(
        "\nFalse positives: {only_a:,} by A alone, {only_b:,} by B alone, {both:,} by both.\n".format(**false_positives)
    )
    rows = []
    for name, label in FIGURE_NAMES.items():
        interval = " to ".join(map(_signed, intervals[name])) if intervals else "none"
        rows.append([label, percent(a[name]), percent(b[name]), _signed(comparison["difference"][name]), interval])
    print_table(["", "A", "B", "B - A", "95% interval"], rows)
    print(f"\n{_verdict(comparison)}\n")
    if a["protocol"] == b["protocol"]:
        _print_protocol("Protocol", a)
    else:
        _print_protocol("Protocol of A", a)
        _print_protocol("Protocol of B", b)


def _print_figures(scores: Scores) -> None:
    if scores.get("per_type"):
        _print_types("relation type", scores["per_type"])
    if scores.get("mentions", {}).get("per_type"):
        _print_types("entity type", scores["mentions"]["per_type"])
    _print_headline(scores)
    if "misses" in scores:
        rows = [[label, f"{scores['misses'][cause]:,}"] for cause, label in CAUSE_NAMES.items()]
        print_table(["cause of a miss", "relations"], rows)
        print()
    if "calibration_error" in scores:
        print(f"Expected calibration error: {scores['calibration_error']:.3f}")
    _print_protocol("Protocol", scores)
    if "entity_level" in scores:
        print("\nEntity level (each fact once):\n")
        _print_figures(scores["entity_level"])


def _print_types(title: str, per_type: Mapping[str, TypeScores]) -> None:
    rows = []
    for name, row in per_type.items():
        figures = [percent(row["precision"]), percent(row["recall"]), percent(row["f1"])]
        rows.append([name, *figures, f"{row['gold']:,}", f"{row['predicted']:,}", f"{row['correct']:,}"])
    print_table([title, "precision", "recall", "F1", "gold", "predicted", "correct"], rows)
    print()


def _print_headline(scores: Scores) -> None:
    rows = [
        [label, percent(scores[name]), _interval(scores.get("intervals"), name), _counts(scores.get("counts"), name)]
        for name, label in FIGURE_NAMES.items()
    ]
    for label, part, name in [
        ("micro-F1, boundaries only", scores.get("boundaries"), "micro_f1"),
        ("micro-F1, pair only", scores.get("pair_only"), "micro_f1"),
        ("micro-F1, entities by most mentions", scores.get("by_most_mentions"), "micro_f1"),
        ("mention F1", scores.get("mentions"), "f1"),
    ]:
        if part:
            interval, counts = _interval(part.get("intervals"), name), _counts(part.get("counts"), name)
            rows.append([label, percent(cast(dict, part)[name]), interval, counts])
    if "mentions" in scores:
        rows.append(["mention F1, types ignored", percent(scores["mentions"]["untyped_f1"]), "", ""])
    if "ign_f1" in scores:
        rows.append(["Ign F1", percent(scores["ign_f1"]), "", ""])
    header = ["", "agreement" if "agreement" in scores else "score", "95% interval", "counts"]
    filled = [column for column in range(len(header)) if any(row[column] for row in rows)]
    print_table([header[column] for column in filled], [[row[column] for column in filled] for row in rows])
    print()


def _interval(intervals: Intervals | None, figure: str) -> str:
    return " to ".join(map(percent, intervals[figure])) if intervals else ""


def _counts(counts: Counts | None, figure: str) -> str:
    if not counts or figure.startswith("macro"):
        return ""
    if figure == "precision":
        return f"{counts['correct']:,} of {counts['predicted']:,} predicted"
    if figure == "recall":
        return f"{counts['correct']:,} of {counts['gold']:,} gold"
    return f"{counts['gold']:,} gold"


def _print_protocol(label: str, scores: Scores) -> None:
    line = f"{label}: {printable(scores['protocol'])}"
    print(textwrap.fill(line, _TEXT_WIDTH, subsequent_indent="  ", break_on_hyphens=False))


def _signed(figure: float) -> str:
    return f"{100 * figure:+.2f}"


def _verdict(comparison: Comparison) -> str:
    if not comparison["intervals"]:
        return "An interval needs at least two documents."
    low, high = comparison["intervals"]["micro_f1"]
    if low > 0:
        finding = "favours B"
    elif high < 0:
        finding = "favours A"
    else:
        finding = "includes zero"
    return f"The micro-F1 interval {finding} (paired bootstrap over {comparison['documents']:,} documents)."

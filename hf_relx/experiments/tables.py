"""An experiment's outcomes as JSON, Markdown and a plot."""

import json
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from matplotlib.figure import Figure

from hf_relx.data.atomic import replacing
from hf_relx.hub.card import as_text

from .run import Outcome

Cell = dict[str, Any]
_FIGURES = ("precision", "recall", "f1")


def write_tables(stem: Path, outcomes: list[Outcome], metric: str) -> str:
    """Write `stem` with the suffixes .json, .md and .png, and return the Markdown."""
    cells = [cell for outcome in outcomes for schema in outcome.schemas for cell in _cells(outcome, schema, metric)]
    variants = [
        {
            "name": o.variant.name,
            "column": o.variant.column,
            "chosen": o.chosen,
            "grid": o.grid_scores,
            "runs": o.folders,
        }
        for o in outcomes
    ]
    markdown = _markdown(cells, outcomes, metric)
    document = json.dumps({"metric": metric, "cells": cells, "variants": variants}, indent=2) + "\n"
    for suffix, text in ((".json", document), (".md", markdown)):
        with replacing(stem.with_suffix(suffix)) as scratch:
            scratch.write_text(text, encoding="utf-8")
    with replacing(stem.with_suffix(".png")) as scratch:
        _plot(cells, metric).savefig(scratch, format="png", dpi=150)
    return markdown


def _spread(values: list[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "sd": stdev(values) if len(values) > 1 else None, "values": values}


def _cells(outcome: Outcome, schema: str, metric: str) -> list[Cell]:
    """A cell for each split, and one for the mean of several test splits."""
    runs = [run["scores"][schema] for run in outcome.runs]
    tests = [split for split in runs[0] if split.startswith("test")]
    groups = {split: [split] for split in runs[0] if split != "train"} | ({"mean": tests} if len(tests) > 1 else {})
    cells, average = [], "macro_" * (metric == "macro_f1")
    for name, splits in groups.items():
        cell: Cell = {"row": outcome.variant.name, "column": outcome.variant.column, "schema": schema, "split": name}
        for key, figure in zip(_FIGURES, (f"{average}precision", f"{average}recall", metric), strict=True):
            cell[key] = _spread([fmean(run[split][figure] for split in splits) for run in runs])
        if "train" in runs[0] and name != "validation":
            cell["train_gap"] = fmean(run["train"][metric] for run in runs) - cell["f1"]["mean"]
        published = outcome.variant.published.get(name, ())
        cell["published"] = dict(zip(_FIGURES, published)) if isinstance(published, tuple) else {"f1": published}  # noqa: B905
        cell["protocol"] = runs[0][splits[0]]["protocol"]
        cell["parameters"] = outcome.runs[0]["parameters"]
        cells.append(cell)
    return cells


def _markdown(cells: list[Cell], outcomes: list[Outcome], metric: str) -> str:
    rows, headings, placed = _layout(cells)
    lines = [f"{metric} in percent: mean ± standard deviation over the seeds.", ""]
    summary = [[row, *(_figure(placed[row, h], "f1") if (row, h) in placed else "" for h in headings)] for row in rows]
    lines += _table(["", *headings], summary)
    details = [
        [
            *(row, heading, _figure(cell, "precision"), _figure(cell, "recall"), len(cell["f1"]["values"])),
            *(f"{100 * cell['train_gap']:.1f}" if "train_gap" in cell else "", f"{cell['parameters']:,}"),
        ]
        for (row, heading), cell in placed.items()
        if cell["split"] != "validation"
    ]
    lines += _table(["", "", "Precision", "Recall", "Seeds", "Training F1 minus test F1", "Parameters"], details)
    for outcome in outcomes:
        if outcome.chosen:
            name = f"{outcome.variant.name} {outcome.variant.column}".strip()
            lines.append("- " + as_text(f"{name}: validation chose {json.dumps(outcome.chosen)}"))
    protocols = dict.fromkeys((cell["schema"], cell["protocol"]) for cell in cells)
    lines += ["- " + as_text(f"Protocol for {schema}: {protocol}") for schema, protocol in protocols]
    return "\n".join(lines) + "\n"


def _layout(cells: list[Cell]) -> tuple[list[str], list[str], dict[tuple[str, str], Cell]]:
    placed = {(cell["row"], f"{cell['column']} {cell['schema']} {cell['split']}".strip()): cell for cell in cells}
    return list(dict.fromkeys(row for row, _ in placed)), list(dict.fromkeys(heading for _, heading in placed)), placed


def _figure(cell: Cell, name: str) -> str:
    mean, sd = cell[name]["mean"], cell[name]["sd"]
    text = f"{100 * mean:.1f}" + ("" if sd is None else f" ± {100 * sd:.1f}")
    return f"{text} (published {cell['published'][name]})" if name in cell["published"] else text


def _table(header: list[str], rows: list[list[Any]]) -> list[str]:
    lines = [f"| {' | '.join(map(as_text, row))} |" for row in (header, *rows)]
    return [lines[0], "|---" * len(header) + "|", *lines[1:], ""]


def _plot(cells: list[Cell], metric: str) -> Figure:
    """A panel for each column: the mean and standard deviation of each row, and its seeds as small dots."""
    rows, headings, placed = _layout(cells)
    across = min(len(headings), 4) or 1
    down = -(-len(headings) // across) or 1
    figure = Figure(figsize=(2 + 3 * across, down * (1.2 + 0.4 * len(rows))), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for panel, heading in zip(panels, headings, strict=False):
        for height, row in enumerate(rows):
            if cell := placed.get((row, heading)):
                f1 = cell["f1"]
                panel.errorbar(100 * f1["mean"], height, xerr=100 * (f1["sd"] or 0), fmt="o", color="C0", capsize=3)
                panel.plot([100 * value for value in f1["values"]], [height] * len(f1["values"]), ".", color="grey")
        panel.set_title(heading, fontsize=10, parse_math=False)
        panel.set_xlabel(f"{metric}, %")
        panel.set_yticks(range(len(rows)), rows, parse_math=False)
        panel.set_ylim(len(rows) - 0.5, -0.5)
    for panel in panels[len(headings) :]:
        panel.set_visible(False)
    return figure

"""The cells of an experiment's table: each variant's figures on each split, over its seeds."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Literal, NotRequired, TypedDict

from hf_relx.data.scores import Scores
from hf_relx.experiments.run import Outcome

Figure = Literal["precision", "recall", "f1"]
FIGURES: tuple[Figure, ...] = ("precision", "recall", "f1")
# Added to a split's name for its figures from raw text.
RAW_TEXT = " from raw text"


class Spread(TypedDict):
    mean: float
    sd: float | None
    values: list[float]


class Cell(TypedDict):
    row: str
    column: str
    schema: str
    split: str
    precision: Spread
    recall: Spread
    f1: Spread
    # Training F1 minus this cell's.
    train_gap: NotRequired[float]
    # In percent.
    published: dict[Figure, float]
    protocol: str
    parameters: int


def cells_of(outcome: Outcome, schema: str, metric: str) -> Iterator[Cell]:
    """A cell for each split and one for the mean of several test splits, with gold mentions and from raw text."""
    runs = [run["scores"][schema] for run in outcome.runs]
    groups = {split: [split] for split in runs[0] if split != "train"}
    if len(tests := [split for split in runs[0] if split.startswith("test")]) > 1:
        groups["mean"] = tests
    for name, splits in groups.items():
        by_seed = [[run[split] for split in splits] for run in runs]
        cell = _cell(outcome, schema, name, by_seed, metric)
        if "train" in runs[0] and name != "validation":
            cell["train_gap"] = fmean(_figures(run["train"], metric)["f1"] for run in runs) - cell["f1"]["mean"]
        yield cell
        if "end_to_end" in by_seed[0][0]:
            raw = [[scores["end_to_end"] for scores in seed] for seed in by_seed]
            yield _cell(outcome, schema, name + RAW_TEXT, raw, metric)


def _cell(outcome: Outcome, schema: str, split: str, by_seed: Sequence[Sequence[Scores]], metric: str) -> Cell:
    def spread(figure: Figure) -> Spread:
        values = [fmean(_figures(scores, metric)[figure] for scores in seed) for seed in by_seed]
        return Spread(mean=fmean(values), sd=stdev(values) if len(values) > 1 else None, values=values)

    published = outcome.variant.published.get(split, ())
    return Cell(
        row=outcome.variant.name,
        column=outcome.variant.column,
        schema=schema,
        split=split,
        precision=spread("precision"),
        recall=spread("recall"),
        f1=spread("f1"),
        published=dict(zip(FIGURES, published, strict=False)) if isinstance(published, tuple) else {"f1": published},
        protocol=by_seed[0][0]["protocol"],
        parameters=outcome.runs[0]["parameters"],
    )


def _figures(scores: Scores, metric: str) -> Mapping[Figure, float]:
    if metric == "macro_f1":
        return {"precision": scores["macro_precision"], "recall": scores["macro_recall"], "f1": scores["macro_f1"]}
    return {"precision": scores["precision"], "recall": scores["recall"], "f1": scores["micro_f1"]}

"""What a training run reports, as results.json holds it. It has no path and no text from the data."""

from typing import TypedDict

from hf_relx.data.scores import Scores


class DataSummary(TypedDict):
    """One schema's training data."""

    records: int
    documents: int
    relations: int
    # The share of its relations that are between candidate pairs and can be learnt.
    within_reach: float
    # Further records, labelled by a teacher or a language model.
    model_labelled_records: int
    validation_held_out: bool


class RunResults(TypedDict):
    repository: str | None
    credit: str | None
    # Those of the model that training started from, and of the models before it.
    inherited_credits: list[str]
    license: str | None
    # The Hub id of what training started from.
    base_model: str | None
    settings: dict[str, object]
    data: dict[str, DataSummary]
    parameters: int
    best_epoch: int
    # Each epoch's losses, validation F1 and seconds, by name.
    history: list[dict[str, float]]
    # By schema and then by split.
    scores: dict[str, dict[str, Scores]]
    seconds: float


def shown_splits(splits: dict[str, Scores]) -> dict[str, Scores]:
    """The test splits, or whatever was scored if there are none."""
    return {name: scores for name, scores in splits.items() if name.startswith("test")} or splits

"""Score a split during training, on any number of processes, and calibrate a schema on it."""

from dataclasses import replace
from typing import Any

import numpy as np
from accelerate import Accelerator
from accelerate.utils import gather_object
from scipy.special import log_softmax

from hf_relx.data.record import Record
from hf_relx.evaluation.calibration import fit_temperature, operating_points
from hf_relx.evaluation.scorer import Matching, match
from hf_relx.models.modeling import IGNORED, RelxModel
from hf_relx.models.processing import RelxProcessor
from hf_relx.models.schema import NO_RELATION, Schema
from hf_relx.models.scoring import ScoredPairs, choose_labels, decode, score_batch, scoring_batches

from .features import RowStore


class ScoredSplit:
    """Gold records with their encoded rows."""

    def __init__(self, records: list[Record], rows: RowStore, schema: Schema, protocol: list[str]) -> None:
        self.records, self.schema, self.protocol = records, schema, protocol
        self.batches = list(scoring_batches(rows))
        self.labels = np.array([label for batch in self.batches for row in batch for label in row["labels"]], dtype=int)

    def score(self, model: RelxModel, processor: RelxProcessor, accelerator: Accelerator) -> ScoredPairs:
        """Whole batches are dealt out and none is padded, so the result is the same for any number of processes."""
        model.eval()
        mine = range(accelerator.process_index, len(self.batches), accelerator.num_processes)
        scored = dict(gather_object([(i, score_batch(model, processor, self.batches[i])) for i in mine]))
        return ScoredPairs.joined([scored[index] for index in range(len(self.batches))])

    def matching(self, scored: ScoredPairs, schema: Schema | None = None) -> Matching:
        predictions = decode(self.records, scored, schema or self.schema)
        return match(self.records, predictions, symmetric=self.schema.symmetric, protocol=self.protocol)

    def fit_margin(self, scored: ScoredPairs, most: float) -> float:
        """Give the schema the best of three margins, and return its F1. A finer search would fit noise."""
        f1 = {
            margin: self.matching(scored, replace(self.schema, margin=margin)).scores()["micro_f1"]
            for margin in dict.fromkeys((0.0, most / 2, most))
        }
        self.schema.margin = max(f1, key=f1.__getitem__)
        return f1[self.schema.margin]

    def loss(self, scored: ScoredPairs) -> float:
        known = np.flatnonzero(self.labels != IGNORED)
        return float(-log_softmax(scored.logits, axis=1)[known, self.labels[known]].sum() / max(len(known), 1))

    def calibrate(self, scored: ScoredPairs, max_margin: float) -> dict[str, Any]:
        """Fit the schema's margin, temperature and operating points, and return the scores that they give."""
        self.fit_margin(scored, max_margin)
        predicted = choose_labels(scored.logits, self.schema.margin)
        related = predicted != NO_RELATION
        right = predicted == self.labels
        self.schema.temperature = fit_temperature(scored.logits[related], predicted[related], right[related])
        matching = self.matching(scored)
        scores = matching.scores()
        self.schema.operating_points = operating_points(matching.judged_predictions(), scores["counts"]["gold"])
        return scores

    def final_scores(self, scored: ScoredPairs) -> dict[str, Any]:
        raw = self.matching(scored, replace(self.schema, temperature=1.0)).scores()
        return {**self.matching(scored).scores(), "uncalibrated_error": raw.get("calibration_error")}

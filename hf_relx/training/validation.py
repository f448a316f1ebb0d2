"""Score a split during training, on any number of processes, and calibrate a head on it."""

from functools import cached_property
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hf_relx.bulk.evaluate import match_predictions
from hf_relx.data.record import Record, without_mentions
from hf_relx.data.schema import Calibration
from hf_relx.data.scores import Scores
from hf_relx.evaluation.figures import Marking
from hf_relx.evaluation.scorer import Matching
from hf_relx.extraction.backend import in_chunks
from hf_relx.extraction.decision import Proposals, accept, propose, with_relations
from hf_relx.extraction.pairs import PairScorer
from hf_relx.extraction.predictor import HeadPredictor
from hf_relx.extraction.screening import Screen, fit_screening
from hf_relx.features.batch import Row
from hf_relx.features.featurizer import MAX_ROW_PAIRS
from hf_relx.models.glue.launch import divided
from hf_relx.training.calibration import Judged, fit_calibration
from hf_relx.training.data.rows import cached_pair_rows
from hf_relx.training.loop.epochs import Validation

# A calibration is fitted to the likeliest proposals, this many for each gold relation, however low their logits lie.
_PROPOSALS_PER_RELATION = 3


class Proposed(NamedTuple):
    # With the mentions that the proposals point at.
    records: list[Record]
    proposals: Proposals
    raw_text: bool


class ScoredSplit:
    """Gold records, and the model that is being trained."""

    def __init__(self, gold: list[Record], predictor: HeadPredictor, protocol: list[str], *, workers: int) -> None:
        self.gold, self.predictor, self.protocol, self._workers = gold, predictor, protocol, workers
        self._scorer = PairScorer(predictor.featurizer, predictor.backend, predictor.index)
        self._gold_count = sum(len(record["relations"]) for record in gold)

    def calibrate(self, margin: float | None) -> Scores:
        """Fit the head's calibrations, for given mentions and for raw text, and return the scores that they give."""
        head, unfitted = self.predictor.head, Calibration(margin=margin)
        given = self.propose(unfitted)
        head.calibration = fit_calibration(self._judge(given), margin)
        scores = self._scores(given, head.calibration)
        if self.predictor.reads_raw_text:
            found = self.propose_from_raw_text(unfitted)
            head.raw_text_calibration = fit_calibration(self._judge(found), margin)
            scores["end_to_end"] = self._scores(found, head.raw_text_calibration)
            by_chunk = divided(Screen(self.predictor).gold_scores, list(in_chunks(self.gold)))
            head.screening = fit_screening([score for chunk in by_chunk for score in chunk])
        return scores

    def scores(self) -> Scores:
        """Under the head's calibrations."""
        calibration = self.predictor.calibration(raw_text=False)
        scores = self._scores(self.propose(calibration), calibration)
        if self.predictor.reads_raw_text:
            calibration = self.predictor.calibration(raw_text=True)
            scores["end_to_end"] = self._scores(self.propose_from_raw_text(calibration), calibration)
        return scores

    def selection_score(self, margin: float | None) -> list[float]:
        """F1 with given mentions at a fitted threshold, and then how near the probabilities are to the truth."""
        judged = self._judge(self.propose(Calibration(margin=margin)))
        return [judged.f1(fit_calibration(judged, margin)), -judged.brier_score()]

    def propose(self, calibration: Calibration) -> Proposed:
        schema = self.predictor.head.schema

        def of_batch(rows: list[Row]) -> Proposals:
            return propose(self._scorer.score_batch(rows), schema, calibration)

        return Proposed(self.gold, Proposals.joined(divided(of_batch, self._batches)), raw_text=False)

    def propose_from_raw_text(self, calibration: Calibration) -> Proposed:
        def of_chunk(records: list[Record]) -> tuple[list[Record], Proposals]:
            return records, Proposals.joined(self.predictor.proposals(records, calibration))

        chunks = divided(of_chunk, list(in_chunks(map(without_mentions, self.gold))))
        firsts = accumulate((len(records) for records, _ in chunks), initial=0)
        moved = [
            some._replace(origins=some.origins + np.array([first, 0, 0]))
            for (_, some), first in zip(chunks, firsts, strict=False)
        ]
        return Proposed([record for records, _ in chunks for record in records], Proposals.joined(moved), raw_text=True)

    @cached_property
    def _batches(self) -> list[list[Row]]:
        """Parsed and encoded once, since every epoch scores them."""
        predictor = self.predictor
        typed = [predictor.with_types(record.copy()) for record in self.gold]
        rows = cached_pair_rows(
            typed, predictor.featurizer, head_index=predictor.index, max_pairs=MAX_ROW_PAIRS, workers=self._workers
        )
        return self._scorer.batches(rows)

    def _judge(self, proposed: Proposed) -> Judged:
        order = np.argsort(-proposed.proposals.probabilities, kind="stable")
        likeliest = proposed.proposals.where(order[: _PROPOSALS_PER_RELATION * self._gold_count])
        within = self._marking(proposed, likeliest.where(~likeliest.crossing))
        judged = [(*prediction, False) for prediction in within.judged_predictions()]
        if likeliest.crossing.any():
            across = self._marking(proposed, likeliest.where(likeliest.crossing))
            judged += ((*prediction, True) for prediction in across.judged_predictions())
        probabilities, are_right, crossing = np.array(judged).reshape(-1, 3).T
        return Judged(probabilities, are_right.astype(bool), within.counts["gold"], crossing.astype(bool))

    def _marking(self, proposed: Proposed, kept: Proposals) -> Marking:
        """A head that learnt from facts is judged by them."""
        matching = self._match(proposed, kept)
        if self.predictor.head.relates_entities and matching.facts:
            return matching.facts.marking()
        return matching.relations

    def _scores(self, proposed: Proposed, calibration: Calibration) -> Scores:
        return self._match(proposed, accept(proposed.proposals, calibration)).scores(intervals=True)

    def _match(self, proposed: Proposed, kept: Proposals) -> Matching:
        predicted = with_relations(proposed.records, kept, self.predictor.head.schema)
        return match_predictions(self.gold, predicted, self.predictor, self.protocol, raw_text=proposed.raw_text)


def validate(splits: dict[str, ScoredSplit], main_schema: str | None, margin: float | None) -> Validation:
    """The epoch is chosen on the main schema, or else on the mean over the schemas."""
    scores = {name: split.selection_score(margin) for name, split in splits.items()}
    choosing = [score for name, score in scores.items() if main_schema in (None, name)]
    figures = {f"{name} validation F1": f1 for name, (f1, _) in scores.items()}
    return Validation(figures, [fmean(column) for column in zip(*choosing, strict=True)])

"""From counts to precision, recall and F1, and their bootstrap over documents."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hf_relx.data.record import document_of

from .alignment import AlignedRecord

HEADLINE = ("precision", "recall", "micro_f1", "macro_precision", "macro_recall", "macro_f1")
KINDS = ("gold", "predicted", "correct")
RESAMPLES = 1000


class Counts:
    """Gold, predicted and correct relations by type, each remembered with its document."""

    def __init__(self, records: Sequence[AlignedRecord]) -> None:
        self.types = sorted({claim.type for item in records for claim in (*item.gold_claims, *item.predicted_claims)})
        # Sorted, so that the order of a file changes no resample.
        self.documents = sorted({document_of(item.gold) for item in records})
        self.can_resample = len(self.documents) > 1
        type_ids = {name: index for index, name in enumerate(self.types)}
        document_ids = {name: index for index, name in enumerate(self.documents)}
        entries = [
            (document_ids[document_of(item.gold)], kind * len(self.types) + type_ids[claim.type])
            for item in records
            for kind, claims in enumerate(
                (item.gold_claims, item.predicted_claims, item.gold_claims.keys() & item.predicted_claims)
            )
            for claim in claims
        ]
        self._documents, self._cells = np.array(entries, dtype=np.intp).reshape(-1, 2).T.copy()

    def table(self, document_weights: np.ndarray | None = None) -> np.ndarray:  # [KINDS, types]
        weights = None if document_weights is None else document_weights[self._documents]
        return np.bincount(self._cells, weights, len(KINDS) * len(self.types)).reshape(len(KINDS), len(self.types))

    def resampled(self) -> Iterator[dict[str, float]]:
        """The headline figures of each resample. Any two systems on one gold set get the same draws."""
        generator, size = np.random.default_rng(0), len(self.documents)
        for _ in range(RESAMPLES):
            yield headline(self.table(np.bincount(generator.integers(size, size=size), minlength=size)))


def precision_recall_f1(table: np.ndarray) -> np.ndarray:
    """Turn rows of KINDS into rows of precision, recall and F1. Nothing out of nothing is 0."""
    gold, predicted, correct = table
    return np.array([correct, correct, 2 * correct]) / np.maximum([predicted, gold, predicted + gold], 1)


def headline(table: np.ndarray) -> dict[str, float]:
    in_gold = precision_recall_f1(table[:, table[0] > 0])
    macro = in_gold.sum(axis=1) / max(in_gold.shape[1], 1)
    return dict(zip(HEADLINE, precision_recall_f1(table.sum(axis=1)).tolist() + macro.tolist(), strict=True))


def central_intervals(resamples: Iterable[dict[str, float]]) -> dict[str, list[float]]:
    """The range that holds the middle 95% of each headline figure."""
    values = np.array([[figures[name] for name in HEADLINE] for figures in resamples])  # [resamples, HEADLINE]
    return dict(zip(HEADLINE, np.quantile(values, [0.025, 0.975], axis=0).T.tolist(), strict=True))

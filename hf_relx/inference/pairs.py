"""Score candidate pairs, in batches of bounded size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hf_relx.data.record import Span
from hf_relx.features.batch import Batch, Row
from hf_relx.features.featurizer import Featurizer
from hf_relx.inference.backend import Backend
from hf_relx.inference.batching import in_groups, scoring_batches
from hf_relx.text.passage import Example

# Rows are sorted by length among this many words and pairs.
_SORTED_AT_ONCE = 30_000


class ScoredPairs(NamedTuple):
    origins: np.ndarray  # [pairs, 3]: the record, its earlier mention and its later one
    crossing: np.ndarray  # [pairs]: whether the two are in different sentences
    logits: np.ndarray  # [pairs, labels]


class PairScorer:
    def __init__(self, featurizer: Featurizer, backend: Backend, head: int) -> None:
        self.featurizer, self.backend, self.head = featurizer, backend, head

    def __call__(
        self, examples: Iterable[Example], encoded: Mapping[tuple[int, Span], tuple[Row, np.ndarray]] | None = None
    ) -> Iterator[ScoredPairs]:
        """`encoded` has the rows and states of the passages that finding mentions has already read."""
        for group in in_groups(examples, _size_of, _SORTED_AT_ONCE):
            unread: list[Row] = []
            read: list[Row] = []
            for example in group:
                if known := (encoded or {}).get((example.passage.record, example.passage.span)):
                    row, states = known
                    read += self.featurizer.pair_rows(example, self.head, encoded={**row, "states": states})
                else:
                    unread += self.featurizer.pair_rows(example, self.head)
            for rows in (*self.batches(unread), *self.batches(read)):
                yield self.score_batch(rows)

    def batches(self, rows: Sequence[Row]) -> list[list[Row]]:
        rereads = not self.featurizer.settings.can_share_pass
        return list(scoring_batches(rows, self.backend.batch_words, rereads_passages=rereads))

    def score_batch(self, rows: Sequence[Row]) -> ScoredPairs:
        batch = Batch(rows)
        inputs = self.featurizer.pair_inputs(batch)
        if "states" in rows[0]:
            logits = self.backend.score_pairs(inputs, self.head, np.concatenate([row["states"] for row in rows]))
        else:
            logits = self.backend.score_pairs(inputs | self.featurizer.passage_inputs(batch), self.head)
        records = batch.values("record")[batch.passage_of_pair]
        origins = np.column_stack([records, batch.values("entities")[batch.pairs]])
        return ScoredPairs(origins, batch.sentences_apart > 0, logits)


def _size_of(example: Example) -> int:
    return len(example.passage.words) + len(example.targets.pairs)

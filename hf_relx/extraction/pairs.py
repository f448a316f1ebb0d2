"""Score candidate pairs, in batches of bounded size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from hf_relx.data.record import Span
from hf_relx.extraction.backend import Backend, in_groups, pause, scoring_batches
from hf_relx.extraction.decision import ScoredPairs, bag_logits
from hf_relx.features.batch import TYPE, Batch, Row, joined
from hf_relx.features.featurizer import Featurizer
from hf_relx.text.passage import Example

# Rows are sorted by length among this many words and pairs.
_SORTED_AT_ONCE = 30_000


class PairScorer:
    def __init__(self, featurizer: Featurizer, backend: Backend, head_index: int) -> None:
        self.featurizer, self.backend, self.head_index = featurizer, backend, head_index

    def __call__(
        self, examples: Iterable[Example], encoded: Mapping[tuple[int, Span], Row] | None = None
    ) -> Iterator[ScoredPairs]:
        """`encoded` has the rows of the passages that finding mentions has already read."""
        # A bag's logits need all of its pairs.
        pairs_stand_alone = not self.featurizer.settings.heads[self.head_index].relates_entities
        rows_of = partial(self.featurizer.pair_rows, head_index=self.head_index, relatable_only=pairs_stand_alone)
        for group in in_groups(examples, _size_of, _SORTED_AT_ONCE):
            unread: list[Row] = []
            read: list[Row] = []
            for example in group:
                known = encoded.get((example.passage.record, example.passage.span)) if encoded else None
                (read if known else unread).extend(rows_of(example, encoded=known))
            for rows in (*self.batches(unread), *self.batches(read)):
                yield self.score_batch(rows)

    def batches(self, rows: Sequence[Row]) -> list[list[Row]]:
        rereads = self.featurizer.settings.span_encoder is None
        return list(scoring_batches(rows, self.backend.batch_words, rereads_passages=rereads))

    def score_batch(self, rows: Sequence[Row]) -> ScoredPairs:
        pause()
        batch = Batch(rows)
        inputs = self.featurizer.pair_inputs(batch)
        if states := [row.states for row in rows if row.states is not None]:
            logits = self.backend.score_pairs(inputs, self.head_index, np.concatenate(states))
        else:
            logits = self.backend.score_pairs(inputs | self.featurizer.passage_inputs(batch), self.head_index)
        records = np.array([row.record for row in rows])[batch.passage_of_pair]
        origins = np.column_stack([records, joined([asked.entities for asked in batch.pair_questions])[batch.pairs]])
        plausible = self.featurizer.plausible_labels[self.head_index][*batch.pair_mentions[:, :, TYPE].T]
        if self.featurizer.settings.heads[self.head_index].relates_entities:
            logits, is_best = bag_logits(logits, self.featurizer.bag_inputs(batch))
            plausible &= is_best
        return ScoredPairs(origins, batch.sentences_apart > 0, plausible, logits)


def _size_of(example: Example) -> int:
    return len(example.passage.words) + len(example.targets.pairs)

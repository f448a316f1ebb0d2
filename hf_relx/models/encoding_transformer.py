"""The transformer's inputs: each passage's pieces once, and for each pair the pieces that it pools."""

from itertools import accumulate
from typing import Any

import numpy as np

from hf_relx.text.passage import Passage
from hf_relx.text.windows import Budget

from .encoding import END, START, TYPE, Batch, Encoding, ranges, starts_of

DISTANCE_BUCKETS = (1, 2, 3, 4, 5, 7, 10, 15, 23, 35)
# Spans pooled for a pair: both mentions, the words between them, and the words just outside.
POOLED_SPANS = 5
_OUTSIDE_WORDS = 3


class TransformerEncoding(Encoding):
    tokenizer = "backbone_pieces.json"

    @property
    def budget(self) -> Budget:
        pieces = self.tokenizers[self.tokenizer]
        size = self.config.max_pieces - len(pieces.opening) - len(pieces.closing)
        return Budget(size, lambda word: len(pieces.every(word)))

    def encode(self, passage: Passage) -> dict[str, list[int]]:
        tokenizer = self.tokenizers[self.tokenizer]
        pieces = list(map(tokenizer.every, passage.words))
        return {
            "input_ids": [*tokenizer.opening, *(piece for word in pieces for piece in word), *tokenizer.closing],
            "word_edges": list(accumulate(map(len, pieces), initial=len(tokenizer.opening))),
        }

    def collate(self, batch: Batch) -> dict[str, Any]:
        sizes = batch.sizes("input_ids")
        mask = np.arange(sizes.max()) < sizes[:, None]
        input_ids = np.full(mask.shape, self.config.backbone_config.get("pad_token_id") or 0)
        input_ids[mask] = batch.values("input_ids")
        # Where each word begins among the flattened states.
        edges = batch.values("word_edges") + np.repeat(np.arange(len(sizes)) * mask.shape[1], batch.lengths + 1)
        first_edges = starts_of(batch.lengths + 1)

        def pieces_of(spans: np.ndarray, passages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            starts, ends = edges[spans + first_edges[passages]].reshape(-1, 2).T
            counts = np.maximum(ends - starts, 0)
            return ranges(starts, counts), counts

        (start1, start2), (end1, end2) = batch.mentions[:, :, START].T, batch.mentions[:, :, END].T
        last = np.maximum(end1, end2)
        before = np.maximum(start1 - _OUTSIDE_WORDS, 0)
        after = np.minimum(last + _OUTSIDE_WORDS, batch.lengths[batch.passage_of_pair])
        spans = np.column_stack([start1, end1, start2, end2, end1, start2, before, start1, last, after])
        pooled, pooled_counts = pieces_of(spans, batch.passage_of_pair[:, None])

        marked = batch.values("all_mentions").reshape(-1, 4)
        passage_of_mention = np.repeat(np.arange(len(sizes)), batch.sizes("all_mentions") // 4)
        marked_pieces, marked_counts = pieces_of(marked[:, [START, END]], passage_of_mention[:, None])
        opens = np.zeros(len(marked_pieces), dtype=np.int64)
        opens[starts_of(marked_counts)] = 1
        return {
            "input_ids": input_ids,
            "attention_mask": mask.astype(np.int64),
            "marked_pieces": marked_pieces,
            "marks": 2 * np.repeat(marked[:, TYPE], marked_counts) + opens,
            "pooled_pieces": pooled,
            "pooled_starts": starts_of(pooled_counts),
            "pair_types": batch.mentions[:, :, TYPE],
            "pair_distance": np.where(start2 < end1, 0, 1 + np.digitize(start2 - end1, DISTANCE_BUCKETS)),
        }

"""The transformer's inputs: each passage's pieces, once."""

import numpy as np

from hf_relx.features.batch import Batch, Column, starts_of
from hf_relx.features.encoding import Arrays
from hf_relx.features.family_settings import TransformerSettings
from hf_relx.features.shapes import letter_case, spacings
from hf_relx.features.spans import SpanEncoding
from hf_relx.text.layout import Budget
from hf_relx.text.passage import Passage

BACKBONE_PIECES = "backbone_pieces.json"
_LENGTH_STEP = 4


class TransformerEncoding(SpanEncoding[TransformerSettings]):
    tokenizer_file = BACKBONE_PIECES

    @property
    def budget(self) -> Budget:
        tokenizer = self.tokenizer
        size = self.own.max_pieces - len(tokenizer.opening) - len(tokenizer.closing)
        return Budget(size, lambda word: len(tokenizer.every(word)))

    def encode_passage(self, passage: Passage) -> dict[str, Column]:
        pieces = self.tokenizer.as_written(passage) if self.own.own_pieces else None
        # Windows are measured word by word, so those pieces always fit.
        if pieces is None or len(pieces.ids) > self.budget.size:
            pieces = self.tokenizer.word_by_word(passage)
        return {
            "input_ids": pieces.ids,
            "first_pieces": pieces.starts,
            "piece_ends": pieces.ends,
            "cases": list(map(letter_case, passage.words)),
            "spacings": spacings(passage),
        }

    def collate_passages(self, batch: Batch) -> Arrays:
        opening, closing, sizes = self.tokenizer.opening, self.tokenizer.closing, batch.sizes("input_ids")
        ends = len(opening) + sizes[:, None]
        # With few distinct lengths, a CPU seldom has to compile a new kernel.
        length = ends.max() + len(closing)
        columns = np.arange(min(length + -length % _LENGTH_STEP, self.own.max_pieces))
        is_text = (columns >= len(opening)) & (columns < ends)  # [passages, pieces]
        mask = columns < ends + len(closing)
        input_ids = np.full(mask.shape, self.own.backbone_config.get("pad_token_id") or 0)
        input_ids[:, : len(opening)] = opening
        input_ids[is_text] = batch.values("input_ids")
        input_ids[mask & (columns >= ends)] = np.tile(closing, len(sizes))
        # The special pieces and the padding have no position among the states.
        cells = np.flatnonzero(is_text)
        inputs: Arrays = {"input_ids": input_ids, "attention_mask": mask.astype(np.int64), "position_cells": cells}
        marked_positions, marks = self._shape_marks(batch) if self.own.finds_mentions else self.mention_marks(batch)
        return {**inputs, "marked_cells": cells[marked_positions], "marks": marks}

    def word_positions(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        shift = np.repeat(starts_of(batch.sizes("input_ids")), batch.lengths)
        return batch.values("first_pieces") + shift, batch.values("piece_ends") + shift

    def position_counts(self, batch: Batch) -> np.ndarray:
        return batch.sizes("input_ids")

    def _shape_marks(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """A model that finds mentions must not be shown them, so its pieces are marked with their word's shape."""
        words = np.arange(batch.lengths.sum())
        positions, counts = self.positions_in(batch, words, words + 1)
        return positions, self.word_shapes(batch, batch.values("cases")).repeat(counts)

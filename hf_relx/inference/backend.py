"""What runs a model's layers. All that comes before and after them is NumPy, written once for every back end."""

from typing import Protocol

import numpy as np

from hf_relx.features.encoding import Arrays


class Backend(Protocol):
    # The words in a batch that it runs fastest on.
    batch_words: int

    def encode(self, inputs: Arrays) -> np.ndarray:
        """The states of the encoder that finds mentions: [positions, width]."""

    def score_edges(self, states: np.ndarray) -> np.ndarray:
        """[positions, 2]: the logits of a mention starting and of one ending."""

    def score_spans(self, states: np.ndarray, inputs: Arrays, head: int) -> np.ndarray:
        """[spans, 1 + mention types]"""

    def score_pairs(self, inputs: Arrays, head: int, states: np.ndarray | None = None) -> np.ndarray:
        """[pairs, labels]. Given the `states` from `encode`, a model that shares its pass does not encode again."""

    def explain(self, inputs: Arrays, direction: np.ndarray) -> np.ndarray | None:
        """Each word's share of `logits @ direction` for one pair, or None if the family cannot say."""

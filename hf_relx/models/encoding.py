"""How a family turns passages into its inputs: first a row of integer lists a passage, then a batch of arrays."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hf_relx.text.passage import Passage
from hf_relx.text.windows import Budget

from .configuration import RelxConfig
from .pieces import WordPieces

Row = Mapping[str, np.ndarray]

# The columns of `Batch.mentions`.
START, END, HEAD, TYPE = range(4)


class Batch:
    """Rows laid end to end."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    def values(self, column: str) -> np.ndarray:
        return np.concatenate([row[column] for row in self.rows], dtype=np.int64)

    def sizes(self, column: str) -> np.ndarray:
        return np.array([len(row[column]) for row in self.rows])

    @cached_property
    def lengths(self) -> np.ndarray:
        """Words in each passage."""
        return self.values("length")

    @cached_property
    def passage_of_pair(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.rows)), self.sizes("labels"))

    @cached_property
    def mentions(self) -> np.ndarray:
        """[pairs, 2, 4]: the START, END, HEAD and TYPE of both mentions, in their passage's words."""
        return self.values("mentions").reshape(-1, 2, 4)


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs begins."""
    return np.cumsum(sizes) - sizes


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """range(start, start + size) for each start and size, end to end."""
    return np.repeat(starts - starts_of(sizes), sizes) + np.arange(sizes.sum())


class Encoding:
    # The tokenizer that it reads with, by file name, if any.
    tokenizer: str | None = None

    def __init__(self, config: RelxConfig, tokenizers: Mapping[str, WordPieces]) -> None:
        self.config = config
        self.tokenizers = tokenizers

    @property
    def needs(self) -> set[str]:
        """What spaCy must supply: "parse", "tags", both or neither."""
        return set()

    @property
    def budget(self) -> Budget | None:
        """A limit of its own on a passage's length."""
        return None

    def encode(self, passage: Passage) -> dict[str, Any]:
        """Lists or arrays of integers."""
        raise NotImplementedError

    def collate(self, batch: Batch) -> dict[str, Any]:
        """Arrays become tensors. Other values stay on the host, where reading them waits for no device."""
        raise NotImplementedError


class WordVectorEncoding(Encoding):
    tokenizer = "word_pieces.json"

    def encode(self, passage: Passage) -> dict[str, list[int]]:
        pieces = list(map(self.tokenizers[self.tokenizer].known, passage.words))
        return {"pieces": [piece for word in pieces for piece in word], "piece_counts": list(map(len, pieces))}

    def collate(self, batch: Batch) -> dict[str, Any]:
        return {"pieces": batch.values("pieces"), "piece_starts": starts_of(batch.values("piece_counts"))}

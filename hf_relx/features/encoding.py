"""How a family turns examples into its inputs: first a row for each, then a batch of arrays."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Generic, Literal, TypeVar

import numpy as np

from hf_relx.features.batch import Batch, Column
from hf_relx.features.family_settings import FamilySettings
from hf_relx.features.pieces import WordPieces
from hf_relx.features.settings import ModelSettings
from hf_relx.text.layout import Budget
from hf_relx.text.passage import Passage, Targets

# Arrays become tensors. Lists stay on the host, where reading them waits for no device.
Arrays = dict[str, np.ndarray | Sequence[float]]
Own = TypeVar("Own", bound=FamilySettings)

WORD_PIECES = "word_pieces.json"


class Encoding(Generic[Own]):
    # The file of the tokenizer that it reads with, if any.
    tokenizer_file: ClassVar[str | None] = None
    # Whether its family was designed for the words of a treebank, such as "n't" and "U.S.".
    treebank_words: ClassVar[bool] = True

    def __init__(self, own: Own, settings: ModelSettings, tokenizers: Mapping[str, WordPieces]) -> None:
        self.own, self.settings, self._tokenizers = own, settings, tokenizers

    @property
    def tokenizer(self) -> WordPieces:
        assert self.tokenizer_file
        return self._tokenizers[self.tokenizer_file]

    @property
    def needs(self) -> set[Literal["parse", "tags"]]:
        """What spaCy must supply."""
        return set()

    @property
    def budget(self) -> Budget | None:
        """A limit of its own on a passage's length."""
        return None

    def encode_passage(self, passage: Passage) -> dict[str, Column]:
        """The columns that depend on the words alone, so that they are made once however many pairs there are."""
        return {}

    def encode_pairs(self, passage: Passage, targets: Targets) -> dict[str, Column]:
        return {}

    def collate_passages(self, batch: Batch) -> Arrays:
        return {}

    def collate_pairs(self, batch: Batch) -> Arrays:
        return {}


class WordVectorEncoding(Encoding[Own]):
    """For a family that reads each word as the sum of its pieces' frozen vectors."""

    tokenizer_file = WORD_PIECES

    def encode_passage(self, passage: Passage) -> dict[str, Column]:
        return {"pieces": self.tokenizer.known_pieces.column(passage.words)}

    def collate_passages(self, batch: Batch) -> Arrays:
        _, pieces, starts = self.tokenizer.known_pieces.unpacked(batch.values("pieces"))
        return {"pieces": pieces, "piece_starts": starts}

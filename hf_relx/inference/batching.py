"""Group work so that memory stays bounded, and so that scores depend on the input alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from hf_relx.data.record import Record
from hf_relx.features.batch import Row
from hf_relx.features.featurizer import MAX_ROW_PAIRS

Item = TypeVar("Item")
SomeRow = TypeVar("SomeRow", bound=Row)

_CHUNK_RECORDS = 512
_CHUNK_CHARACTERS = 40_000
# Pairs times words, for a family that reads a passage once for each pair.
_BATCH_POSITIONS = 8192


def in_groups(items: Iterable[Item], size_of: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive items. A group ends with the item that brings its size to the limit."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= limit:
            yield group
            group, size = [], 0
    if group:
        yield group


def in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """The units of work that processes divide among themselves, and that a killed run resumes by."""
    least = _CHUNK_CHARACTERS // _CHUNK_RECORDS
    return in_groups(records, lambda record: max(len(record["text"]), least), _CHUNK_CHARACTERS)


def scoring_batches(rows: Sequence[SomeRow], words: int, *, rereads_passages: bool = True) -> Iterator[list[SomeRow]]:
    """Group rows of like length, in batches of about so many words."""
    batch: list[SomeRow] = []
    pairs = 0
    for row in sorted(rows, key=lambda row: row["length"][0]):
        length, own_pairs = int(row["length"][0]), len(row.get("labels", ()))
        too_many_positions = rereads_passages and length * (pairs + own_pairs) > _BATCH_POSITIONS
        if batch and (length * len(batch) > words or pairs + own_pairs > MAX_ROW_PAIRS or too_many_positions):
            yield batch
            batch, pairs = [], 0
        batch.append(row)
        pairs += own_pairs
    if batch:
        yield batch

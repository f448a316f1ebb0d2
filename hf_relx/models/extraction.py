"""Records in, predictions out: what the pipeline and every command run."""

from collections.abc import Iterable, Iterator, Sequence

import torch

from hf_relx.data.errors import InputError
from hf_relx.data.record import Record

from .modeling import RelxModel
from .processing import RelxProcessor
from .schema import NO_RELATION
from .scoring import ScoredPairs, choose_labels, decode, score_batch, scoring_batches, to_device

_CHUNK_RECORDS = 512
_CHUNK_CHARACTERS = 40_000


def in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """The units of work. They depend on the input alone, so scores do not depend on who handles which."""
    chunk: list[Record] = []
    characters = 0
    for record in records:
        chunk.append(record)
        characters += len(record["text"])
        if len(chunk) == _CHUNK_RECORDS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


class Extractor:
    """One schema's head of a model."""

    def __init__(
        self,
        model: RelxModel,
        processor: RelxProcessor,
        *,
        schema: str | None = None,
        min_precision: float | None = None,
    ) -> None:
        self.model, self.processor = model.eval(), processor
        self.index = model.config.schema_index(schema)
        self.schema = model.config.schema_list()[self.index]
        self.threshold = 0.0 if min_precision is None else self.schema.point_reaching(min_precision)[0]

    def __call__(self, records: Sequence[Record]) -> list[Record]:
        """Predictions for a chunk of normalised records."""
        for record in records:
            if self.schema.needs_pairs and "pairs" not in record:
                raise InputError(
                    f"record {record['id']!r} has no 'pairs'. The schema {self.schema.name!r} was trained on related "
                    "pairs only and would relate any two mentions, so it labels only the pairs that you list"
                )
        rows = [row for passage in self.processor.analyse(records) for row in self.processor.rows(passage, self.index)]
        scored = [score_batch(self.model, self.processor, batch) for batch in scoring_batches(rows)]
        return decode(records, ScoredPairs.joined(scored), self.schema, self.threshold)

    def explain(self, record: Record, head: int, tail: int) -> list[tuple[int, int, float]]:
        """Character spans, each with its push toward the decision on one pair; empty if the family cannot say.

        A relation is measured against no relation, and no relation against the likeliest relation.
        """
        passages = self.processor.analyse([{**record, "pairs": [[head, tail]]}])
        if not passages:
            return []
        inputs = self.processor.collate(list(self.processor.rows(passages[0], self.index)))["inputs"]
        inputs = to_device(inputs, self.model.device)
        with torch.no_grad():
            logits = self.model.score(inputs)[0][0]
        relation = int(logits[1:].argmax()) + 1
        toward = -1 if choose_labels(logits[None].cpu().numpy(), self.schema.margin)[0] == NO_RELATION else 1
        direction = torch.zeros_like(logits)
        direction[relation], direction[NO_RELATION] = toward, -toward
        if (weights := self.model.explain(inputs, direction)) is None:
            return []
        return [(*span, weight) for span, weight in zip(passages[0].offsets, weights.tolist(), strict=True) if weight]

"""The one-pass transformer against its own backbone, run once a pair with markers."""

import numpy as np
import torch

from hf_relx.features.batch import END, START, Batch, Row
from hf_relx.models.devices import has_fast_bfloat16

from .workload import BATCH_SIZE, Subject, Workload

# The baseline is slow, so it scores every so many pairs.
_SAMPLE_EVERY = 8
_MARKER = 1


def marked_inputs(rows: list[Row]) -> list[np.ndarray]:
    """Each pair's pieces, with a marker on each side of both mentions."""
    marked = []
    for row in rows:
        edges = np.append(row["first_pieces"], len(row["input_ids"]))
        for pair in Batch([row]).pair_mentions:
            with_markers = np.insert(row["input_ids"], edges[pair[:, [START, END]].ravel()], _MARKER)
            marked.append(np.pad(with_markers, 1, constant_values=_MARKER))  # in place of [CLS] and [SEP]
    return marked


def run(workload: Workload) -> None:
    ours = Subject(workload, model="transformer")
    sample = sorted(marked_inputs(ours.test_rows), key=len)[::_SAMPLE_EVERY]
    batch_size = BATCH_SIZE // 4  # as few lengths to a batch as if all the pairs were sorted

    @torch.inference_mode()
    def once_a_pair() -> int:
        for first in range(0, len(sample), batch_size):
            pieces = [torch.from_numpy(ids) for ids in sample[first : first + batch_size]]
            padded = torch.nn.utils.rnn.pad_sequence(pieces, batch_first=True)
            ours.model.backbone.eval()(padded, attention_mask=padded != 0)
        return len(sample)

    contestants = {"once a pair": once_a_pair, "fp32": ours.scoring(ours.test_rows)}
    if has_fast_bfloat16():
        contestants["bf16"] = ours.scoring(ours.test_rows, "bf16")
    workload.race("Transformer scoring", contestants)

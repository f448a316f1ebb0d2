"""The BiGRU's inputs: for each pair, every word of its passage with its distances to the two mentions."""

from typing import Any

import numpy as np

from hf_relx.text.passage import Passage

from .encoding import END, START, TYPE, Batch, WordVectorEncoding, starts_of

CHUNK_TAGS = ("O", "B-NP", "I-NP", "B-VP", "I-VP", "B-PP")


class GruEncoding(WordVectorEncoding):
    @property
    def needs(self) -> set[str]:
        return {"parse", "tags"} if self.config.extra_features else set()

    def encode(self, passage: Passage) -> dict[str, list[int]]:
        row = super().encode(passage)
        if self.config.extra_features:
            syntax = passage.parsed()
            paths = [up + down for up, down in (syntax.path(a.head, b.head) for a, b in passage.mention_pairs())]
            row["chunks"] = [CHUNK_TAGS.index(tag) for tag in syntax.chunks]
            row["path_words"] = [word for path in paths for word in path]
            row["path_sizes"] = list(map(len, paths))
        return row

    def collate(self, batch: Batch) -> dict[str, Any]:
        """Pack one sequence a pair, by time step and longest first. A "place" is one word of one sequence."""
        lengths = batch.lengths[batch.passage_of_pair]
        order = np.argsort(-lengths, kind="stable")
        live = np.arange(lengths.max())[:, None] < lengths[order]  # [time, pairs]
        step_sizes = live.sum(1)
        step_starts = starts_of(step_sizes)
        time, rank = np.nonzero(live)  # [places]
        pair = order[rank]
        word = starts_of(batch.lengths)[batch.passage_of_pair[pair]] + time

        mentions = batch.mentions[pair]  # [places, 2, 4]
        position, limit = time[:, None], self.config.max_distance
        distances = np.minimum(position - mentions[:, :, START], 0) + np.maximum(position - mentions[:, :, END] + 1, 0)
        inside = distances == 0
        types = np.where(inside[:, 1], mentions[:, 1, TYPE] + 1, inside[:, 0] * (mentions[:, 0, TYPE] + 1))
        inputs = {
            **super().collate(batch),
            "place_inputs": np.column_stack([word, distances.clip(-limit, limit) + limit, types]),
            "place_pair": pair,
            "place_cell": pair * len(step_sizes) + time,
            "place_mirror": step_starts[lengths[pair] - 1 - time] + rank,
            "step_sizes": step_sizes.tolist(),
        }
        if self.config.extra_features:
            on_path = np.zeros(len(word), dtype=np.int64)
            path_rank = np.repeat(np.argsort(order), batch.values("path_sizes"))
            on_path[step_starts[batch.values("path_words")] + path_rank] = 1
            inputs |= {"place_chunk": batch.values("chunks")[word], "place_on_path": on_path}
        return inputs

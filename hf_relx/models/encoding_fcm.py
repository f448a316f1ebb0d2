"""FCM's feature templates (Yu et al. 2014).

Eight fire on the two words either side of each head. Four fire on the first head, the second, the words between them
and the words on the dependency path, and are conjoined with nothing, with each mention's type and with both. The
extended set conjoins seven more: the words of each mention, the first and the last word of the gap between them, and
the path's rising part, its top and its falling part.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_relx.text.passage import Passage

from .configuration import FcmConfig
from .encoding import TYPE, Batch, WordVectorEncoding, starts_of

CONTEXT = (-2, -1, 1, 2)
PLAIN = 2 * len(CONTEXT)
CONJOINED = {"paper": 4, "extended": 11}


def feature_count(config: FcmConfig) -> int:
    return PLAIN + CONJOINED[config.templates] * (config.type_count + 1) ** 2


class FcmEncoding(WordVectorEncoding):
    @property
    def needs(self) -> set[str]:
        return {"parse"}

    def encode(self, passage: Passage) -> dict[str, list[int]]:
        length, syntax = len(passage.words), passage.parsed()
        words: list[int] = []
        sizes: list[int] = []
        for first, second in passage.mention_pairs():
            context = [head + step for head in (first.head, second.head) for step in CONTEXT]
            between = range(min(first.head, second.head) + 1, max(first.head, second.head))
            up, down = syntax.path(first.head, second.head)
            on_path = (up + down)[1:-1]
            groups: list[Sequence[int]] = [(first.head,), (second.head,), between, on_path]
            if self.config.templates == "extended":
                gap = range(first.end, second.core_start)
                groups += (range(first.core_start, first.end), range(second.core_start, second.end))
                groups += (gap[:1], gap[-1:], up[1:-1], up[-1:], down[:-1])
            words += [word for word in context if 0 <= word < length]
            words += [word for group in groups for word in group]
            sizes += [0 <= word < length for word in context]
            sizes += map(len, groups)
        return {**super().encode(passage), "template_words": words, "template_sizes": sizes}

    def collate(self, batch: Batch) -> dict[str, Any]:
        shifts = np.repeat(starts_of(batch.lengths), batch.sizes("template_words"))
        types = batch.mentions[:, :, TYPE] + 1  # 0 stands for "any type"
        first, second = types[:, :1] * (0, 1, 0, 1), types[:, 1:] * (0, 0, 1, 1)
        return {
            **super().collate(batch),
            "template_words": batch.values("template_words") + shifts,
            "template_starts": starts_of(batch.values("template_sizes")),
            # Szudzik's pairing: ids keep their meaning when a later training adds types.
            "conjunctions": np.where(first >= second, first * first + first + second, second * second + first),
        }

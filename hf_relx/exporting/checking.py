"""Compare an export's logits with the original's."""

from collections.abc import Iterator

import numpy as np

from hf_relx.exporting.samples import FOR_CHECKING, for_head, sample_batch
from hf_relx.features.featurizer import Featurizer
from hf_relx.inference.backend import Backend


def largest_difference(original: Backend, exported: Backend, featurizer: Featurizer) -> float:
    """The worst over the graphs of the root mean square difference, as a share of the spread of the logits."""
    both = zip(_logits(original, featurizer), _logits(exported, featurizer), strict=True)
    # A spread under one means little in logits, and may be none at all.
    return float(np.max([np.sqrt(np.square(ours - theirs).mean() / max(theirs.var(), 1)) for theirs, ours in both]))


def _logits(backend: Backend, featurizer: Featurizer) -> Iterator[np.ndarray]:
    encoding = featurizer.mention_encoding
    for texts in FOR_CHECKING:
        sample = sample_batch(texts, featurizer)
        states = backend.encode(featurizer.passage_inputs(sample))
        if featurizer.settings.finds_mentions:
            yield backend.score_edges(states)
        for index, head in enumerate(featurizer.settings.heads):
            batch = for_head(sample, index)
            yield backend.score_pairs(featurizer.pair_inputs(batch), index, states)
            if head.schema.mentions:
                yield backend.score_spans(states, encoding.collate_spans(batch, encoding.candidate_spans(batch)), index)

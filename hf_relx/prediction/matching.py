"""Line a model's predictions up with gold under the protocol that the model implies, in training and after it."""

import logging
from collections.abc import Sequence

from hf_relx.data.record import Record
from hf_relx.evaluation.scorer import Matching, match
from hf_relx.inference.extraction import Extraction
from hf_relx.text.reach import describe_reach, out_of_reach, share_within_reach

logger = logging.getLogger(__name__)


def match_predictions(
    gold: Sequence[Record], predicted: Sequence[Record], extraction: Extraction, protocol: list[str], *, raw_text: bool
) -> Matching:
    """`protocol` holds the corpus's phrases."""
    head, phrases = extraction.head, [*protocol, *extraction.settings.protocol]
    if head.max_sentence_gap:
        phrases.append(f"pairs up to {head.max_sentence_gap} sentences apart")
    if raw_text:
        phrases.append(f"mentions found by {extraction.tagger.name if extraction.tagger else 'the model'}")
    return match(
        gold,
        predicted,
        symmetric=head.schema.symmetric,
        strict=raw_text,
        protocol=phrases,
        max_sentence_gap=head.max_sentence_gap,
    )


def report_reach(gold: Sequence[Record], extraction: Extraction, title: str) -> float:
    """Log and return the share of gold relations that the model could predict."""
    schema, analyser = extraction.head.schema, extraction.featurizer.analyser
    unreached = out_of_reach(
        gold, schema.symmetric, schema=schema, lay_out=lambda record: analyser.layout(record, extraction.index)
    )
    logger.log(logging.WARNING if unreached else logging.INFO, "%s: %s", title, describe_reach(unreached, gold))
    return share_within_reach(unreached, gold)

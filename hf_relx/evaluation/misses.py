"""Why a gold relation was missed, when the mentions were found from raw text."""

from bisect import bisect_right
from collections.abc import Sequence

from hf_relx.data.record import Span
from hf_relx.data.scores import Cause
from hf_relx.evaluation.alignment import AlignedRecord, Claim


def causes_of_misses(record: AlignedRecord, max_sentence_gap: int) -> dict[Claim, Cause]:
    """For each missed relation, the first step of extraction that lost it."""
    sentences = record.predicted.get("sentences", []) if record.predicted else []
    breaks = [start for start, _ in sentences[1:]]
    missed = [claim for claim in record.gold_claims if claim not in record.predicted_claims]
    return {claim: _cause(claim, record, breaks, max_sentence_gap) for claim in missed}


def _cause(claim: Claim, record: AlignedRecord, breaks: Sequence[int], max_sentence_gap: int) -> Cause:
    mentions = [claim.head, claim.tail]
    unfound = [mention.span for mention in mentions if mention.span not in record.predicted_spans]
    if any(_is_cut(span, breaks) for span in unfound):
        return "sentence_break"
    if unfound:
        return "missed_mention"
    if not record.predicted_mentions.issuperset(mentions):
        return "wrong_entity_type"
    head_sentence, tail_sentence = (bisect_right(breaks, mention.span[0]) for mention in mentions)
    if abs(head_sentence - tail_sentence) > max_sentence_gap:
        return "sentence_break"
    return "pair_classifier"


def _is_cut(span: Span, breaks: Sequence[int]) -> bool:
    start, end = span
    return bisect_right(breaks, start) != bisect_right(breaks, end - 1)

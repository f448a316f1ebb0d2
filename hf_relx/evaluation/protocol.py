"""The rules under which records were scored, in words."""

from collections.abc import Collection, Iterator, Sequence

from hf_relx.evaluation.alignment import AlignedRecord


def protocol_phrases(records: Sequence[AlignedRecord], symmetric: Collection[str], strict: bool) -> Iterator[str]:
    yield _strict_phrase(records) if strict else _mention_phrase(records)
    yield "direction counts"
    yield f"symmetric types counted once: {', '.join(sorted(symmetric))}" if symmetric else "no symmetric types"
    if limited := sum("pairs" in record.gold for record in records):
        where = "" if limited == len(records) else f" in {limited:,} of {len(records):,} records"
        ignored = sum(record.unjudged_predictions for record in records)
        yield f"judged pairs only{where} (predictions on other pairs ignored: {ignored:,})"
        if strict:
            yield "in those records, a found mention counts only if it overlaps a marked one"
    else:
        yield "all pairs"
    yield "'no relation' earns nothing"
    yield "macro over the types in gold"
    if unanswered := sum(record.predicted is None for record in records):
        yield f"no prediction for {unanswered:,} of {len(records):,} records, whose relations count as misses"


def _strict_phrase(records: Sequence[AlignedRecord]) -> str:
    if all(mention.type for record in records for mention in record.gold_mentions):
        return "strict end-to-end (spans, entity types and relation all right)"
    return "strict end-to-end (spans and relation right, and entity types where gold has them)"


def _mention_phrase(records: Sequence[AlignedRecord]) -> str:
    if not_in_gold := sum(len(record.predicted_mentions - record.gold_mentions) for record in records):
        return f"exact spans, entity types ignored (predicted mentions not in gold: {not_in_gold:,})"
    return "gold mentions"

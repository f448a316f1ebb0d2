"""One checked document becomes one record."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hf_relx.corpora.ldc.alignment import Alignment, Placed
from hf_relx.corpora.ldc.annotation import Copy
from hf_relx.corpora.ldc.labels import label
from hf_relx.corpora.ldc.markup import SourceText, Span
from hf_relx.corpora.ldc.plan import Plan
from hf_relx.data.normalize import normalize_record
from hf_relx.data.record import MAX_PAIRS, Record


def to_record(copy: Copy, alignment: Alignment, plan: Plan) -> Record:
    from hf_relx.text.sentences import split_sentences  # imports spaCy, which a cached run does without

    source = alignment.source
    # Whether a fragment's end is inclusive is not known; taking it so adds one character at most.
    window = (
        (source.locate(copy.fragment[0], copy.fragment[1] + 1) or (0, 0)) if copy.fragment else (0, len(source.text))
    )
    text = source.text[window[0] : window[1]]

    found = []
    for placed in alignment.mentions:
        if entity := _entity(placed, source, window, f"{copy.id} {placed.mention.id}", plan):
            found.append((placed.mention.id, entity))
    found.sort(key=lambda item: (item[1]["start"], item[1]["end"], item[1]["head_span"]))
    entities = [entity for _, entity in found]
    relations = list(_relations(copy, alignment, [name for name, _ in found], plan))

    unbroken = [(entity["start"], entity["end"]) for entity in entities]
    if plan.options["join_sentences"]:
        for relation in relations:
            first, second = unbroken[relation["head"]], unbroken[relation["tail"]]
            unbroken.append((min(first[0], second[0]), max(first[1], second[1])))
    record = {
        "id": copy.id,
        "document": copy.document,
        "text": text,
        "entities": entities,
        "relations": relations,
        "sentences": [list(sentence) for sentence in split_sentences(text, unbroken)],
    }
    if (limit := plan.options.get("max_intervening")) is not None:
        record["pairs"] = _judged_pairs(record, limit)
    return normalize_record(record, place=copy.file.name, default_id=copy.id)


def _entity(placed: Placed, source: SourceText, window: Span, place: str, plan: Plan) -> dict[str, Any] | None:
    if (checked := placed.extent or placed.head) is None:
        plan.report.leave_out("mentions whose text is not at their offsets", place)
        return None
    if (extent := source.locate(*checked)) is None:
        plan.report.leave_out("mentions inside a tag, such as a post's author", place)
        return None
    if extent[0] < window[0] or extent[1] > window[1]:
        plan.report.leave_out("mentions outside the fragment that their file is named for", place)
        return None
    if placed.extent is None:
        plan.report.adjust("mentions cut down to their head, as the extent's text is not at its offsets", place)
    elif not placed.matches:
        plan.report.adjust("mentions whose extent stands in for a head that was not found in it", place)
    elif placed.moved:
        plan.report.adjust("mentions moved by one character to match their text", place)
    head = (placed.head and source.locate(*placed.head)) or extent
    return {
        "start": extent[0] - window[0],
        "end": extent[1] - window[0],
        "type": placed.mention.type,
        "head_span": [head[0] - window[0], head[1] - window[0]],
        "level": placed.mention.level,
    }


def _relations(copy: Copy, alignment: Alignment, kept: list[str], plan: Plan) -> Iterator[dict[str, Any]]:
    report, labels = plan.report, plan.options["labels"]
    symmetric = plan.inventory.symmetric(labels)
    index_of: dict[str | None, int] = {name: index for index, name in enumerate(kept)}
    uses = Counter(mention.id for mention in alignment.annotation.mentions)
    for name in alignment.annotation.unmentioned:
        report.leave_out("relations with no mention in the text, such as METONYMY", f"{copy.id} {name}")
    seen = set()
    for relation in alignment.annotation.relations:
        place, arguments = f"{copy.id} {relation.id}", (relation.first, relation.second)
        if any(name is None or uses[name] != 1 for name in arguments):
            report.leave_out("relations with an argument that names no mention or filler read, or several", place)
        elif any(name not in index_of for name in arguments):
            report.leave_out("relations with an argument that was left out", place)
        else:
            head, tail = index_of[relation.first], index_of[relation.second]
            name = label(labels, relation.type, relation.subtype)
            key = (name, min(head, tail), max(head, tail)) if name in symmetric else (name, head, tail)
            if key in seen:
                report.adjust("relations merged with another of the same label on the same pair", place)
            else:
                yield {"head": head, "tail": tail, "type": name} | ({"symmetric": True} if name in symmetric else {})
            seen.add(key)


def _judged_pairs(record: Record, limit: int) -> list[list[int]]:
    """Each sentence's related pairs, and its others with at most `limit` mentions between."""
    openings = [start for start, _ in record["sentences"]]
    sentence_of = [bisect_right(openings, entity["start"]) for entity in record["entities"]]
    # One past the record's limit is enough to have it refused.
    pairs = list(islice(_near_pairs(record, sentence_of, limit), MAX_PAIRS + 1))
    for relation in record["relations"]:
        head, tail = relation["head"], relation["tail"]
        if head != tail and sentence_of[head] == sentence_of[tail]:
            pairs.append((head, tail))
    return [list(pair) for pair in sorted({(min(pair), max(pair)) for pair in pairs})]


def _near_pairs(record: Record, sentence_of: list[int], limit: int) -> Iterator[tuple[int, int]]:
    """As in Yu et al.'s code, a third mention is between two if it starts from the earlier head up to the later."""
    starts = [entity["start"] for entity in record["entities"]]
    heads = [_last_word(record["text"], *entity["head_span"]) for entity in record["entities"]]
    by_head = sorted(range(len(heads)), key=heads.__getitem__)
    for rank, first in enumerate(by_head):
        for second in (by_head[later] for later in range(rank + 1, len(by_head))):
            left, right = heads[first], heads[second]
            starting = bisect_left(starts, right) - bisect_left(starts, left)  # the pair's own two may be among them
            if sentence_of[first] != sentence_of[second] or starting > limit + 2:
                break
            if starting - sum(left <= starts[own] < right for own in (first, second)) <= limit:
                yield first, second


def _last_word(text: str, start: int, end: int) -> int:
    return end - len(text[start:end].split()[-1])

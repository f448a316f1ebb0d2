"""One checked document becomes one record."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hf_relx.corpora.ldc.alignment import Alignment, Placed
from hf_relx.corpora.ldc.annotation import Copy
from hf_relx.corpora.ldc.labels import label
from hf_relx.corpora.ldc.markup import SourceText
from hf_relx.corpora.ldc.plan import Plan
from hf_relx.data.normalize import normalize_record
from hf_relx.data.record import MAX_PAIRS, Entity, Record, Relation, Span, relation_key, span_of
from hf_relx.text.sentences import split_sentences


def to_record(copy: Copy, alignment: Alignment, plan: Plan) -> Record:
    source = alignment.source
    window = _window(copy, source)
    text = source.text[slice(*window)]

    found: list[tuple[str, Entity]] = []
    for placed in alignment.mentions:
        if entity := _entity(placed, source, window, f"{copy.id} {placed.mention.id}", plan):
            found.append((placed.mention.id, entity))
    found.sort(key=lambda item: (span_of(item[1]), item[1]["head_span"]))
    entities = [entity for _, entity in found]
    relations = list(_relations(copy, alignment, [name for name, _ in found], plan))

    unbroken = [span_of(entity) for entity in entities]
    if plan.options.join_sentences:
        for relation in relations:
            first, second = unbroken[relation["head"]], unbroken[relation["tail"]]
            unbroken.append((min(first[0], second[0]), max(first[1], second[1])))
    record: Record = {
        "id": copy.id,
        "document": copy.document,
        "text": text,
        "entities": entities,
        "relations": relations,
        "sentences": [list(sentence) for sentence in split_sentences(text, unbroken)],
    }
    if plan.max_intervening is not None:
        record["pairs"] = _judged_pairs(record, plan.max_intervening)
    return normalize_record(record, place=copy.file.name, default_id=copy.id)


def _window(copy: Copy, source: SourceText) -> Span:
    """The part of the source's text that the annotation file is about."""
    if copy.fragment is None:
        return 0, len(source.text)
    start, end = copy.fragment
    # Whether a fragment's end is inclusive is not known; taking it so adds one character at most.
    return source.locate(start, end + 1) or (0, 0)


def _entity(placed: Placed, source: SourceText, window: Span, place: str, plan: Plan) -> Entity | None:
    if (checked := placed.extent or placed.head) is None:
        plan.report.left_out.name("mentions whose text is not at their offsets", place)
        return None
    if (extent := source.locate(*checked)) is None:
        plan.report.left_out.name("mentions inside a tag, such as a post's author", place)
        return None
    if extent[0] < window[0] or extent[1] > window[1]:
        plan.report.left_out.name("mentions outside the fragment that their file is named for", place)
        return None
    if placed.extent is None:
        plan.report.adjusted.name("mentions cut down to their head, as the extent's text is not at its offsets", place)
    elif not placed.matches:
        plan.report.adjusted.name("mentions whose extent stands in for a head that was not found in it", place)
    elif placed.moved:
        plan.report.adjusted.name("mentions moved by one character to match their text", place)
    head = (placed.head and source.locate(*placed.head)) or extent
    entity: Entity = {
        "start": extent[0] - window[0],
        "end": extent[1] - window[0],
        "type": placed.mention.type,
        "head_span": [head[0] - window[0], head[1] - window[0]],
    }
    if placed.mention.level:
        entity["level"] = placed.mention.level
    return entity


def _relations(copy: Copy, alignment: Alignment, kept: list[str], plan: Plan) -> Iterator[Relation]:
    report, labels = plan.report, plan.options.labels
    symmetric = plan.inventory.symmetric(labels)
    index_of: dict[str | None, int] = {name: index for index, name in enumerate(kept)}
    uses = Counter(mention.id for mention in alignment.annotation.mentions)
    for name in alignment.annotation.unmentioned:
        report.left_out.name("relations with no mention in the text, such as METONYMY", f"{copy.id} {name}")
    seen = set()
    for relation in alignment.annotation.relations:
        place, arguments = f"{copy.id} {relation.id}", (relation.first, relation.second)
        if any(name is None or uses[name] != 1 for name in arguments):
            report.left_out.name("relations with an argument that names no mention or filler read, or several", place)
        elif any(name not in index_of for name in arguments):
            report.left_out.name("relations with an argument that was left out", place)
        else:
            name = label(labels, relation.type, relation.subtype)
            found: Relation = {"head": index_of[relation.first], "tail": index_of[relation.second], "type": name}
            if name in symmetric:
                found["symmetric"] = True
            if relation_key(found) in seen:
                report.adjusted.name("relations merged with another of the same label on the same pair", place)
            else:
                yield found
            seen.add(relation_key(found))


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

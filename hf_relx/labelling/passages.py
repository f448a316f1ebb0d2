"""Cut records into passages that a person or a language model can label at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from hf_relx.corpora.corpus import Corpus
from hf_relx.data.errors import InputError
from hf_relx.data.record import Entity, Record, Span, document_of, span_of, without_mentions
from hf_relx.text.layout import sentences_of

PASSAGE_CHARACTERS = 1_000
# A longer "sentence" is a list or a table.
_LONGEST_SENTENCE = 2_000


def split_to_label(corpus: Corpus, requested: str | None) -> str:
    """Labels are for training, so a test split is read only if it is asked for, or is all there is."""
    if requested is None and len(corpus.splits) > 1:
        requested = "train"
    split, *others = corpus.default_splits(requested)
    if others:
        raise InputError(f"{corpus.name} has several such splits; choose one of {', '.join([split, *others])}")
    return split


def passages_of(records: Iterable[Record], size: int = PASSAGE_CHARACTERS, language: str = "en") -> Iterator[Record]:
    """A record of up to `size` characters, or of one sentence, stays as it is. Blank ones are passed over."""
    if size < 1:
        raise InputError(f"passage_size must be at least 1, not {size}")
    for record in records:
        if not record["text"].strip():
            continue
        if record.get("unread_sentences"):
            # Its labels cover only a part of it.
            record = without_mentions(record)
        spans = list(_packed(record, size, language)) if len(record["text"]) > size else []
        yield from _excerpts(record, spans) if len(spans) > 1 else [record]


def _packed(record: Record, size: int, language: str) -> Iterator[Span]:
    """Runs of whole sentences. One that is half full ends with its paragraph."""
    text = record["text"]
    sentences = sentences_of(record, language)
    parts = [part for start, end in sentences for part in _parts(text, start, end, max(size, _LONGEST_SENTENCE))]
    if not parts:
        return
    first, last = parts[0]
    for start, end in parts[1:]:
        if end - first > size or (2 * (last - first) > size and text.count("\n", last, start) > 1):
            yield first, last
            first = start
        last = end
    yield first, last


def _parts(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    while end - start > longest:
        space = max(text.rfind(character, start + longest // 2, start + longest) for character in " \n\t")
        yield start, space if space > 0 else start + longest
        start = space + 1 if space > 0 else start + longest
    yield start, end


def _excerpts(record: Record, spans: list[Span]) -> list[Record]:
    """Each has the mentions, relations and pairs that lie inside it."""
    excerpts = [_bare_excerpt(record, start, end) for start, end in spans]
    # For each mention that is kept: its excerpt, and its index there.
    home: dict[int, Record] = {}
    moved: dict[int, int] = {}
    for index, entity in enumerate(record.get("entities", ())):
        number = bisect_right(spans, entity["start"], key=itemgetter(0)) - 1
        if number >= 0 and entity["end"] <= spans[number][1]:
            home[index], moved[index] = excerpts[number], len(excerpts[number]["entities"])
            home[index]["entities"].append(_shifted(entity, spans[number][0]))
    for relation in record["relations"]:
        if (head := relation["head"]) in home and home[head] is home.get(tail := relation["tail"]):
            home[head]["relations"].append({**relation, "head": moved[head], "tail": moved[tail]})
    for head, tail in record.get("pairs", ()):
        if head in home and home[head] is home.get(tail):
            home[head]["pairs"].append([moved[head], moved[tail]])
    return excerpts


def _bare_excerpt(record: Record, start: int, end: int) -> Record:
    """It keeps the record's fields, and its own part of those with offsets. Its id ends in its offset."""
    excerpt: Any = without_mentions(record)
    excerpt |= {"id": f"{record['id']}:{start}", "document": document_of(record), "text": record["text"][start:end]}
    excerpt |= {name: [] for name in ("entities", "pairs") if name in record}
    for name in ("sentences", "tokens"):
        if inside := _inside(excerpt.pop(name, []), start, end):
            excerpt[name] = inside
    if pages := record.get("page_starts"):
        first, after = (bisect_right(pages, offset, key=itemgetter(0)) for offset in (start, end - 1))
        excerpt["page_starts"] = [[max(at - start, 0), page] for at, page in pages[max(first - 1, 0) : after]]
    return excerpt


def _inside(spans: list[list[int]], start: int, end: int) -> list[list[int]]:
    inside = spans[bisect_left(spans, start, key=itemgetter(0)) : bisect_left(spans, end + 1, key=itemgetter(1))]
    return [[first - start, last - start] for first, last in inside]


def _shifted(entity: Entity, by: int) -> Entity:
    start, end = span_of(entity)
    shifted: Entity = {**entity, "start": start - by, "end": end - by}
    if "head_span" in entity:
        shifted["head_span"] = [edge - by for edge in entity["head_span"]]
    return shifted

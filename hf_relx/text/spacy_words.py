"""Words as spaCy cuts them, which is how its parsers expect them."""

import re
from functools import lru_cache

from hf_relx.data.record import Record, Span, span_of
from hf_relx.text.spacy_pipelines import MAX_REMEMBERED_WORDS, load_pipeline
from hf_relx.text.words import cut_words, given_tokens

# spaCy's affix rules are quadratic in the length of an unbroken run.
_RUN = re.compile(r"\S{1,100}")


def spacy_words(record: Record, pipeline: str | None = None) -> list[Span]:
    """The record's own tokens, or else spaCy's, cut again where a mention ends inside one ("5mL", "NaOH/KOH")."""
    if tokens := given_tokens(record):
        return tokens
    words = []
    for run in _RUN.finditer(record["text"]):
        offset = run.start()
        words += [(offset + start, offset + end) for start, end in _split_run(run.group(), pipeline)]
    return cut_words(words, _mention_edges(record))


def _mention_edges(record: Record) -> list[int]:
    """An edge between two letters that have case is taken for a slip, unless another mention begins there."""
    text, entities = record["text"], record.get("entities", [])
    spans = [*map(span_of, entities), *(entity["head_span"] for entity in entities if "head_span" in entity)]
    starts, ends = {start for start, _ in spans}, {end for _, end in spans}
    edges = []
    for edge in (starts | ends) - {0, len(text)}:
        before, after = text[edge - 1], text[edge]
        if before.isspace() or after.isspace():
            continue
        inside_word = before.lower() != before.upper() and after.lower() != after.upper()
        if not inside_word or (edge in starts and edge in ends):
            edges.append(edge)
    return edges


@lru_cache(maxsize=MAX_REMEMBERED_WORDS)
def _split_run(run: str, pipeline: str | None) -> tuple[Span, ...]:
    return tuple((token.idx, token.idx + len(token)) for token in load_pipeline(pipeline).tokenizer(run))

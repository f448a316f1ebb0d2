"""Words and sentences as character spans. Rules only, so every family and reader shares them without a download."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import spacy

from hf_relx.data.record import Record

Span = tuple[int, int]

# spaCy's affix rules are quadratic in the length of an unbroken run.
_RUN = re.compile(r"\S{1,100}")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|\u2029")
_ENDINGS = ".!?。"
_CLOSERS = {")", "]", "}", '"', "'", "''", "”", "’", "»"}
_ABBREVIATIONS = {"al", "approx", "ca", "cf", "eq", "eqs", "fig", "figs", "no", "pp", "ref", "refs", "sec", "vol", "wt"}
# More words than this with no full stop are a list or a table, in which each line stands alone.
_LONGEST_WRAPPED_SENTENCE = 150
# spaCy remembers every distinct word; starting afresh past this many keeps memory flat.
MAX_REMEMBERED_WORDS = 100_000


def words_of(record: Record, mentions: Iterable[Span] = ()) -> list[Span]:
    """The record's own tokens if it has them."""
    return [(start, end) for start, end in record.get("tokens", ())] or split_words(record["text"], mentions)


def sentence_edges(record: Record, words: Sequence[Span], mentions: Iterable[Span] = ()) -> list[int]:
    """Where sentences begin and end among `words`, from 0 to their number. The record's own are used as given."""
    if record.get("sentences"):
        starts, ends = [start for start, _ in words], [end for _, end in words]
        edges = [bisect_right(ends, start) for start, _ in record["sentences"]]
        edges += [bisect_left(starts, end) for _, end in record["sentences"]]
    else:
        edges = _sentence_starts(record["text"], words, mentions)
    return sorted({0, *edges, len(words)})


def split_words(text: str, mentions: Iterable[Span] = ()) -> list[Span]:
    """spaCy's tokens, less white space, cut again where a mention ends inside one ("5mL", "NaOH/KOH").

    An edge between two letters is taken for a slip and cuts nothing, unless another mention begins there.
    """
    words = []
    for run in _RUN.finditer(text):
        offset = run.start()
        words += [(offset + start, offset + end) for start, end in _split_run(run.group())]
    mentions = list(mentions)
    starts, ends = {start for start, _ in mentions}, {end for _, end in mentions}
    cuts = sorted(
        edge
        for edge in starts | ends
        if 0 < edge < len(text)
        and not (text[edge - 1].isspace() or text[edge].isspace())
        and (not text[edge - 1 : edge + 1].isalpha() or (edge in starts and edge in ends))
    )
    if not cuts:
        return words
    return [
        part
        for start, end in words
        for part in pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
    ]


def split_sentences(text: str, unbroken: Iterable[Span] = ()) -> list[Span]:
    """Sentences that cover every word of the text, with no break inside an `unbroken` span."""
    words = split_words(text)
    starts = _sentence_starts(text, words, unbroken)
    return [(words[first][0], words[after - 1][1]) for first, after in pairwise([*starts, len(words)])]


def _sentence_starts(text: str, words: Sequence[Span], unbroken: Iterable[Span]) -> list[int]:
    """The index of each sentence's first word. In doubt it does not break: a wrong break loses relations."""
    if not words:
        return []
    protected = sorted(unbroken, reverse=True)
    protected_until = 0
    starts = [0]
    line_starts = []
    ending = None
    for index in range(1, len(words)):
        previous_start, previous_end = words[index - 1]
        start, end = words[index]
        if text[previous_start] in _ENDINGS and not text[previous_start:previous_end].strip(_ENDINGS):
            ending = index - 1
        elif ending is not None and text[previous_start:previous_end] not in _CLOSERS:
            ending = None
        if start == previous_end or (ending is None and start - previous_end == 1 and text[previous_end] == " "):
            continue
        while protected and protected[-1][0] < previous_end:
            protected_until = max(protected_until, protected.pop()[1])
        if protected_until > start:
            continue
        if _BLANK_LINE.search(text, previous_end, start) or (
            ending is not None and _opens_sentence(text, text[start:end], words[starts[-1]], words[max(ending - 1, 0)])
        ):
            starts.append(index)
            ending = None
        elif "\n" in text[previous_end:start]:
            line_starts.append(index)
    edges = [*starts, len(words)]
    lengths = [after - first for first, after in pairwise(edges)]
    return sorted(starts + [i for i in line_starts if lengths[bisect_right(starts, i) - 1] > _LONGEST_WRAPPED_SENTENCE])


def _opens_sentence(text: str, word: str, last_opening: Span, before_ending: Span) -> bool:
    if word[0].isupper():
        return True
    if word in (")", "]", "}", "''", ",", ";") or word[0] in _ENDINGS:
        return False
    if text[slice(*before_ending)].lower() in _ABBREVIATIONS:
        return False
    # Lower case continues a sentence, except in text that never had capitals.
    return not (word.islower() and text[last_opening[0]].isupper())


@lru_cache(maxsize=MAX_REMEMBERED_WORDS)
def _split_run(run: str) -> tuple[Span, ...]:
    if len(_tokenizer().vocab) > MAX_REMEMBERED_WORDS:
        _tokenizer.cache_clear()
    return tuple((token.idx, token.idx + len(token)) for token in _tokenizer()(run))


@cache
def _tokenizer() -> "spacy.tokenizer.Tokenizer":
    return spacy.blank("en").tokenizer

"""The abbreviations that a document defines, as in "the World Health Organization (WHO)"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from hf_relx.graphs.documents import Document
from hf_relx.graphs.names import name_key

MAX_LONG_FORM = 150
MAX_SHORT_FORM = 12

_BRACKETS = re.compile(rf"[(（]\s*+[\"“«]?([^()（）]{{2,{MAX_LONG_FORM}}}?)[\"”»]?\s*+[)）]")
_WORD = re.compile(r"\w+")


def find_abbreviations(document: Document) -> dict[tuple[str, str], str]:
    """The long form of each (words, entity type) that stands for one.

    The long form must be a mention, and passes its type on: "University of South Alabama (USA)" renames no country.
    An abbreviation that the document defines in two ways stays as it is.
    """
    bracketed = [text for text in document.texts if "(" in text or "（" in text]
    if not bracketed:
        return {}
    types_of: defaultdict[str, set[str]] = defaultdict(set)
    for words, entity_type in document.mentions:
        types_of[words].add(entity_type)

    meanings: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for text in bracketed:
        for short, long in _definitions(text, types_of):
            for entity_type in types_of[long]:
                meanings[short, entity_type].add(long)
    # A mention may hold the whole definition.
    for words, entity_type in document.mentions:
        brackets = _BRACKETS.search(words)
        if brackets and brackets.end() == len(words):
            short, long = brackets[1], words[: brackets.start()].strip()
            if _abbreviates(short, long):
                meanings[short, entity_type].add(long)
                meanings[words, entity_type].add(long)
    return {mention: min(longs) for mention, longs in meanings.items() if len(set(map(name_key, longs))) == 1}


def _definitions(text: str, mentions: Collection[str]) -> Iterator[tuple[str, str]]:
    """(short, long) for each "long (short)" and "short (long)" whose long form is a mention."""
    for brackets in _BRACKETS.finditer(text):
        inside = brackets[1]
        before = text[max(brackets.start() - MAX_LONG_FORM, 0) : brackets.start()].rstrip()
        endings = [before[word.start() :] for word in _WORD.finditer(before)]
        for ending in endings:
            if ending in mentions and _abbreviates(inside, ending):
                yield inside, ending
                break
            if inside in mentions and ending in mentions and _abbreviates(ending, inside):
                yield ending, inside
                break


def _abbreviates(short: str, long: str) -> bool:
    """Whether both begin with the same letter, and the short form's others occur in order in the long one.

    In "spoken information retrieval (IR)", IR stands for less than the mention, and so is not merged with it.
    """
    looks_short = len(short) <= MAX_SHORT_FORM and " " not in short and any(map(str.isupper, short[1:]))
    letters = "".join(filter(str.isalnum, short.casefold()))
    words = _WORD.findall(name_key(long))
    if not looks_short or not 2 <= len(letters) < len(long) or letters in words:
        return False
    spelled = "".join(words)
    remaining = iter(spelled)
    return spelled.startswith(letters[0]) and all(letter in remaining for letter in letters)

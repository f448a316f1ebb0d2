"""Which mentions name one entity, and the facts that a record's relations state about its entities.

A wrong merge is worse than a missed one, so each rule holds only where one entity fits, and none joins two types.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, repeat
from math import inf
from typing import Self
from unicodedata import is_normalized

from hf_relx.data.labels import spelling_key
from hf_relx.data.record import Entity, Fact, Record, span_of
from hf_relx.text.pronouns import amid_capitals, is_pronoun
from hf_relx.text.reading import Reading

# A name's `name_key`, and its entity type's `spelling_key`.
Name = tuple[str, str]

MAX_LONG_FORM = 150
MAX_SHORT_FORM = 12
MAX_NAME_WORDS = 6
MAX_HEADLINE = 150
_NAMES_CACHED = 1 << 14

_ONLY_WORDS = re.compile(r"[A-Za-z0-9]++(?: [A-Za-z0-9]++)*+")
# The reading of words with none of these differs at most in its apostrophes, spaces and Unicode forms.
_MARK = re.compile(r"""[^\w \xa0.,:;!?"'’&()/+%$–—-]|[_⁰¹²³⁴-⁹]|&\w+;""")
_OPENS_MARKUP = re.compile(r"[<*_\[&]")
# "A" and "An" also begin names, as in A Coruña and An Wang.
_ARTICLE = re.compile(r"(?:(?i:the)|an?|An?(?= [a-z])) (?=\w)")
_SPACE_BESIDE_PUNCTUATION = re.compile(r" (?:(?=\W)|(?<=\W ))")
_WORD = re.compile(r"\w+")
_BRACKETS = re.compile(rf"\(([^()]{{2,{MAX_LONG_FORM}}}+)\)")
_DOTTED_LETTERS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]\.?")
_PLURAL = re.compile(r"[^\W\d][^\W\ds]s")
_NAME_WORD = re.compile(r'[^\s.,"]+')
# Mrs Odell is seldom Tom Odell, and a mention may leave out her title.
_WIVES_TITLES = ("Mrs", "Lady", "Madame", "Mme", "Frau")
_WIFE = re.compile(rf"(?:{'|'.join(_WIVES_TITLES)})\.?\s+(\w[\w'’-]*)")

_KINDS = {
    "person": "per pers person persons peop people human individual name fullname personname persona personne pessoa",
    "organization": "org orgs organization organisation organizations company companies corp corporation institution",
    "place": "loc location gpe place city country state region fac facility",
}
_KIND_OF_TYPE = {label: kind for kind, labels in _KINDS.items() for label in labels.split()}
_SHORTENED_TYPES = {label for label, kind in _KIND_OF_TYPE.items() if kind != "place"}
_TITLES = {"dr", "doctor", "prof", "professor", "president", "senator", "sen", "gov", "governor", "gen", "rev", "sir"}
_PARTICLES = {"van", "von", "de", "del", "della", "di", "da", "du", "dos", "der", "den", "ter", "la", "le", "al", "el"}
_GENERATIONS = {"jr", "sr", "ii", "iii", "iv"}
# These say what an organization is. Other words may name its part or its parent, as Pictures and Group do.
_KINDS_OF_ORGANIZATION = {
    *("inc", "incorporated", "corp", "corporation", "co", "company", "ltd", "limited", "llc", "llp", "plc", "ag"),
    *("gmbh", "sa", "nv", "bv", "ab", "as", "asa", "oy", "spa", "associates", "partners", "bros"),
    *("industries", "enterprises", "technologies", "systems", "motors", "airlines", "airways", "shipping", "bank"),
    *("pharmaceuticals", "university", "college", "fc"),
}


def entity_values(text: str, mentions: Sequence[Entity], language: str) -> list[str | int]:
    """An `entity` value for each of any of a text's mentions. Given ones are kept, and new ones count from 0."""
    given = [mention.get("entity") for mention in mentions]
    if None not in given:
        return given  # type: ignore[return-value]
    groups = DocumentNames(Mentions().add(text, mentions), language).groups() if len(mentions) > 1 else [0]
    if given.count(None) == len(given):
        numbers: dict[object, int] = {}
        return [numbers.setdefault(group, len(numbers)) for group in groups]

    values_in: dict[object, set[str | int]] = {}
    for group, value in zip(groups, given, strict=True):
        if value is not None:
            values_in.setdefault(group, set()).add(value)
    # A table's column cannot hold both strings and numbers.
    taken = set(given)
    counted = map("#{}".format, count()) if any(isinstance(value, str) for value in taken) else count()
    unused = (value for value in counted if value not in taken)
    value_of = {group: values.pop() for group, values in values_in.items() if len(values) == 1}
    for group, value in zip(groups, given, strict=True):
        if value is None and group not in value_of:
            value_of[group] = next(unused)
    return [value_of[group] if value is None else value for group, value in zip(groups, given, strict=True)]


def facts_of(record: Record) -> list[Fact]:
    """The relations, pooled by their mentions' `entity` values. Each fact has its best score, and none is a loop."""
    facts: dict[tuple[str | int, str, str | int], Fact] = {}
    for relation in record["relations"]:
        head, tail = record["entities"][relation["head"]]["entity"], record["entities"][relation["tail"]]["entity"]
        if head == tail:
            continue
        kind, symmetric = relation["type"], relation.get("symmetric")
        fact = facts.get((head, kind, tail)) or (symmetric and facts.get((tail, kind, head)))
        if not fact:
            fact = facts[head, kind, tail] = {"head": head, "tail": tail, "type": kind}
        if symmetric:
            fact["symmetric"] = True
        if "score" in relation:
            fact["score"] = max(relation["score"], fact.get("score", relation["score"]))
    return list(facts.values())


def with_facts(record: Record, language: str) -> Record:
    """A copy whose mentions all have an `entity` value, and whose `facts` are those of its relations alone."""
    mentions, pooled = record["entities"], record.copy()
    values = entity_values(record["text"], mentions, language)
    pooled["entities"] = [{**mention, "entity": value} for mention, value in zip(mentions, values, strict=True)]
    pooled["facts"] = facts_of(pooled)
    pooled.pop("unmentioned_facts", None)
    return pooled


def words_of(text: str, mentions: Sequence[Entity]) -> list[str]:
    """What each mention says, without markup or broken words."""
    written = [text[mention["start"] : mention["end"]] for mention in mentions]
    if not _MARK.search("".join(written)):
        return written
    reading = Reading({"id": 0, "text": text, "entities": list(mentions), "relations": []})
    return [reading.name_at(span_of(mention)) for mention in mentions]


class Mentions:
    """A document's mentions as the rules see them, with a list for each of their properties."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.words: list[str] = []
        self.types: list[str] = []
        # Whether the text round a mention is in capitals too.
        self.in_capitals: list[bool] = []
        # Its text's number, and its offset there. Empty where their order is not known.
        self.places: list[tuple[int, int]] = []

    def add(self, text: str, mentions: Sequence[Entity]) -> Self:
        number = len(self.texts)
        self.texts.append(text)
        for mention, words in zip(mentions, words_of(text, mentions), strict=True):
            self.words.append(words)
            self.types.append(mention.get("type", ""))
            self.in_capitals.append(words.isupper() and amid_capitals(text, span_of(mention)))
            self.places.append((number, mention["start"]))
        return self


@lru_cache(_NAMES_CACHED)
def _name_of(words: str, entity_type: str, in_capitals: bool, language: str) -> Name | None:
    return None if is_pronoun(words, in_capitals, language) else (name_key(words), spelling_key(entity_type))


def name_key(words: str) -> str:
    """Equal for names that are read alike but for case, spacing or a leading English article."""
    is_plain = _ONLY_WORDS.fullmatch(words)
    if not is_plain:
        read = _read(words) if _MARK.search(words) or not is_normalized("NFKC", words) else words.replace("’", "'")
        words = " ".join(read.replace("–", "-").split()) or words
    if article := _ARTICLE.match(words):
        words = words[article.end() :]
    return (words if is_plain else _SPACE_BESIDE_PUNCTUATION.sub("", words)).casefold()


def _read(text: str) -> str:
    return Reading({"id": 0, "text": text, "relations": []}).text


class Names:
    """The names of a document or of a corpus, and for each the fullest name of its entity."""

    def __init__(self, language: str) -> None:
        self.language = language.lower().replace("_", "-").partition("-")[0]
        # How each was first written.
        self.wordings: dict[Name, str] = {}
        self._fuller: dict[Name, Name] = {}

    def add(self, words: str, entity_type: str) -> Name:
        name = name_key(words), spelling_key(entity_type)
        self.wordings.setdefault(name, words)
        return name

    def fullest(self, name: Name) -> Name:
        while fuller := self._fuller.get(name):
            # Skipping a step each time keeps the chains short.
            self._fuller[name] = name = self._fuller.get(fuller, fuller)
        return name

    def joined(self) -> dict[Name, Name]:
        """Each name that is not its entity's fullest, with the one that is."""
        return {name: self.fullest(name) for name in self._fuller}

    def join(self, name: Name, fuller: Name) -> None:
        name, fuller = self.fullest(name), self.fullest(fuller)
        if name != fuller:
            self._fuller[name] = fuller

    def join_variants(self, definitions: Sequence[tuple[Name, Name]]) -> None:
        """The rules that also hold across documents: a missing type, dots, plurals and abbreviations."""
        typed: dict[str, list[Name]] | None = None
        for name in self.wordings:
            key, entity_type = name
            if (entity_type and key[-1] != "s" and "." not in key) or name in self._fuller:
                continue
            for plainer in _plainer_forms(key, self.wordings[name], entity_type, self.language):
                if (plainer, entity_type) in self.wordings:
                    self.join(name, (plainer, entity_type))
            if not entity_type:
                typed = _by_key(other for other in self.wordings if other[1]) if typed is None else typed
                if len(namesakes := typed.get(key, [])) == 1:
                    self.join(name, namesakes[0])
        if definitions:
            self.join_where_one_fits(definitions)

    def join_where_one_fits(self, meanings: Iterable[tuple[Name, Name]]) -> None:
        """Each pair is a name and something that it can mean."""
        fitting: dict[Name, set[Name]] = {}
        for name, meaning in meanings:
            fitting.setdefault(self.fullest(name), set()).add(self.fullest(meaning))
        for name, fits in fitting.items():
            if len(fits) == 1:
                self.join(name, *fits)


class DocumentNames(Names):
    """One document's names, joined by every rule."""

    def __init__(self, mentions: Mentions, language: str) -> None:
        super().__init__(language)
        # Each mention's name, or None for a pronoun.
        self.own = list(map(_name_of, mentions.words, mentions.types, mentions.in_capitals, repeat(self.language)))
        for name, words in zip(self.own, mentions.words, strict=True):
            if name and name not in self.wordings:
                self.wordings[name] = words
        # The abbreviations that the document defines, each with its long form.
        bracketed = [text for text in mentions.texts if "(" in text or "（" in text]
        self.definitions = self._definitions(bracketed) if bracketed else []
        if len(self.wordings) > 1:
            self.join_variants(self.definitions)
            self._join_shortened(mentions)

    def groups(self) -> Sequence[Name | int]:
        """Equal for the mentions of one entity. A pronoun is a group of its own."""
        fullest = self.joined()
        return [fullest.get(name, name) if name else index for index, name in enumerate(self.own)]

    def _definitions(self, texts: Sequence[str]) -> list[tuple[Name, Name]]:
        """A long form must be a mention, and passes its type on: "University of South Alabama (USA)" is no country."""
        found, namesakes = [], None
        for text in texts:
            any_case = text.islower()
            for short, long in _bracketed_forms(text, any_case):
                namesakes = namesakes or _by_key(self.wordings)
                if (meant := namesakes.get(name_key(long))) and _abbreviates(short, long, any_case):
                    found += [(self.add(short, name[1]), name) for name in meant]
        # A mention may hold the whole definition.
        for whole, words in [item for item in self.wordings.items() if item[0][0][-1] in ")）"]:
            for long, short in _brackets_in(words) if words.count("(") + words.count("（") == 1 else ():
                if _abbreviates(short, long, words.islower()):
                    found += [(name, self.add(long, whole[1])) for name in (whole, self.add(short, whole[1]))]
        return found

    def _join_shortened(self, mentions: Mentions) -> None:
        """Longer names come first, so that Morphy fits one entity when Paul Morphy is Paul Charles Morphy."""
        names = [name for name in self.wordings if name[1] in _SHORTENED_TYPES]
        if len(names) < 2:
            return
        forms = {name: _short_forms(name) for name in names}
        whole = {each[0] for each in forms.values()}
        if len(whole) == len(forms) and whole.isdisjoint([form for each in forms.values() for form in each[1:]]):
            return
        texts, places = mentions.texts, mentions.places
        has_capitals = not all(map(str.islower, texts))
        titled = [text for text in texts if any(title in text for title in _WIVES_TITLES)]
        wives = {name_key(surname) for text in titled for surname in _WIFE.findall(text)}
        in_order = map(self.own.__getitem__, sorted(range(len(places)), key=places.__getitem__))
        position, headline = dict(zip(dict.fromkeys(in_order), count())), texts[0].lstrip().partition("\n")[0]
        if len(headline) > MAX_HEADLINE or ". " in f"{headline} ":
            headline = ""
        fitting: dict[Name, list[Name]] = {}
        # Of two that differ only by a title, the one without it leads.
        for name in sorted(forms, key=lambda name: (-forms[name][0].count(" "), -len(forms[name][0]), len(name[0]))):
            own_form, words = forms[name][0], self.wordings[name]
            longer = fitting.get((own_form, name[1]), [])
            if len(set(map(self.fullest, longer))) == 1 and name not in self._fuller and own_form not in wives:
                # Outside a headline, a name that comes before the full one is often a relative's.
                first = position.get(name, inf) if is_person(name[1]) and words not in headline else inf
                fits = [other for other in longer if own_form in forms[other]]
                if any(position.get(other, -1) < first or forms[other][0] == own_form for other in fits):
                    self.join(name, longer[0])
            # Where names have capitals, "Iraqi soldiers" is no name.
            if not (has_capitals and words.split()[-1].islower()):
                # Leonard may be Leonard Voss as well as Ida Leonard.
                shared = own_form.split() if is_person(name[1]) else ()
                for form in whole.intersection([*forms[name], *shared]):
                    fitting.setdefault((form, name[1]), []).append(name)


def is_person(entity_type: str) -> bool:
    return _KIND_OF_TYPE.get(entity_type) == "person"


def sense_of(entity_type: str) -> str:
    """Equal for the names that corpora give one type. Their types of places differ too much to be taken as one."""
    key = spelling_key(entity_type)
    return _KIND_OF_TYPE[key] if key in _SHORTENED_TYPES else key


def _by_key(names: Iterable[Name]) -> dict[str, list[Name]]:
    namesakes: dict[str, list[Name]] = {}
    for name in names:
        namesakes.setdefault(name[0], []).append(name)
    return namesakes


def _plainer_forms(key: str, words: str, entity_type: str, language: str) -> Sequence[str]:
    """US for U.S., and what an English plural may be the plural of. Adams is not Adam, nor HTTPS HTTP."""
    if "." in key and _DOTTED_LETTERS.fullmatch(key):
        return [key.replace(".", "")]
    if language != "en" or entity_type in _KIND_OF_TYPE or not _PLURAL.fullmatch(key[-3:]):
        return ()
    if " " not in key and (words.istitle() or (words.isupper() and len(key) < 6)):
        return ()
    if key.endswith("ies"):
        return [key[:-1], key[:-3] + "y"]
    return [key[:-1], key[:-2]] if key.endswith(("sses", "ches", "shes", "xes")) else [key[:-1]]


@lru_cache(_NAMES_CACHED)
def _short_forms(name: Name) -> list[str]:
    """A person's or an organization's name as bare words, and then the ways to shorten it."""
    words = _NAME_WORD.findall(name[0])
    if len(words) < 2 or len(words) > MAX_NAME_WORDS:
        return [" ".join(words)]
    if not is_person(name[1]):
        forms = [" ".join(words)]
        while len(words) > 1 and words.pop() in _KINDS_OF_ORGANIZATION:
            forms.append(" ".join(words))
        return forms
    # A first name alone is too often a relative's.
    words = words[words[0] in _TITLES :]
    *given, last = words
    forms = [" ".join(words)]
    if last in _GENERATIONS:
        forms += " ".join(words[-2:]), *given[-1:]
    elif given:
        forms += last, f"{given[0][0]} {last}"
        if len(given) > 1:
            first, middle = given[0], " ".join(word[0] for word in given[1:])
            forms += f"{first} {last}", f"{first} {middle} {last}", f"{first[0]} {middle} {last}"
    # Van Gogh is Vincent van Gogh, but Carl Wilson is not Dennis Carl Wilson.
    if not _PARTICLES.isdisjoint(given):
        forms += (" ".join(words[start:]) for start, word in enumerate(given) if word in _PARTICLES)
    return forms


def _brackets_in(text: str) -> list[tuple[str, str]]:
    """What stands before each pair of brackets, and what inside it."""
    return [
        (text[max(found.start() - MAX_LONG_FORM, 0) : found.start()].rstrip(), found[1].strip().strip('"«»'))
        for found in _BRACKETS.finditer(text.replace("（", "(").replace("）", ")"))
    ]


def _may_define(before: str, inside: str) -> bool:
    """Most brackets have neither marks nor a capital within a word, in them or before them."""
    last = before[before.rfind(" ") + 2 :]
    return looks_abbreviated(inside) or last != last.lower() or bool(_OPENS_MARKUP.search(inside))


def _bracketed_forms(text: str, any_case: bool) -> Iterator[tuple[str, str]]:
    """(short, long) for each way to read "long (short)" and "short (long)"."""
    brackets = [each for each in _brackets_in(text) if any_case or _may_define(*each)]
    if _MARK.search("".join(map("".join, brackets))):
        brackets = _brackets_in(_read(text))
    for before, inside in brackets:
        if looks_abbreviated(inside, any_case):
            # Both forms begin with the same letter.
            first_letters = re.finditer(rf"\b{re.escape(inside[:1])}", before, re.IGNORECASE)
            yield from ((inside, before[letter.start() :]) for letter in first_letters)
        elif before and looks_abbreviated(last := before.rsplit(maxsplit=1)[-1], any_case):
            yield last, inside


def looks_abbreviated(words: str, any_case: bool = False) -> bool:
    return len(words) <= MAX_SHORT_FORM and " " not in words and (any_case or words[1:] != words[1:].lower())


def _abbreviates(short: str, long: str, any_case: bool) -> bool:
    """Whether both begin with the same letter, and the short form's others occur in order in the long one.

    In "spoken information retrieval (IR)", IR stands for less than the mention, and so is not merged with it.
    """
    if not looks_abbreviated(short, any_case):
        return False
    letters = "".join(filter(str.isalnum, short.removesuffix("s").casefold()))
    words = _WORD.findall(name_key(long))
    if not 2 <= len(letters) < len(long) or letters in words:
        return False
    spelled = "".join(words)
    remaining = iter(spelled)
    return spelled.startswith(letters[0]) and all(letter in remaining for letter in letters)

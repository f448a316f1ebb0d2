"""Merge mentions into entities: first within each document, and then across them all."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from hf_relx.data.labels import spelling_key
from hf_relx.graphs.aliases import Aliases
from hf_relx.graphs.predictions import Document
from hf_relx.text.entities import DocumentNames, Name, Names, is_person, looks_abbreviated, name_key
from hf_relx.text.pronouns import LanguageGuess

# Wikidata's Q1 is no such count.
_NUMBERED_ID = re.compile(r"(?!Q\d)([A-Za-z_# -]*)(\d{1,4})")
_DESCRIPTION = re.compile(r"(?i:the|an?) [^A-Z]+")
# No name's key begins so: the first is for a given id, the second for an entity that is known only where it stands.
_ID, _LOCAL = "\0id\0", "\0\0"


@dataclass(slots=True, eq=False)
class Node:
    # An entity that has the same name, or the same given id, has this id in every graph.
    id: str
    name: str
    type: str
    aliases: list[str]


class Entities:
    """Takes one document after another. Each mention gets a provisional name, and `nodes` then settles them all."""

    def __init__(self, aliases: Aliases, same_entity: Collection[str], language: str | None) -> None:
        self._aliases, self._same_entity = aliases, set(map(spelling_key, same_entity))
        self._language = LanguageGuess(language)
        self._names = Names(language or "en")
        # How often each wording of a name was an argument of a relation.
        self._uses: Counter[tuple[Name, str]] = Counter()
        self._types: dict[str, None] = {}
        self._given_names: dict[Name, str] = {}
        self._definitions: dict[tuple[Name, Name], None] = {}
        self._synonyms: dict[tuple[Name, Name], None] = {}
        self._ids_of: dict[Name, set[Name]] = {}

    def add(self, document: Document) -> list[Name]:
        """The provisional names of each triple's head, and then of its tail."""
        words, types, ends = document.words, document.types, document.ends
        self._types |= dict.fromkeys(types)
        names = DocumentNames(document, self._language.of(words, document.texts))
        joined = names.joined()
        for short, long in (*names.definitions, *filter(_holds_elsewhere, joined.items())):
            self._definitions[self._known(short, names), self._known(long, names)] = None

        given = self._given_entities(document, names) if document.given_entities else {}
        synonyms = self._synonym_ends(document) if self._same_entity else []
        # In "Norvik ... the company", a coreference relation says what these words mean at this place only.
        described = {_place(document, end) for end in synonyms if _DESCRIPTION.fullmatch(words[ends[end]])}
        aliases, known = bool(self._aliases), self._names.wordings
        found, uses = [], []
        quotes: dict[tuple[str, int], str] = {}
        for end, mention in enumerate(ends):
            said, name = words[mention], names.own[mention]
            is_named = name is not None
            # The user's word comes before the document's.
            if aliases and self._aliases.name_for(said, types[mention]):
                name, is_named = self._names.add(said, types[mention]), True
            elif described and _place(document, end) in described:
                name, is_named = self._local_name(document, end, quotes), False
            elif mention in given:
                name = given[mention]
            elif name is None:
                name = self._local_name(document, end, quotes)
            else:
                name = joined.get(name, name)
            if name not in known:
                known[name] = names.wordings[name]
            if is_named:
                uses.append((name, said))
            found.append(name)
        self._uses.update(uses)
        self._synonyms |= {(found[end], found[end + 1]): None for end in synonyms[::2]}
        return found

    def nodes(self) -> dict[Name, Node]:
        """The node of each provisional name."""
        self._join_across_documents()
        names = self._names
        uses: dict[Name, dict[str, int]] = {name: {} for name in map(names.fullest, names.wordings)}
        for (name, words), count in self._uses.items():
            counts, words = uses[names.fullest(name)], words.strip()
            counts[words] = counts.get(words, 0) + count
        given = {names.fullest(name): words for name, words in reversed(self._given_names.items())}
        spellings = {spelling_key(kind): kind.strip() for kind in reversed(self._types)}
        nodes = {}
        for name, counts in uses.items():
            entity_type, shown = spellings[name[1]], given.get(name) or _commonest(names.wordings[name].strip(), counts)
            node_id = hashlib.blake2b(f"{entity_type}\0{name[0]}".encode(), digest_size=10).hexdigest()
            nodes[name] = Node(node_id, shown, entity_type, [words for words in counts if words != shown])
        return {name: nodes[names.fullest(name)] for name in names.wordings}

    def _synonym_ends(self, document: Document) -> list[int]:
        numbers = (n for n, triple in enumerate(document.triples) if spelling_key(triple.relation) in self._same_entity)
        return [end for number in numbers for end in (2 * number, 2 * number + 1)]

    def _local_name(self, document: Document, end: int, quotes: dict[tuple[str, int], str]) -> Name:
        """For a mention that names nothing. Each of its triples quotes its sentence, alone or with another."""
        triple, (words, start) = document.triples[end // 2], _place(document, end)
        quote = quotes.setdefault((words, start), triple.sentence)
        if quote not in triple.sentence and triple.sentence not in quote:
            quote = quotes[words, start] = triple.sentence
        key = f"{_LOCAL}{words}\0{triple.document}\0{start}\0{quote}"
        return self._add_unnamed(key, words, document.types[document.ends[end]])

    def _given_entities(self, document: Document, names: DocumentNames) -> dict[int, Name]:
        """A name for each mention that has an `entity` value. What a record has as two entities stays two."""
        entities, size = document.given_entities, len(document.words)
        ids = {entity for entity in entities if isinstance(entity[1], str) and _is_id(entity[1], size)}
        best = {entity: _best_name(mentions, names, is_id=entity in ids) for entity, mentions in entities.items()}
        holders = Counter((record, names.fullest(name)) for (record, _), name in best.items() if name)
        found, taken = {}, set()
        for entity, mentions in entities.items():
            record, value = entity
            if not (name := best[entity]):
                name = self._add_unnamed(f"{_LOCAL}{entity}", document.words[mentions[0]], document.types[mentions[0]])
            elif holders[record, fullest := names.fullest(name)] == 1:
                name = fullest
            if entity in ids and best[entity]:
                identified = self._add_unnamed(f"{_ID}{value}", names.wordings[name], name[1])
                self._ids_of.setdefault(self._known(name, names), set()).add(identified)
                name = identified
            elif (record, name) in taken:
                name = self._add_unnamed(f"{_LOCAL}{entity}", names.wordings[name], name[1])
            taken.add((record, name))
            for mention in mentions:
                found[mention] = name
        return found

    def _known(self, name: Name, names: Names) -> Name:
        self._names.wordings.setdefault(name, names.wordings[name])
        return name

    def _add_unnamed(self, key: str, words: str, entity_type: str) -> Name:
        name = f"{key}\0", spelling_key(entity_type)
        self._names.wordings.setdefault(name, words)
        return name

    def _join_across_documents(self) -> None:
        names, aliased = self._names, set()
        for name, words in list(names.wordings.items()) if self._aliases else ():
            if not name[0].startswith(_LOCAL) and (alias := self._aliases.name_for(words, name[1])):
                names.join(name, given := names.add(alias, name[1]))
                self._given_names.setdefault(given, alias)
                aliased.add(name)
        pairs = [sorted(pair, key=lambda name: _rank(name, names)) for pair in self._synonyms]
        # Unlike other synonyms, an abbreviation may mean something else in the next document.
        abbreviated = [(short, long) for short, long in pairs if looks_abbreviated(names.wordings[short])]
        names.join_variants([pair for pair in (*self._definitions, *abbreviated) if pair[0] not in aliased])
        for pair in pairs:
            if not looks_abbreviated(names.wordings[pair[0]]):
                names.join(*sorted(map(names.fullest, pair), key=lambda name: _rank(name, names)))
        names.join_where_one_fits((name, entity) for name, ids in self._ids_of.items() for entity in ids)


def _place(document: Document, end: int) -> tuple[str, int]:
    """The words and the offset of one of the document's `ends`."""
    triple = document.triples[end // 2]
    return (triple.tail, triple.tail_start) if end % 2 else (triple.head, triple.head_start)


def _holds_elsewhere(pair: tuple[Name, Name]) -> bool:
    """Paul Morphy for Paul Charles Morphy holds in other documents too. Morphy does not, nor Henry for Henry II."""
    (short, entity_type), (long, _) = pair
    return short.split(" ")[0] == long.split(" ")[0] and (" " in short or not is_person(entity_type))


def _best_name(mentions: list[int], names: DocumentNames, *, is_id: bool) -> Name | None:
    """None for an entity that has only pronouns."""
    if len(mentions) == 1:
        return names.own[mentions[0]]
    named = [name for mention in mentions if (name := names.own[mention])]
    # An id's name only shows it, so the usual one beats the longest: iodide, and not radioiodide.
    uses = Counter(map(names.fullest, named)) if is_id else {}
    ranks = {name: (uses.get(names.fullest(name), 0), _rank(name, names)) for name in dict.fromkeys(named)}
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_id(value: str, mentions: int) -> bool:
    """Whether an `entity` value means the same in every record. Those such as b, E1 and 3 start afresh in each."""
    if not (numbered := _NUMBERED_ID.fullmatch(value)):
        return len(value) > 1
    return not numbered[1] and int(numbered[2]) > max(mentions, 99)


def _commonest(words: str, counts: dict[str, int]) -> str:
    """The commonest way to write a name."""
    if len(counts) < 2:
        return words
    key = name_key(words)
    return max((other for other in counts if name_key(other) == key), key=counts.__getitem__, default=words)


def _rank(name: Name, names: Names) -> tuple[bool, bool, int]:
    """Of two names of an entity the better is a real name, then no mere description, and then the longer."""
    name = names.fullest(name)
    words = names.wordings[name]
    return not name[0].startswith(_LOCAL), not _DESCRIPTION.fullmatch(words), len(words)

"""What PubTator and BioC share: passages whose mentions have concept ids, and facts between those ids."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from hf_relx.corpora.files.json_items import Item
from hf_relx.corpora.findings import Report
from hf_relx.corpora.kit.fields import Fields
from hf_relx.corpora.kit.linking import PLACED, fact_fields, placed_relations
from hf_relx.corpora.kit.offsets import Quote, Ruler, best_ruler, refuse_past_limits
from hf_relx.corpora.kit.source import Found, ReaderOptions, Source, file_source
from hf_relx.data.atomic import is_stream
from hf_relx.data.labels import spelling_key
from hf_relx.data.options import option
from hf_relx.data.record import Entity, Fact, Record

_NO_ID = {"", "-", "-1", "None"}
_BETWEEN_IDS = re.compile(r",|(?<=\d);(?=(?:MESH:)?[A-Z]?\d)")
_VOCABULARY = re.compile(r"^(?:MESH|OMIM):", re.IGNORECASE)


@dataclass(frozen=True)
class ConceptOptions(ReaderOptions):
    directed: list[str] | None = option(None, "the types of fact whose order is their direction; others are symmetric")


class ConceptMention(NamedTuple):
    place: str
    quote: Quote
    type: str
    # As the file writes them, such as "D1|D2".
    ids: str


@dataclass
class Document:
    place: str
    id: str
    # Each text by its offset, in the forms that the mentions' offsets may count.
    passages: dict[int, list[str]] = field(default_factory=dict)
    mentions: list[ConceptMention] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    # A head, a tail and a type, where the file relates mentions.
    relations: list[tuple[ConceptMention, ConceptMention, str]] = field(default_factory=list)


DocumentsReader = Callable[[Path, Report], Iterable[Document]]


def concept_source(found: Found, format: str, read_documents: DocumentsReader, options: ConceptOptions) -> Source:
    def read(file: Path, report: Report) -> Iterator[Item]:
        for document in read_documents(file, report):
            for fact in document.facts:
                if spelling_key(fact["type"]) not in directed:
                    fact["symmetric"] = True
                    report.adjusted.count("facts were read as symmetric (the option directed names those that are not)")
            with report.at(document.place):
                yield document.place, _to_record(document, report)

    directed = set(map(spelling_key, options.directed or ()))
    source = file_source(found, format, read, protocol=[PLACED])
    # A pipe can be read only once.
    if options.directed is None and not is_stream(found.root):
        source.detected["directed"] = types = _types_in_fixed_order(source)
        directed.update(map(spelling_key, types))
    return source


def _types_in_fixed_order(source: Source) -> list[str]:
    """A fact's two ids have no roles, so its order means something only if no entity type is found on both sides."""
    sides: dict[str, tuple[set[object], set[object]]] = defaultdict(lambda: (set(), set()))
    for split in [split for split in source.splits if not split.startswith("test")] or source.splits:
        # Faults are reported when the split is read.
        for _, fields in source.splits[split](Report(collect=True)):
            record = cast(Record, fields)
            type_of = {entity.get("entity"): entity.get("type") for entity in record["entities"]}
            for fact in record.get("facts", ()):
                heads, tails = sides[spelling_key(fact["type"])]
                heads.add(type_of[fact["head"]])
                tails.add(type_of[fact["tail"]])
    return sorted(name for name, (heads, tails) in sides.items() if heads.isdisjoint(tails))


def joined(passages: Sequence[str]) -> str:
    """One character apart, as both formats count. A line break ends a heading that has no full stop."""
    return "".join(text + (" " if text.rstrip().endswith((".", "?", "!")) else "\n") for text in passages)[:-1]


def _to_record(document: Document, report: Report) -> Fields:
    offsets = sorted(document.passages) or [0]
    in_passage = defaultdict(list)
    for mention in document.mentions:
        in_passage[offsets[max(bisect_right(offsets, mention.quote.start) - 1, 0)]].append(mention)
    named = {end for fact in document.facts for end in (fact["head"], fact["tail"])}
    texts, length = [], 0
    found: dict[ConceptMention, list[Entity]] = {}
    for offset in offsets:
        quotes = [mention.quote for mention in in_passage[offset]]
        # BioC's definition counts bytes, and most of its files count characters.
        ruler = best_ruler(document.passages.get(offset, [""]), quotes, leads=[offset], units=["code-points", "utf-8"])
        for mention in in_passage[offset]:
            with report.at(mention.place, "mention"):
                start, end = ruler.span(_without_transliteration(mention.quote, ruler))
                entity = Entity(start=length + start, end=length + end)
                if mention.type:
                    entity["type"] = mention.type
                found[mention] = [{**entity, "entity": name} for name in _concept_ids(mention.ids, named)] or [entity]
        texts.append(ruler.text)
        length += len(ruler.text) + 1
    fields: Fields = {"id": document.id} if document.id else {}
    fields["text"] = text = joined(texts)
    if report.for_prediction and not document.mentions:
        return fields
    entities = [entity for own in found.values() for entity in own]
    refuse_past_limits(text, len(entities))
    report.adjusted.count("mentions with several ids became one for each", sum(len(own) > 1 for own in found.values()))
    _spell_as_mentions_do(document.facts, entities)
    fields |= fact_fields(entities, document.facts, report)
    if document.relations:
        _add_relations(cast(Record, fields), document, found, report)
    return fields


def _spell_as_mentions_do(facts: list[Fact], mentions: list[Entity]) -> None:
    """One may have MESH:D1 where the other has D1."""
    ids = dict.fromkeys(str(mention["entity"]) for mention in mentions if "entity" in mention)
    by_bare_id = {_VOCABULARY.sub("", name): name for name in ids}
    for fact in facts:
        ends = str(fact["head"]), str(fact["tail"])
        fact["head"], fact["tail"] = (
            end if end in ids else by_bare_id.get(_VOCABULARY.sub("", end), end) for end in ends
        )


def _add_relations(
    record: Record, document: Document, found: dict[ConceptMention, list[Entity]], report: Report
) -> None:
    index_of = {id(entity): index for index, entity in enumerate(record["entities"])}
    record["relations"] = placed_relations(record, report)
    for head, tail, name in document.relations:
        if head in found and tail in found:
            ends = index_of[id(found[head][0])], index_of[id(found[tail][0])]
            record["relations"].append({"head": ends[0], "tail": ends[1], "type": name})
        else:
            report.left_out.count("relations of a mention that was left out")
    if not document.facts:
        del record["facts"]


def _without_transliteration(quote: Quote, ruler: Ruler) -> Quote:
    """PubTator quotes "IL-1β" as "IL-1b"."""
    with suppress(ValueError):
        found = ruler.text[slice(*ruler.span(quote._replace(text=None)))]
        changed = [(ours, theirs) for ours, theirs in zip(found, quote.text or "", strict=True) if ours != theirs]
        if 2 * len(changed) <= len(found) and all(theirs.isascii() and not ours.isascii() for ours, theirs in changed):
            return quote._replace(text=None)
    return quote


def _concept_ids(written: str, named: Collection[object]) -> list[str]:
    """What a fact names stays whole. So does a variant such as "p|SUB|V|600|E", as every id has a digit."""
    ids = []
    for part in map(str.strip, [written] if written.strip() in named else _BETWEEN_IDS.split(written)):
        pieces = [piece.strip() for piece in part.split("|")]
        is_list = part not in named and all(piece in _NO_ID or re.search(r"\d", piece) for piece in pieces)
        ids += pieces if is_list else [part]
    return [name for name in dict.fromkeys(ids) if name not in _NO_ID]

"""DocRED (Yao et al. 2019): documents whose relations join entities, each of which has a list of mentions."""

import reprlib
from itertools import zip_longest
from pathlib import Path
from typing import Any

from hf_relx.corpora.findings import Fault, Report
from hf_relx.corpora.kit.fields import Fields, listed, optional, other_fields, required
from hf_relx.corpora.kit.linking import PLACED, fact_fields
from hf_relx.corpora.kit.offsets import TokenizedText
from hf_relx.corpora.kit.source import ReaderOptions, Source, file_source, find_json, item_by_item
from hf_relx.data.normalize import is_integer_pair
from hf_relx.data.record import Entity, Fact, span_of

Options = ReaderOptions


def open_source(path: Path, options: Options) -> Source:
    return file_source(find_json(path), "docred", item_by_item(_to_record), protocol=[PLACED])


def _to_record(document: object, place: str, report: Report) -> Fields:
    text = TokenizedText(required(document, "sents", list))
    fields = other_fields(document, "sents", "vertexSet", "labels") | text.fields()
    if report.for_prediction and optional(document, "vertexSet", list) is None:
        return fields

    entities, usable = required(document, "vertexSet", list), []
    for number, mentions in enumerate(entities):
        if not isinstance(mentions, list):
            raise Fault(f"vertexSet[{number}] must be a list of mentions, not {reprlib.repr(mentions)}")
        for mention in mentions:
            with report.at(f"{place}, vertexSet[{number}]", "mention"):
                usable.append(_mention(mention, number, text))
    distinct: dict[object, Entity] = {}
    for entity in usable:
        distinct.setdefault((span_of(entity), entity["entity"]), entity)
    report.adjusted.count("mentions were joined to an earlier one with the same span", len(usable) - len(distinct))

    facts = []
    for number, label in enumerate(_labels(document)):
        with report.at(f"{place}, labels[{number}]", "relation"):
            head, tail = (_entity_number(label, side, len(entities)) for side in ("h", "t"))
            facts.append(Fact(head=head, tail=tail, type=required(label, "r", str)))
    return fields | fact_fields(list(distinct.values()), facts, report)


def _labels(document: Any) -> list:
    """The Hub's copy has a list for each field of the labels, under other names."""
    if not isinstance(columns := document.get("labels"), dict):
        return listed(document, "labels")
    heads, tails, types = (required(columns, name, list) for name in ("head", "tail", "relation_id"))
    return [{"h": head, "t": tail, "r": name} for head, tail, name in zip_longest(heads, tails, types)]


def _mention(mention: object, entity_number: int, text: TokenizedText) -> Entity:
    sentence, position = required(mention, "sent_id", int), required(mention, "pos", list)
    if not 0 <= sentence < len(text.sentence_tokens):
        raise Fault(f"'sent_id' is {sentence}, but the document has {len(text.sentence_tokens)} sentences")
    tokens = text.sentence_tokens[sentence]
    if not is_integer_pair(position) or not 0 <= position[0] < position[1] <= len(tokens):
        raise Fault(f"'pos' {reprlib.repr(position)} is not a span of the {len(tokens)} tokens of sentence {sentence}")
    start, end = position
    entity = text.mention(tokens[start], tokens[end - 1], of=position)
    if entity_type := optional(mention, "type", str):
        entity["type"] = entity_type
    entity["entity"] = entity_number
    return entity


def _entity_number(label: object, side: str, entities: int) -> int:
    if not 0 <= (number := required(label, side, int)) < entities:
        raise Fault(f"'{side}' must be an index into the {entities} entities of vertexSet, not {number}")
    return number

"""BioC (Comeau et al. 2013), as XML or JSON. It leaves the names of its `infons` to each corpus."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from hf_relx.corpora.files.decoding import opened_bytes, read_opening
from hf_relx.corpora.files.json_items import Item, json_items
from hf_relx.corpora.files.paths import suffix_of
from hf_relx.corpora.findings import Fault, Harmless, Report, blaming
from hf_relx.corpora.kit.concepts import ConceptMention, ConceptOptions, Document, concept_source
from hf_relx.corpora.kit.fields import listed, optional, required
from hf_relx.corpora.kit.linking import WIDENED
from hf_relx.corpora.kit.offsets import Quote
from hf_relx.corpora.kit.source import JSON_SUFFIXES, Source, find_json

Options = ConceptOptions

# In lower case, likeliest first.
_ID_INFONS = ("identifier", "concept_id", "mesh", "ncbi gene", "ncbi gene identifier", "cui")
_TYPE_INFONS = ("type", "relation", "relation type")
_REMARK_INFONS = {"novel", "score", "annotator", "updated_at", "note"}
_LISTED_TAGS = {"passage", "sentence", "annotation", "location", "relation", "node"}


def open_source(path: Path, options: Options) -> Source:
    return concept_source(find_json(path, [".xml"], [*JSON_SUFFIXES, ".biocjson"]), "bioc", _documents, options)


def _documents(path: Path, report: Report) -> Iterator[Document]:
    is_xml = suffix_of(path) == ".xml" or (path.is_file() and read_opening(path).lstrip().startswith("<"))
    for place, item in _xml_documents(path) if is_xml else _json_documents(path, report):
        with report.at(place):
            yield _document(item, place, report)


def _json_documents(path: Path, report: Report) -> Iterator[Item]:
    for place, item in json_items(path, report):
        name = next((name for name in ("documents", "PubTator3") if optional(item, name, list) is not None), None)
        if name:
            yield from ((f"{place}, {name}[{number}]", document) for number, document in enumerate(listed(item, name)))
        else:
            yield place, item


def _xml_documents(path: Path) -> Iterator[Item]:
    """No DTD or entity definition is loaded."""
    with blaming("not well-formed XML", etree.XMLSyntaxError), opened_bytes(path) as file:
        for _, element in etree.iterparse(file, tag="document", resolve_entities=False, remove_comments=True):
            if entity := next((node.text for node in element.iter(etree.Entity)), None):
                raise Fault(f"the document at line {element.sourceline} uses {entity:.40}, which is never loaded")
            yield f"{path}, line {element.sourceline}", _as_json(element)
            element.clear()


def _as_json(element: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            fields["infons"][child.get("key", "")] = child.text
        elif child.tag in _LISTED_TAGS:
            fields.setdefault(f"{child.tag}s", []).append(_as_json(child))
        elif child.tag in ("id", "offset", "text"):
            fields[child.tag] = "".join(child.itertext()) if child.tag == "text" else (child.text or "").strip()
    return fields


def _document(item: Any, place: str, report: Report) -> Document:
    passages = required(item, "passages", list)
    document = Document(place, str(item.get("id") or ""))
    sentences = [sentence for passage in passages for sentence in listed(passage, "sentences")]
    for part in (*passages, *(s for p in passages if not optional(p, "text", str) for s in listed(p, "sentences"))):
        if text := optional(part, "text", str):
            if (offset := required(part, "offset", int)) in document.passages:
                raise Fault(f"two passages have the offset {offset}; offsets count from the start of the document")
            document.passages[offset] = [text]
    # A relation is read with its passage, since some corpora number the annotations of each anew.
    by_id: dict[str, ConceptMention | None] = {}
    for part in (*sentences, *passages, item):
        for annotation in listed(part, "annotations"):
            name = str(annotation.get("id")) if isinstance(annotation, dict) else ""
            by_id[name] = None
            with report.at(where := f"{place}, annotation {name:.40}", "mention"):
                by_id[name] = mention = _mention(annotation, where, report)
                document.mentions.append(mention)
        for number, relation in enumerate(listed(part, "relations"), start=1):
            with report.at(f"{place}, relation {number}", "relation"):
                _add_relation(document, relation, by_id)
    return document


def _infons(item: object) -> dict[str, str]:
    """PubTator 3 gives each side of a fact as an object, or in XML with its type in front: "Gene|673"."""
    infons = {}
    for key, value in (optional(item, "infons", dict) or {}).items():
        if key in ("role1", "role2"):
            value = value.get("identifier") if isinstance(value, dict) else str(value).split("|", 1)[-1]
        if value is not None:
            infons[key.lower()] = str(value).strip()
    return infons


def _mention(annotation: object, place: str, report: Report) -> ConceptMention:
    infons, locations = _infons(annotation), listed(annotation, "locations")
    if infons.get("compositerole") == "IndividualMention":
        raise Harmless("parts of a mention that has all of their ids")
    spans = [(start := required(item, "offset", int), start + required(item, "length", int)) for item in locations]
    if all(start == end for start, end in spans) and not optional(annotation, "text", str):
        raise Harmless("annotations of a whole document")
    if not spans:
        raise Fault("it has no location")
    quoted = optional(annotation, "text", str) if len(spans) == 1 else None
    report.adjusted.count(WIDENED, len(spans) > 1)
    quote = Quote(min(spans)[0], max(end for _, end in spans), quoted or None)
    ids = next((infons[key] for key in _ID_INFONS if key in infons), "")
    return ConceptMention(place, quote, infons.get("type", ""), ids)


def _add_relation(document: Document, relation: object, mentions: dict[str, ConceptMention | None]) -> None:
    """Its sides are infons such as entity1 and entity2, else its two nodes, else its only two other infons."""
    infons = _infons(relation)
    if not (name := next((infons[key] for key in _TYPE_INFONS if infons.get(key)), None)):
        raise Fault(f"it has no infon 'type' or 'relation'; its infons are {reprlib.repr(list(infons))}")
    others = [(key, value) for key, value in infons.items() if key not in (*_TYPE_INFONS, *_REMARK_INFONS)]
    nodes = [(optional(node, "role", str) or "", str(node.get("refid"))) for node in listed(relation, "nodes")]
    sides = _numbered(others) or _numbered(nodes) or [value for _, value in nodes or others]
    if len(sides) != 2:
        raise Fault(f"it must relate two nodes or concept ids, not {reprlib.repr(sides)}")
    if _numbered(others) or not nodes or not any(side in mentions for side in sides):
        document.facts.append({"head": sides[0], "tail": sides[1], "type": name})
    elif missing := [side for side in sides if side not in mentions]:
        raise Fault(f"it refers to the annotation {missing[0]:.40}, which this document lacks")
    elif (head := mentions[sides[0]]) and (tail := mentions[sides[1]]):
        document.relations.append((head, tail, name))
    else:
        raise Harmless("relations of a mention that was left out")


def _numbered(named: list[tuple[str, str]]) -> list[str]:
    """The values of two names such as Arg1 and Arg2, in that order."""
    values = dict(named)
    stems = (name[:-1] for name in values if name.endswith("1") and f"{name[:-1]}2" in values)
    return next(([values[f"{stem}1"], values[f"{stem}2"]] for stem in stems), [])

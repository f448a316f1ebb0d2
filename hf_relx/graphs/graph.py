"""The graph: entities, and repeated triples merged into facts with their evidence."""

import logging
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from sys import intern
from typing import NamedTuple, TypedDict, Unpack

from hf_relx.data.errors import InputError
from hf_relx.data.labels import spelling_key
from hf_relx.graphs.aliases import Aliases, AliasSource
from hf_relx.graphs.merging import Entities, Node
from hf_relx.graphs.predictions import Predictions, read_documents
from hf_relx.graphs.triples import Triple
from hf_relx.text.entities import Name

logger = logging.getLogger(__name__)

# A quote is sought in so many others of its fact and document, which keeps the cost linear.
_QUOTES_COMPARED = 100


class GraphOptions(TypedDict, total=False):
    # Names, each with the name that replaces it: a mapping, or a table with the columns alias and name.
    aliases: AliasSource | None
    # Relation types with no direction, besides those that the records flag.
    symmetric: Collection[str]
    # Relation types whose head and tail are one entity.
    same_entity: Collection[str]
    # Whether a fact gets an edge for each document that states it.
    per_document: bool
    # Whose pronouns to know. By default each document's words tell.
    language: str | None
    skip_invalid: bool


class Evidence(NamedTuple):
    document: str
    sentence: str
    score: float | None
    # The mentions' words, and how far the tail starts after the head.
    head: str
    tail: str
    distance: int


@dataclass(slots=True, eq=False)
class Edge:
    head: Node
    relation: str
    tail: Node
    # One item for each sentence that states the fact, best score first.
    evidence: list[Evidence]
    symmetric: bool = False

    @property
    def count(self) -> int:
        return len(self.evidence)

    @property
    def score(self) -> float | None:
        return self.evidence[0].score

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys(item.document for item in self.evidence))


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    # How many were read.
    triples: int
    per_document: bool


def build_graph(predictions: Predictions, **options: Unpack[GraphOptions]) -> Graph:
    if unknown := options.keys() - GraphOptions.__annotations__.keys():
        raise InputError(f"unknown option {min(unknown)!r}; there are {', '.join(GraphOptions.__annotations__)}")
    symmetric, same_entity = _listed(options.get("symmetric")), _listed(options.get("same_entity"))
    aliases, per_document = Aliases(options.get("aliases")), options.get("per_document", False)
    entities = Entities(aliases, same_entity, options.get("language"))
    statements: list[tuple[Name, str, Name, Evidence]] = []
    # Each relation type as it was first spelt.
    spellings: dict[str, str] = {}
    flagged: set[str] = set()
    for document in read_documents(predictions, skip_invalid=options.get("skip_invalid", False)):
        flagged |= document.symmetric
        ends = entities.add(document)
        for head, triple, tail in zip(ends[::2], document.triples, ends[1::2], strict=True):
            relation = spellings.setdefault(spelling_key(triple.relation), triple.relation.strip())
            statements.append((head, relation, tail, _evidence_in(triple)))
    for option, types in (("symmetric", symmetric), ("same_entity", same_entity)):
        if absent := [name for name in types if spelling_key(name) not in spellings]:
            known = ", ".join(sorted(spellings.values()))
            raise InputError(f"--{option} names {absent[0]!r}, which no relation has; the types are {known}")
    undirected = {spellings[spelling_key(name)] for name in (*symmetric, *flagged)}
    node_of = entities.nodes()
    merged = ((node_of[head], relation, node_of[tail], evidence) for head, relation, tail, evidence in statements)
    edges = _edges(merged, undirected, per_document)
    aliases.warn_of_unused()
    nodes = dict.fromkeys([node for edge in edges for node in (edge.head, edge.tail)])
    return Graph(list(nodes), edges, len(statements), per_document)


def _evidence_in(triple: Triple) -> Evidence:
    said = intern(triple.head), intern(triple.tail), triple.tail_start - triple.head_start
    return Evidence(intern(triple.document.strip()), triple.sentence.strip(), triple.score, *said)


def _listed(types: Collection[str] | None) -> Collection[str]:
    return [types] if isinstance(types, str) else types or ()


def _edges(
    statements: Iterable[tuple[Node, str, Node, Evidence]], symmetric: Collection[str], per_document: bool
) -> list[Edge]:
    """A symmetric fact keeps the direction in which it was first stated."""
    edges: dict[tuple[Node, str, Node, str], Edge] = {}
    loops = 0
    for head, relation, tail, evidence in statements:
        document = evidence.document if per_document else ""
        if head is tail and (evidence.distance or evidence.head != evidence.tail):
            loops += 1
        elif edge := edges.get((head, relation, tail, document)):
            edge.evidence.append(evidence)
        elif relation in symmetric and (edge := edges.get((tail, relation, head, document))):
            edge.evidence.append(evidence._replace(head=evidence.tail, tail=evidence.head, distance=-evidence.distance))
        else:
            edges[head, relation, tail, document] = Edge(head, relation, tail, [evidence], relation in symmetric)
    if loops:
        logger.info(f"Triples left out, as their head and tail are one entity: {loops:,}")
    for edge in edges.values():
        if len(edge.evidence) > 1:
            edge.evidence = _once_for_each_sentence(edge.evidence)
    return list(edges.values())


def _once_for_each_sentence(evidence: list[Evidence]) -> list[Evidence]:
    """Best first. A relation across sentences quotes two, and may so repeat another's."""
    kept = []
    quotes_in: dict[str, dict[str, None]] = {}
    for item in sorted(evidence, key=lambda item: math.inf if item.score is None else -item.score):
        if quote := item.sentence:
            quotes = quotes_in.setdefault(item.document, {})
            if quote in quotes or any(quote in other or other in quote for other in islice(quotes, _QUOTES_COMPARED)):
                continue
            quotes[quote] = None
        kept.append(item)
    return kept

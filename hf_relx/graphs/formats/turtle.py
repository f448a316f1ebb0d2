"""RDF in Turtle. Each fact is a plain triple, and an rdf:Statement holds its count, score and evidence."""

from collections.abc import Iterator
from urllib.parse import quote

from hf_relx.graphs.graph import Evidence, Graph, json_string

_PREFIXES = """\
@prefix entity: <urn:hf-relx:entity:> .
@prefix relx: <urn:hf-relx:vocabulary:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

"""
# Every JSON string is a Turtle string with the same value.
_literal = json_string


def turtle_lines(graph: Graph) -> Iterator[str]:
    yield _PREFIXES
    classes = {name: _iri("type", name) for name in sorted({node.type for node in graph.nodes}) if name}
    for name, iri in classes.items():
        yield f"{iri} a rdfs:Class ; rdfs:label {_literal(name)} .\n"
    properties = {name: _iri("relation", name) for name in sorted({edge.relation for edge in graph.edges})}
    symmetric = {edge.relation for edge in graph.edges if edge.symmetric}
    for name, iri in properties.items():
        kind = "owl:SymmetricProperty" if name in symmetric else "rdf:Property"
        yield f"{iri} a {kind} ; rdfs:label {_literal(name)} .\n"

    for node in graph.nodes:
        kind = f"a {classes[node.type]} ; " if node.type else ""
        aliases = "".join(f" ; skos:altLabel {_literal(alias)}" for alias in node.aliases)
        yield f"entity:{node.id} {kind}rdfs:label {_literal(node.name)}{aliases} .\n"
    for edge in graph.edges:
        head, relation, tail = f"entity:{edge.head.id}", properties[edge.relation], f"entity:{edge.tail.id}"
        evidence = ",\n    ".join(map(_evidence, edge.evidence))
        yield (
            f"\n{head} {relation} {tail} .\n"
            f"[] a rdf:Statement ; rdf:subject {head} ; rdf:predicate {relation} ; rdf:object {tail} ;\n"
            f"  relx:count {edge.count}{_score(edge.score)} ;\n"
            f"  relx:evidence {evidence} .\n"
        )


def _iri(kind: str, name: str) -> str:
    return f"<urn:hf-relx:{kind}:{quote(name, safe='')}>"


def _evidence(item: Evidence) -> str:
    return f"[ relx:document {_literal(item.document)} ; relx:sentence {_literal(item.sentence)}{_score(item.score)} ]"


def _score(score: float | None) -> str:
    return "" if score is None else f' ; relx:score "{score}"^^xsd:double'

"""GraphML, for Gephi, Cytoscape, yEd and networkx."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

from hf_relx.graphs.graph import Graph, aliases_as_json, evidence_as_json

# Gephi shows the attribute `label`.
_OPENING = """\
<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="name" for="node" attr.name="name" attr.type="string"/>
<key id="type" for="node" attr.name="type" attr.type="string"/>
<key id="aliases" for="node" attr.name="aliases" attr.type="string"/>
<key id="edge_label" for="edge" attr.name="label" attr.type="string"/>
<key id="relation" for="edge" attr.name="relation" attr.type="string"/>
<key id="count" for="edge" attr.name="count" attr.type="int"/>
<key id="score" for="edge" attr.name="score" attr.type="double"/>
<key id="symmetric" for="edge" attr.name="symmetric" attr.type="boolean"/>
<key id="evidence" for="edge" attr.name="evidence" attr.type="string"/>
<graph edgedefault="directed">
"""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def graphml_lines(graph: Graph) -> Iterator[str]:
    yield _OPENING
    for node in graph.nodes:
        name = _text(node.name)
        yield (
            f'<node id="{node.id}"><data key="label">{name}</data><data key="name">{name}</data>'
            f'<data key="type">{_text(node.type)}</data>'
            f'<data key="aliases">{_text(aliases_as_json(node))}</data></node>\n'
        )
    for number, edge in enumerate(graph.edges):
        relation = _text(edge.relation)
        score = "" if edge.score is None else f'<data key="score">{edge.score}</data>'
        yield (
            f'<edge id="e{number}" source="{edge.head.id}" target="{edge.tail.id}">'
            f'<data key="edge_label">{relation}</data><data key="relation">{relation}</data>'
            f'<data key="count">{edge.count}</data>{score}<data key="symmetric">{str(edge.symmetric).lower()}</data>'
            f'<data key="evidence">{_text(evidence_as_json(edge))}</data></edge>\n'
        )
    yield "</graph>\n</graphml>\n"


def _text(text: str) -> str:
    text = escape(text)
    if text.isprintable():
        return text
    # A reader turns a bare carriage return into a line feed.
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text).replace("\r", "&#13;")

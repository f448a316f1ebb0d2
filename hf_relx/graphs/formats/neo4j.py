"""The two CSV files of `neo4j-admin database import full`.

Lists are JSON strings, since the importer splits its own arrays at every semicolon.
"""

from collections.abc import Iterator

from hf_relx.graphs.graph import Graph, aliases_as_json, evidence_as_json


def node_lines(graph: Graph) -> Iterator[str]:
    yield "id:ID,name,type,aliases,:LABEL\n"
    for node in graph.nodes:
        labels = f"Entity;{node.type.replace(';', '_')}" if node.type.strip() else "Entity"
        cells = [node.id, node.name, node.type, aliases_as_json(node), labels]
        yield ",".join(map(_quoted, cells)) + "\n"


def relationship_lines(graph: Graph) -> Iterator[str]:
    yield ":START_ID,:END_ID,:TYPE,count:int,score:double,symmetric:boolean,evidence\n"
    for edge in graph.edges:
        score = "" if edge.score is None else edge.score
        yield (
            f"{edge.head.id},{edge.tail.id},{_quoted(edge.relation)},{edge.count},{score},"
            f"{str(edge.symmetric).lower()},{_quoted(evidence_as_json(edge))}\n"
        )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'

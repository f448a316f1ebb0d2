"""One self-contained HTML page for exploring a graph."""

import heapq
from collections import Counter
from collections.abc import Iterator

import jinja2

from hf_relx.graphs.graph import Edge, Graph, Node

# These keep the page small enough to open at once. It says what they leave out.
MAX_EDGES = 10_000
MAX_SENTENCES = 5
MAX_ALIASES = 10


def page_lines(graph: Graph, title: str) -> Iterator[str]:
    edges = _leading_edges(graph)
    nodes = dict.fromkeys(node for edge in edges for node in (edge.head, edge.tail))
    numbers = {node: number for number, node in enumerate(nodes)}
    data = {
        "nodes": [{"name": node.name, "type": node.type, "aliases": node.aliases[:MAX_ALIASES]} for node in nodes],
        "edges": [_edge_data(edge, numbers) for edge in edges],
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hf_relx.graphs"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["thousands"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template("graph.html.jinja").generate(title=title, graph=graph, data=data)


def _leading_edges(graph: Graph) -> list[Edge]:
    """The facts that are stated most often, and among equals those between well-connected entities."""
    degrees = Counter(node for edge in graph.edges for node in (edge.head, edge.tail))

    def rank(edge: Edge) -> tuple[int, int, float]:
        return edge.count, degrees[edge.head] * degrees[edge.tail], edge.score or 0

    return heapq.nlargest(MAX_EDGES, graph.edges, key=rank)


def _edge_data(edge: Edge, numbers: dict[Node, int]) -> dict[str, object]:
    return {
        "head": numbers[edge.head],
        "tail": numbers[edge.tail],
        "relation": edge.relation,
        "symmetric": edge.symmetric,
        "count": edge.count,
        "score": edge.score,
        "evidence": [item._asdict() for item in edge.evidence[:MAX_SENTENCES]],
    }

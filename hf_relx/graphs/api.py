"""`hf_relx.to_triples` and `hf_relx.to_graph`."""

from collections import Counter
from collections.abc import Sequence
from typing import Unpack

import networkx
import pandas

from hf_relx.corpora.files.table_writer import arrow_table
from hf_relx.graphs.graph import GraphOptions, build_graph
from hf_relx.graphs.merging import Node
from hf_relx.graphs.predictions import Predictions, read_documents
from hf_relx.graphs.triples import TripleTable


def to_triples(records: Predictions, *, skip_invalid: bool = False) -> pandas.DataFrame:
    """A row for each relation, with its mentions' words, types and offsets, its score, document and sentence.

    `records` is one record, any iterable of them, or the path of a file that `predict` wrote.
    """
    triples = [triple for document in read_documents(records, skip_invalid=skip_invalid) for triple in document.triples]
    return arrow_table(TripleTable(any(triple.page for triple in triples)).columns, triples).to_pandas()


def to_graph(records: Predictions, **options: Unpack[GraphOptions]) -> networkx.MultiDiGraph:
    """Entities as nodes and facts as edges, whose key is the relation type, or with `per_document` (type, document).

    `records` is what `to_triples` takes or gives, and the options are those of `hf-relx graph`. `aliases` may also be
    a mapping from names to the names that replace them.

    >>> to_graph(records).edges["Ida Voss", "Pike & Reed", "works_for"]["count"]
    2
    """
    merged = build_graph(records, **options)
    keys = _readable_keys(merged.nodes)
    graph = networkx.MultiDiGraph()
    for node in merged.nodes:
        graph.add_node(keys[node], name=node.name, type=node.type, aliases=node.aliases)
    for edge in merged.edges:
        graph.add_edge(
            keys[edge.head],
            keys[edge.tail],
            key=(edge.relation, *edge.documents) if merged.per_document else edge.relation,
            relation=edge.relation,
            count=edge.count,
            score=edge.score,
            symmetric=edge.symmetric,
            evidence=[dict(zip(("document", "sentence", "score"), item, strict=False)) for item in edge.evidence],
        )
    return graph


def _readable_keys(nodes: Sequence[Node]) -> dict[Node, str]:
    """A node's name. Nodes that share a name get their type too, and those that share both get a number."""
    name_counts = Counter(node.name for node in nodes)
    keys = {node: node.name for node in nodes if name_counts[node.name] == 1}
    taken = set(keys.values())
    numbers: Counter[str] = Counter()
    for node in nodes:
        if node in keys:
            continue
        key = typed_name = f"{node.name} ({node.type})" if node.type else node.name
        while key in taken:
            numbers[typed_name] += 1
            key = f"{typed_name} #{numbers[typed_name] + 1}"
        keys[node] = key
        taken.add(key)
    return keys

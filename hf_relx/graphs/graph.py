"""The graph: entities, and the facts between them with their evidence."""

import json
from dataclasses import dataclass
from typing import NamedTuple

json_string = json.JSONEncoder(ensure_ascii=False).encode


class Evidence(NamedTuple):
    document: str
    sentence: str
    score: float | None


@dataclass(slots=True, eq=False)
class Node:
    # The same entity has the same id in every graph, so exports can be loaded into one store.
    id: str
    type: str
    # How often each wording was an argument of a relation.
    spellings: dict[str, int]
    # From the alias list, or an abbreviation's long form.
    given_name: str | None = None

    @property
    def name(self) -> str:
        if self.given_name:
            return self.given_name
        first, *others = self.spellings
        return max(self.spellings, key=self.spellings.__getitem__) if others else first

    @property
    def aliases(self) -> list[str]:
        name = self.name
        return [spelling for spelling in self.spellings if spelling != name]


@dataclass(slots=True, eq=False)
class Edge:
    head: Node
    relation: str
    tail: Node
    # One item for each triple that states the fact, best score first.
    evidence: list[Evidence]
    symmetric: bool = False

    @property
    def count(self) -> int:
        return len(self.evidence)

    @property
    def score(self) -> float | None:
        return self.evidence[0].score


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]


# For formats that have no lists. Encoding string by string is several times faster than encoding each small list.
def aliases_as_json(node: Node) -> str:
    return f"[{', '.join(map(json_string, node.aliases))}]"


def evidence_as_json(edge: Edge) -> str:
    items = [
        f'{{"document": {json_string(document)}, "sentence": {json_string(sentence)}, '
        f'"score": {"null" if score is None else score}}}'
        for document, sentence, score in edge.evidence
    ]
    return f"[{', '.join(items)}]"

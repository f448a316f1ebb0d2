"""Write a graph in the format that its path names, whole or not at all."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from hf_relx.data.atomic import replacing
from hf_relx.data.errors import InputError
from hf_relx.graphs.formats.graphml import graphml_lines
from hf_relx.graphs.formats.neo4j import node_lines, relationship_lines
from hf_relx.graphs.formats.page import page_lines
from hf_relx.graphs.formats.turtle import turtle_lines
from hf_relx.graphs.graph import Graph

Writer = Callable[[Graph], Iterable[str]]


def files_of(output: Path) -> dict[Path, Writer]:
    """The files that an output consists of. A folder, or a path with no extension, takes Neo4j's two."""
    writers: dict[str, Writer] = {
        ".graphml": graphml_lines,
        ".ttl": turtle_lines,
        ".html": partial(page_lines, title=output.stem),
    }
    if writer := writers.get(output.suffix.lower()):
        if output.is_dir():
            raise InputError(f"{output} is a folder, but its extension names a file")
        return {output: writer}
    if output.is_dir() or not (output.suffix or output.exists()):
        return {output / "nodes.csv": node_lines, output / "relationships.csv": relationship_lines}
    raise InputError(f"{output}: the output must end in {', '.join(writers)}, or be a folder for Neo4j's CSV files")


def write_graph(graph: Graph, output: Path) -> None:
    # No file takes its place until all are written.
    with ExitStack() as stack:
        for path, writer in files_of(output).items():
            scratch = stack.enter_context(replacing(path.resolve()))
            with scratch.open("w", encoding="utf-8", newline="") as file:
                file.writelines(writer(graph))

"""hf-relx graph: from predictions to a graph of entities and facts."""

import argparse
import gc
import logging
from contextlib import ExitStack
from pathlib import Path

from hf_relx.cli.arguments import add_list_argument, add_symmetric, values_of
from hf_relx.corpora.files.paths import refuse_overwriting_input
from hf_relx.data.atomic import claiming
from hf_relx.data.errors import InputError
from hf_relx.graphs.graph import GraphOptions, build_graph
from hf_relx.graphs.predictions import file_of
from hf_relx.graphs.writers import files_of, write_graph

logger = logging.getLogger(__name__)


def add_graph_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions", type=Path, metavar="PREDICTIONS", help="records, a table of triples, or a corpus as FORMAT:PATH"
    )
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="PATH",
        help="an .html page; a table of facts as .csv, .tsv, .xlsx or .parquet; .graphml; .ttl; or a folder for Neo4j",
    )
    parser.add_argument(
        "--aliases", type=Path, metavar="FILE", help="names to merge: a table with the columns alias and name"
    )
    add_symmetric(parser)
    add_list_argument(
        parser, "--same_entity", "TYPE", "relation types, such as a synonym's, whose head and tail are one entity"
    )
    parser.add_argument("--per_document", action="store_true", help="give a fact once for each document that states it")
    parser.add_argument("--language", metavar="CODE", help="whose pronouns to know (default: told from each document)")
    parser.add_argument("--skip_invalid", action="store_true", help="leave out and count invalid rows and records")
    parser.add_argument("--overwrite", action="store_true", help="replace an output that exists")


def run_graph(arguments: argparse.Namespace) -> None:
    inputs = [path for path in (file_of(arguments.predictions), arguments.aliases) if path]
    options = values_of(arguments, *GraphOptions.__annotations__)
    with ExitStack() as stack:
        for path in files_of(arguments.output):
            refuse_overwriting_input(path, inputs)
            stack.enter_context(claiming(path))
            if path.exists() and not arguments.overwrite:
                raise InputError(f"{path} exists; --overwrite replaces it")
        # The graph is millions of small objects and no cycles, so the collector's passes over it would find nothing.
        gc.disable()
        stack.callback(gc.enable)
        graph = build_graph(arguments.predictions, **options)
        write_graph(graph, arguments.output)
    sizes = f"Triples: {graph.triples:,}; nodes: {len(graph.nodes):,}; edges: {len(graph.edges):,}"
    logger.info(f"Wrote {arguments.output}. {sizes}")

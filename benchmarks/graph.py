"""python -m benchmarks.graph [--triples N]: the time and memory of `hf-relx graph` on invented predictions."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from hf_relx.corpora.files.table_writer import TABLE_SUFFIXES, write_table
from hf_relx.data.record import Entity, Record
from hf_relx.graphs.triples import TripleTable

OUTPUTS = ["facts.csv", "graph.graphml", "graph.ttl", "neo4j", "graph.html"]


def invented_records(triples: int, per_record: int, names: int) -> Iterator[Record]:
    """A sentence for each triple. Each side is one of `names` names, or with 0 a name that no other triple has."""
    generator = random.Random(0)
    for first in range(0, triples, per_record):
        record: Record = {"id": f"article-{first}", "text": "", "entities": [], "relations": [], "sentences": []}
        for number in range(first, min(first + per_record, triples)):
            # A few names are common and most are rare, as in real text.
            person, firm = (int(names * generator.random() ** 3) if names else number for _ in range(2))
            _add_sentence(record, f"Ida Voss {person}", f"Pike & Reed {firm}", round(generator.random(), 4))
        yield record


def _add_sentence(record: Record, person: str, firm: str, score: float) -> None:
    start, head = len(record["text"]), len(record["entities"])
    record["text"] += (
        f"{person}, who had been a lawyer in Bergen for many years, said on Monday that she now works for "
    )
    entities: list[Entity] = [
        {"start": start, "end": start + len(person), "type": "PER", "text": person, "score": score},
        {"start": len(record["text"]), "end": len(record["text"] + firm), "type": "ORG", "text": firm, "score": score},
    ]
    record["text"] += f"{firm}. "
    record["entities"] += entities
    record["sentences"].append([start, len(record["text"]) - 1])
    record["relations"].append({"head": head, "tail": head + 1, "type": "works_for", "score": score})


def write_predictions(records: Iterator[Record], path: Path) -> None:
    if path.suffix in TABLE_SUFFIXES:
        write_table(path, TripleTable().columns, TripleTable().rows(records))
        return
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


def measure(predictions: Path, output: Path) -> str:
    command = [sys.executable, "-m", "hf_relx", "graph", str(predictions), "--output", str(output)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{time.perf_counter() - started:.0f} s | {usage.ru_utime + usage.ru_stime:.1f} s | {megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=1_000_000)
    parser.add_argument("--per_record", type=int, default=10, help="triples in a record")
    parser.add_argument("--names", type=int, default=100_000, help="names on each side; with 0, none is repeated")
    parser.add_argument("--input", choices=["jsonl", "csv", "tsv"], default="jsonl")
    parser.add_argument("--outputs", nargs="+", choices=OUTPUTS, default=OUTPUTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        predictions = Path(scratch, f"predictions.{arguments.input}")
        write_predictions(invented_records(arguments.triples, arguments.per_record, arguments.names), predictions)
        print("| Output | Elapsed | CPU time | Peak memory |\n|---|---|---|---|")
        for name in arguments.outputs:
            print(f"| {name} | {measure(predictions, Path(scratch, name))} |", flush=True)


if __name__ == "__main__":
    main()

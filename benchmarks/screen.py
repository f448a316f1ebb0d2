"""python -m benchmarks.screen MODEL SCREEN CORPUS: whole `predict` commands, with and without --screen."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import pandas

import hf_relx
from hf_relx.corpora.corpus import open_corpus


def write_texts(spec: str, start: int, count: int, path: Path) -> Path:
    corpus = open_corpus(spec)
    records = islice(corpus.records(corpus.default_splits()[0], for_prediction=True), start, start + count)
    lines = (json.dumps({"id": str(record["id"]), "text": record["text"]}) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def predict(*arguments: object) -> float:
    """The command's CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "hf_relx", "predict", *map(str, arguments)], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def placed(triples: pandas.DataFrame) -> set[tuple[object, ...]]:
    columns = ["document", "head_start", "head_end", "relation", "tail_start", "tail_end"]
    return set(triples[columns].itertuples(index=False, name=None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "screen", "corpus"):
        parser.add_argument(name)
    parser.add_argument("--records", type=int, default=300, help="how many to read (default: %(default)s)")
    parser.add_argument("--start", type=int, default=0, help="how many to pass over first")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        texts, whole, screened = (Path(scratch, f"{name}.jsonl") for name in ("texts", "whole", "screened"))
        write_texts(arguments.corpus, arguments.start, arguments.records, texts)
        command = (arguments.model, texts, "--num_workers", 1, "--output")
        slow, fast = predict(*command, whole), predict(*command, screened, "--screen", arguments.screen)
        wanted, found = placed(hf_relx.to_triples(whole)), placed(hf_relx.to_triples(screened))
        sentences = pandas.DataFrame(
            {"words": len(record["text"][start:end].split()), "read": index not in record["unread_sentences"]}
            for record in map(json.loads, screened.read_bytes().splitlines())
            for index, (start, end) in enumerate(record["sentences"])
        )
    words = sentences.words.sum()
    print(f"Time: {slow:.1f} CPU seconds, and {fast:.1f} with the screen: {slow / fast:.2f}x as fast")
    print(
        f"Triples kept: {len(wanted & found) / len(wanted):.1%} of {len(wanted):,}; new ones: {len(found - wanted):,}"
    )
    print(f"Sentences read: {sentences.read.mean():.1%} of {len(sentences):,}")
    print(f"Words read: {sentences.words[sentences.read].sum() / words:.1%} of {words:,}")


if __name__ == "__main__":
    main()

"""Time the ACE 2005 builder on invented corpora of ACE's size and ten times that.

From the repository's root: python -m benchmarks.ldc_conversion
"""

import argparse
import importlib
import os
import tempfile
import time
from pathlib import Path

import datasets

from hf_relx.corpora.ldc.ace2005 import Ace2005

# About 430 words and 120 mentions a document.
SENTENCES = 40


def measure(documents: int, folder: Path) -> None:
    # The tests' generator has no type annotations, and a plain import would have mypy check it.
    generated = importlib.import_module("tests.corpora.ldc.generated")
    generated.write_ace_corpus(folder / "ace", folder / "splits", documents, SENTENCES)
    os.environ["HF_RELX_SPLITS"] = str(folder / "splits")
    for run in ("first", "cached"):
        wall, processor = time.perf_counter(), time.process_time()
        builder = Ace2005(folder / "ace", cache_dir=folder / "cache")
        builder.download_and_prepare()
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        mentions = sum(counts["mentions"] for counts in builder.summary.read.values())
        print(f"| {documents:,} | {mentions:,} | {run} | {processor:.1f} | {wall:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[600, 6000])
    sizes = parser.parse_args().documents
    datasets.disable_progress_bars()
    print("| Documents | Mentions | Run | CPU seconds | Wall seconds |\n|---|---|---|---|---|")
    for documents in sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(documents, Path(folder))


if __name__ == "__main__":
    main()

"""python -m benchmarks [NAME ...] [--corpus CORPUS]: print a Markdown table of speeds and ratios, on one thread."""

import argparse

import torch

from . import commands, gru, limits, lrfcm, transformer
from .workload import Workload, default_corpus

BENCHMARKS = {
    "lrfcm": lrfcm.run,
    "gru": gru.run,
    "transformer": transformer.run,
    "predict": commands.run_predict,
    "families": commands.run_families,
    "scaling": commands.run_scaling,
    "limits": limits.run,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
parser.add_argument("--corpus", default=default_corpus(), help="default: SciERC in HF_RELX_CORPORA, or the example")
parser.add_argument("--repeats", type=int, default=3)
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)}")

torch.set_num_threads(1)
workload = Workload(arguments.corpus, arguments.repeats)
print(f"{arguments.corpus}, median of {arguments.repeats}\n")
print("| Path | Run | Measured | Against the first |\n|---|---|---|---|")
for name in arguments.names or BENCHMARKS:
    BENCHMARKS[name](workload)

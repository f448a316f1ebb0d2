"""python benchmarks/peak.py COMMAND...: run it, and print its exit status, seconds and peak megabytes.

A process's peak starts from its parent's, so this small one stands between the benchmark and what it measures.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(status, time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))

"""python -m benchmarks.ray_workers MODEL CORPUS: one Ray Data worker against two, and both against `predict`.

It needs `pip install 'ray[data]'`, a model folder and two idle cores.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas

import hf_relx

from .screen import placed, predict, write_texts

_BLOCKS = 16


@contextmanager
def ray_on_loopback(home: Path) -> Iterator[Any]:
    # Even with its statistics off, Ray asks the clouds' metadata addresses where it runs, unless this file tells it.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(HOME=str(home), RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1", _temp_dir=str(home))
    try:
        yield ray
    finally:
        ray.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--records", type=int, default=640, help="how many to read (default: %(default)s)")
    arguments = parser.parse_args()
    extractor = hf_relx.Extractor.from_pretrained(arguments.model)

    def find(batch: pandas.DataFrame) -> pandas.DataFrame:
        return hf_relx.to_triples(extractor.predict(batch))

    with tempfile.TemporaryDirectory() as scratch:
        texts = write_texts(arguments.corpus, 0, arguments.records, Path(scratch, "texts.jsonl"))
        predict(arguments.model, texts, "--num_workers", 2, "--output", output := Path(scratch, "found.parquet"))
        expected, began = placed(pandas.read_parquet(output)), time.perf_counter()
        with ray_on_loopback(Path(scratch)) as ray:

            def run(articles: Any, workers: int) -> tuple[float, pandas.DataFrame]:
                started, pool = time.perf_counter(), ray.data.TaskPoolStrategy(size=workers)
                triples = articles.map_batches(find, batch_format="pandas", batch_size=None, compute=pool).to_pandas()
                return time.perf_counter() - started, triples

            articles = ray.data.read_json(str(texts), lines=True).repartition(_BLOCKS).materialize()
            run(articles.limit(8).repartition(8).materialize(), 2)
            ready = time.perf_counter() - began
            runs = {workers: run(articles, workers) for workers in (1, 2)}
    print(f"Starting Ray and opening the model in both workers: {ready:.1f} s. predict found {len(expected):,} triples")
    for workers, (seconds, triples) in runs.items():
        ratios = f"{runs[1][0] / seconds:.2f}x, or {(ready + runs[1][0]) / (ready + seconds):.2f}x with the start"
        unlike = len(placed(triples) ^ expected)
        print(f"Workers: {workers}; {seconds:.1f} s, {ratios}; triples unlike predict's: {unlike}")


if __name__ == "__main__":
    main()

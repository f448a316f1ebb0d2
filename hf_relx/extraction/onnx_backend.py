"""The ONNX Runtime back end, for a model that `hf-relx export` wrote."""

import os
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__

from hf_relx.data.digest import files_stamp
from hf_relx.data.errors import InputError
from hf_relx.data.processes import usable_cores
from hf_relx.features.cnn import with_whole_words_apart
from hf_relx.features.encoding import Arrays
from hf_relx.features.settings import ModelSettings
from hf_relx.features.spans import pair_parts
from hf_relx.hub.assets import verify_weights
from hf_relx.hub.files import ModelSource

# Or else its builds report each model that is opened to their maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
try:
    import onnxruntime
except ImportError:
    raise InputError("an exported model needs ONNX Runtime: pip install onnxruntime") from None

ENCODER_GRAPH, EDGE_GRAPH = "encoder.onnx", "edges.onnx"
# Larger batches leave the processor's cache, and smaller ones cost more calls.
_BATCH_WORDS = {"cnn": 2048, "transformer": 256}
# The graph copies the state of each position that a pair pools.
_POOLED_AT_ONCE = 4096


def mention_graph(head_index: int) -> str:
    return f"mentions-{head_index}.onnx"


def pair_graph(head_index: int) -> str:
    return f"pairs-{head_index}.onnx"


def graph_names(settings: ModelSettings) -> list[str]:
    names = [ENCODER_GRAPH, *map(pair_graph, range(len(settings.heads)))]
    if with_mentions := [index for index, head in enumerate(settings.heads) if head.schema.mentions]:
        names += [EDGE_GRAPH, *map(mention_graph, with_mentions)]
    return names


class OnnxBackend:
    device = "cpu"

    def __init__(self, files: Mapping[str, Path], settings: ModelSettings) -> None:
        """`files` has the path of each of the model's `graph_names`."""
        self.batch_words = _BATCH_WORDS[settings.family]
        is_first_format = settings.export_format == 1
        self._open = partial(Graph, may_overflow=is_first_format and not _has_vnni())
        # On several threads, ONNX Runtime's ScatterND loses updates to one row. Only this graph does without it.
        self._is_threaded = settings.family == "transformer" and not is_first_format
        # A rare sentence has very many pairs, and an arena would keep twice the memory that they took.
        pairs = set(map(pair_graph, range(len(settings.heads))))
        heads = files.keys() - {ENCODER_GRAPH}
        self._graphs = {name: self._open(str(files[name]), has_arena=name not in pairs) for name in heads}
        self._encoder_file = files[ENCODER_GRAPH].absolute()
        self._stamp = files_stamp(self._encoder_file)
        # By their threads. A forked worker that freed one that it inherited would wait for ever on those.
        self._encoders: dict[int, Graph] = {}
        self._encoder()

    @classmethod
    def open(cls, source: ModelSource, settings: ModelSettings) -> "OnnxBackend":
        files = {name: source.require(name) for name in graph_names(settings)}
        verify_weights(source)
        return cls(files, settings)

    def encode(self, inputs: Arrays) -> np.ndarray:
        graph = self._encoder()
        return graph.run(with_whole_words_apart(inputs) if "whole_words" in graph.input_names else inputs)

    def score_edges(self, states: np.ndarray) -> np.ndarray:
        return self._graphs[EDGE_GRAPH].run({"states": states})

    def score_spans(self, states: np.ndarray, inputs: Arrays, head_index: int) -> np.ndarray:
        return self._graphs[mention_graph(head_index)].run({**inputs, "states": states})

    def score_pairs(self, inputs: Arrays, head_index: int, states: np.ndarray | None = None) -> np.ndarray:
        states = self.encode(inputs) if states is None else states
        graph, parts = self._graphs[pair_graph(head_index)], pair_parts(inputs, _POOLED_AT_ONCE)
        logits = np.concatenate([graph.run({**part, "states": states}) for part in parts])
        return logits[np.asarray(inputs["asked_pairs"])] if "asked_pairs" in inputs else logits

    def explain(self, inputs: Arrays, direction: np.ndarray) -> None:
        return None

    def _encoder(self) -> "Graph":
        """A forked worker has one thread, and cannot use the thread pool that it inherited."""
        if (threads := usable_cores() if self._is_threaded else 1) not in self._encoders:
            if files_stamp(self._encoder_file) != self._stamp:
                raise InputError(f"{self._encoder_file} has changed since this model was opened; open the model again")
            self._encoders[threads] = self._open(str(self._encoder_file), threads)
        return self._encoders[threads]


class Graph:
    def __init__(
        self, path_or_content: str | bytes, threads: int = 1, may_overflow: bool = False, has_arena: bool = True
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # The graphs take turns, so an idle one must not hold the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A slower way to multiply 8-bit integers, which clips no sums.
        options.add_session_config_entry("session.x64quantprecision", str(int(may_overflow)))
        # A plan of memory is kept for each shape of input, and batches seldom repeat one.
        options.enable_mem_pattern = False
        options.enable_cpu_mem_arena = has_arena
        self._session = onnxruntime.InferenceSession(path_or_content, options, providers=["CPUExecutionProvider"])
        self.input_names = [each.name for each in self._session.get_inputs()]

    def run(self, inputs: Arrays) -> np.ndarray:
        return self.outputs(inputs)[0]

    def outputs(self, inputs: Arrays) -> list[np.ndarray]:
        return self._session.run(None, {name: inputs[name] for name in self.input_names})


def _has_vnni() -> bool:
    """NumPy knows of the server's kind. The laptop's kind shows only in Linux's list."""
    flags = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    return __cpu_features__["AVX512VNNI"] or ("avx_vnni" in flags and "avx512" not in flags)

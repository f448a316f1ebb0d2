"""Trace a model's own layers into ONNX graphs, one for each call of a back end."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from hf_relx.exporting.checking import FOR_TRACING, for_head, sample_batch
from hf_relx.extraction.onnx_backend import EDGE_GRAPH, ENCODER_GRAPH, mention_graph, pair_graph
from hf_relx.features.cnn import WHOLE_WORDS, with_whole_words_apart
from hf_relx.features.encoding import Arrays
from hf_relx.features.featurizer import Featurizer
from hf_relx.models.cnn import CnnModel
from hf_relx.models.glue.backend import TorchBackend
from hf_relx.models.parts.base import RelxModel
from hf_relx.models.parts.layers import Inputs
from hf_relx.models.parts.span_model import SpanModel

Layers = Callable[[Inputs], Tensor]

_OPSET = 20
_LOWEST = -1e30


def traced_graphs(model: RelxModel, featurizer: Featurizer) -> Iterator[tuple[str, onnx.ModelProto, Arrays]]:
    """Each graph's file name, the graph, and the input that it was traced on."""
    assert isinstance(model, SpanModel) and not model.training
    sample = sample_batch(FOR_TRACING, featurizer)
    passages, encoding = featurizer.passage_inputs(sample), featurizer.mention_encoding
    states: Arrays = {"states": TorchBackend(model).encode(passages)}
    calls: dict[str, tuple[Layers, Arrays]] = {ENCODER_GRAPH: (model.read, passages)}
    if isinstance(model, CnnModel):
        # Here no word is looked up, since tracing takes a count of none or one for a constant.
        calls[ENCODER_GRAPH] = _looking_up(model), with_whole_words_apart(passages, table_size=0)
    if featurizer.settings.finds_mentions:
        calls[EDGE_GRAPH] = lambda inputs: model.mention_head.edge_logits(inputs["states"]), states
    for index, head in enumerate(featurizer.settings.heads):

        def score_pairs(inputs: Inputs, index: int = index) -> Tensor:
            return model.heads[index](*model.encode(inputs).for_heads)

        def score_spans(inputs: Inputs, index: int = index) -> Tensor:
            return model.mention_head(inputs["states"], inputs, index)

        pairs = featurizer.pair_inputs(sample)
        del pairs["schema"], pairs["schemas_present"]
        calls[pair_graph(index)] = score_pairs, states | pairs
        if head.schema.mentions:
            batch = for_head(sample, index)
            spans = encoding.collate_spans(batch, encoding.candidate_spans(batch))
            calls[mention_graph(index)] = score_spans, states | spans
    return ((name, _traced(model, layers, inputs), inputs) for name, (layers, inputs) in calls.items())


def _looking_up(model: CnnModel) -> Layers:
    """The encoder, with the vector of each word of one piece narrowed beforehand. Nine words in ten are such."""
    pieces = torch.arange(min(len(model.word_vectors.table), WHOLE_WORDS))
    table = model.encoder.narrowed(model.word_vectors({"pieces": pieces, "piece_starts": pieces})).detach()

    def read(inputs: Inputs) -> Tensor:
        others = model.encoder.narrowed(model.word_vectors(inputs))
        narrowed = functional.embedding(inputs["whole_words"], table).index_put((inputs["other_words"],), others)
        return model.encoder.in_context(narrowed[:-1], inputs)

    return read


def _traced(model: nn.Module, function: Layers, sample: Arrays) -> onnx.ModelProto:
    tensors = {name: torch.from_numpy(np.array(values)) for name, values in sample.items()}
    any_size = {name: dict.fromkeys(range(tensor.dim()), torch.export.Dim.AUTO) for name, tensor in tensors.items()}
    with _quietly(), torch.no_grad():
        program = torch.onnx.export(
            _Call(model, function).eval(),
            kwargs={"inputs": tensors},
            dynamic_shapes={"inputs": any_size},
            input_names=list(tensors),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    # The exporter notes each node's source line, with the local path of its file.
    for part in (graph.graph, *graph.graph.node, *graph.graph.input, *graph.graph.output, *graph.graph.value_info):
        part.ClearField("metadata_props")
    return graph


class _Call(nn.Module):
    def __init__(self, model: nn.Module, function: Layers) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, inputs: Inputs) -> Tensor:
        with _ExportedForms():
            return self.function(inputs)


class _ExportedForms(TorchFunctionMode):
    """For `embedding_bag` the exporter would write a loop, and for `index_add` what is unsafe on several threads."""

    def __torch_function__(
        self, function: Callable, types: object, args: tuple = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        forms: dict[Callable, Callable] = {functional.embedding_bag: _embedding_bag, Tensor.index_add: _index_add}
        return forms.get(function, function)(*args, **(kwargs or {}))


def _index_add(table: Tensor, axis: int, rows: Tensor, values: Tensor) -> Tensor:
    return table.scatter_add(axis, rows[:, None].expand_as(values), values)


def _embedding_bag(
    rows: Tensor, table: Tensor, offsets: Tensor | None, mode: str, per_sample_weights: Tensor | None, **_: object
) -> Tensor:
    if offsets is None:
        terms = [table.index_select(0, column) for column in rows.unbind(1)]
        if per_sample_weights is not None:
            terms = [term * weights[:, None] for term, weights in zip(terms, per_sample_weights.unbind(1), strict=True)]
        return sum(terms[1:], terms[0])
    count = rows.shape[0]
    bags_begun = offsets.new_zeros(count + 1).index_add(0, offsets, torch.ones_like(offsets))
    bag_of_row = bags_begun.cumsum(0)[:count, None] - 1
    start = table.new_full((offsets.shape[0], table.shape[1]), 0.0 if mode == "sum" else _LOWEST)
    pooled = torch.onnx.ops.symbolic(
        "ScatterND",
        (start, bag_of_row, table.index_select(0, rows)),
        {"reduction": "add" if mode == "sum" else "max"},
        dtype=start.dtype,
        shape=start.shape,
        version=_OPSET,
    )
    if mode == "sum":
        return pooled
    return pooled * (pooled[:, :1] > _LOWEST)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and of optional packages."""
    with contextlib.ExitStack() as undoing, warnings.catch_warnings(action="ignore"):
        for logger in map(logging.getLogger, ("torch.onnx", "onnx_ir", "onnxscript")):
            undoing.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield

"""Rewrite a graph's large weights as 8-bit integers.

ONNX Runtime's own dynamic quantisation gives a whole batch one scale. A few positions hold values far larger than the
rest, so the others lose their precision, and a sentence's scores come to depend on its neighbours in the batch.
Here each position has a scale of its own, as has each column of a weight. A pretrained encoder also has a few
features that are large at every position. Those are divided down, and their weights multiplied up to match.

A convolution reads normalised words, which are all of like size. They share a fixed scale, and so become bytes before
they are copied into windows.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxscript.optimizer import remove_unused_nodes

from hf_relx.extraction.onnx_backend import Graph
from hf_relx.features.encoding import Arrays

# Convolutions aside, a narrower weight is a head's last layer or a small table, which costs little.
_LEAST_SIDE = 128
_LEAST_TABLE_ROWS = 4096
_OUTSIZE_RATIO = 5
# A fixed scale reaches this many times the sample's largest value.
_HEADROOM = np.float32(1.25)
_LARGEST = np.float32(127)
_ZERO_POINT = np.uint8(128)
_ONE, _TINY = np.float32(1), np.float32(1e-12)
_RUNTIME_DOMAIN = "com.microsoft"
# How a convolution's windows are made of its words, from the last step back.
_WINDOWING = ["Reshape", "Gather", "Pad", "LayerNormalization"]


def quantize(model: onnx.ModelProto, sample: Arrays) -> None:
    """Change the matrix products and the large tables of a graph, in place. `sample` is an input of the graph."""
    graph = model.graph
    rewriter = _Rewriter(graph, _normalized_values(model, sample))
    for node in graph.node:
        rewriter.rewrite(node)
    weights = list(rewriter.weights.values())
    model.graph.CopyFrom(helper.make_graph(rewriter.nodes, graph.name, graph.input, graph.output, weights))
    model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))
    remove_unused_nodes(model)


def _normalized_values(model: onnx.ModelProto, sample: Arrays) -> dict[str, np.ndarray]:
    """What each layer normalisation makes of the sample: [positions, features]."""
    names = [node.output[0] for node in model.graph.node if node.op_type == "LayerNormalization"]
    outputs = len(model.graph.output)
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    values = Graph(model.SerializeToString()).outputs(sample)[outputs:]
    del model.graph.output[outputs:]
    return {name: each.reshape(-1, each.shape[-1]) for name, each in zip(names, values, strict=True)}


def _outsize_divisors(values: np.ndarray) -> np.ndarray | None:
    """What to divide the features by, if some are far larger than the rest."""
    sizes = np.sqrt(np.square(values).mean(0))
    ratios = sizes / np.maximum(np.median(sizes), _TINY)
    # The square root shares the loss of precision evenly between the values and the weights.
    return np.sqrt(np.maximum(ratios, 1)) if ratios.max() > _OUTSIZE_RATIO else None


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto, normalized: dict[str, np.ndarray]) -> None:
        self._normalized = normalized
        self._makers = {node.output[0]: node for node in graph.node}
        self.weights = {weight.name: weight for weight in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        # Attention's three projections read the same values.
        self._quantized: dict[str, tuple[str, str]] = {}

    def rewrite(self, node: onnx.NodeProto) -> None:
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        is_product = node.op_type in ("MatMul", "Gemm")
        is_convolution = is_product and self._windowing(node.input[0])
        if is_convolution or (is_product and min(self._matrix_shape(node.input[1])) >= _LEAST_SIDE):
            values, name, *bias = node.input
            weight = numpy_helper.to_array(self.weights[name])
            product = self._convolution if is_convolution else self._by_position
            result = product(values, weight.T if attributes.get("transB") else weight, *bias)
        elif node.op_type == "Gather" and self._matrix_shape(node.input[0])[0] >= _LEAST_TABLE_ROWS:
            result = self._lookup(numpy_helper.to_array(self.weights[node.input[0]]), node.input[1])
        else:
            self.nodes.append(node)
            return
        self.nodes.append(helper.make_node("Identity", [result], node.output))

    def _windowing(self, values: str) -> list[onnx.NodeProto]:
        """The steps that made the values, if they are a convolution's windows."""
        steps = []
        for operator in _WINDOWING:
            if (step := self._makers.get(values)) is None or step.op_type != operator:
                return []
            steps.append(step)
            values = step.input[0]
        return steps

    def _convolution(self, windows: str, weight: np.ndarray, bias: str = "") -> str:
        reshape, gather, pad, norm = self._windowing(windows)
        scale = np.abs(self._normalized[norm.output[0]]).max() * _HEADROOM / _LARGEST
        words = self._add(
            "Pad", self._add("QuantizeLinear", norm.output[0], scale, _ZERO_POINT), pad.input[1], _ZERO_POINT
        )
        windows = self._add("Reshape", self._add("Gather", words, gather.input[1]), reshape.input[1])
        return self._product(windows, scale, weight, bias)

    def _by_position(self, values: str, weight: np.ndarray, bias: str = "") -> str:
        divisors = _outsize_divisors(self._normalized[values]) if values in self._normalized else None
        if values not in self._quantized:
            even = values if divisors is None else self._add("Mul", values, 1 / divisors)
            largest = self._add("Max", self._add("ReduceMax", self._add("Abs", even), np.array([-1])), _TINY)
            factors = self._add("Div", _LARGEST, largest)
            integers = self._add("QuantizeLinear", self._add("Mul", even, factors), _ONE, _ZERO_POINT)
            self._quantized[values] = integers, self._add("Reciprocal", factors)
        integers, scales = self._quantized[values]
        weight = weight if divisors is None else weight * divisors[:, None]
        result = self._add("Mul", self._product(integers, _ONE, weight), scales)
        return self._add("Add", result, bias) if bias else result

    def _product(self, integers: str, scale: np.generic, weight: np.ndarray, bias: str = "") -> str:
        """`weight` is [inputs, outputs].

        Without VNNI, x86 adds the products of two neighbouring rows in 16 bits and clips the sum. A byte times 128
        fits, so the scale keeps each two such weights within that together.
        """
        pair_sums = np.add.reduceat(weight, np.arange(0, len(weight), 2))
        weights, scales = _as_integers(weight, np.abs(np.vstack([weight, pair_sums])).max(0))
        inputs = integers, weights, scale, scales, _ZERO_POINT, "", bias
        return self._add("MatMulIntegerToFloat", *inputs, domain=_RUNTIME_DOMAIN)

    def _lookup(self, table: np.ndarray, rows: str) -> str:
        parts = _as_integers(table, np.abs(table).max(1, keepdims=True))
        integers, scales = (self._add("Gather", part, rows) for part in parts)
        return self._add("Mul", self._add("Cast", integers, to=onnx.TensorProto.FLOAT), scales)

    def _matrix_shape(self, name: str) -> tuple[int, ...]:
        """(0, 0) unless it is a constant matrix of floats."""
        weight = self.weights.get(name)
        is_matrix = weight and len(weight.dims) == 2 and weight.data_type == onnx.TensorProto.FLOAT
        return tuple(weight.dims) if weight and is_matrix else (0, 0)

    def _add(self, operator: str, *inputs: str | np.ndarray | np.generic, domain: str = "", **attributes: Any) -> str:
        """An input is a value's name or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"int8_value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"int8_constant_{len(self.weights)}"
        self.weights[name] = numpy_helper.from_array(np.asarray(value), name)
        return name


def _as_integers(matrix: np.ndarray, largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The integers, and the scales that they are multiplied by."""
    scales = np.maximum(largest, _TINY) / _LARGEST
    return np.ascontiguousarray(np.round(matrix / scales), dtype=np.int8), scales

"""Writes an ONNX graph as ordinary calls: `graph("MatMul", rows, weights)` gives the result's name."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgerad import Array
from edgerad.offline import IR_VERSION, OPSET


class Graph:
    """Inputs are names of earlier results, or values, which become weights."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def several(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """The first `count` results of an operator that has more than one."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        node = f"{self.prefix}{operator}{len(self.nodes)}"
        outputs = [f"{node}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(operator, names, outputs, node, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.weights.append(numpy_helper.from_array(array, f"{self.prefix}weight{len(self.weights)}"))
        return self.weights[-1].name

    def compact(self, weights: Array) -> str:
        """Weights that are stored in 16 bits, and widened once, when the graph is loaded."""
        return self("Cast", weights.astype(np.float16), to=onnx.TensorProto.FLOAT)

    def unit_length(self, rows: str) -> str:
        return self("LpNormalization", rows, axis=1)

    def rbf(self, rows: str, centres: Array, gamma: float) -> str:
        """exp(-gamma |row - centre|^2), (row, centre). In float32 both must lie near the origin."""
        squares = -gamma * np.vecdot(centres, centres)
        cross = self("Gemm", rows, self.compact(centres), squares, alpha=2.0 * gamma, transB=1)
        return self("Exp", self("Sub", cross, self("Mul", self("ReduceSumSquare", rows, axes=[1]), gamma)))


def as_stored(weights: Array) -> Array:
    """Rounded as `Graph.compact` will round them, so that what is fitted next allows for it."""
    return weights.astype(np.float16).astype(weights.dtype)


def graph_of(emit: Callable[[Graph, str], str], feature_count: int) -> onnx.ModelProto:
    """The model from `features` to `scores` whose nodes `emit` writes."""
    graph = Graph()
    graph.nodes.append(helper.make_node("Identity", [emit(graph, "features")], ["scores"]))
    features = helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, ["chip", feature_count])
    scores = helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, ["chip", "score"])
    return helper.make_model(
        helper.make_graph(graph.nodes, "sar", [features], [scores], graph.weights),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )

"""Writes an ONNX graph as ordinary calls: `graph("MatMul", rows, weights)` gives the result's name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from edgerad.core.data.arrays import Array

if TYPE_CHECKING:
    import onnx

OPSET, IR_VERSION = 17, 8  # onnx's defaults are newer than onnxruntime accepts


class Graph:
    """An operator's inputs are names of earlier results, or values, which become weights."""

    def __init__(self, prefix: str = "") -> None:
        import onnx

        self._onnx, self._prefix = onnx, prefix
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._functions: list[onnx.FunctionProto] = []
        self._opsets = {"": OPSET}

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(operator, 1, *inputs, **attributes)[0]

    def several(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """The first `count` results of an operator that has more than one."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        node = f"{self._prefix}{operator}{len(self._nodes)}"
        outputs = [f"{node}_{index}" for index in range(count)]
        self._nodes.append(self._onnx.helper.make_node(operator, names, outputs, node, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        """A weight, stored once however often its name is used. Doubles become float32."""
        array, name = np.asarray(value), f"{self._prefix}weight{len(self._weights)}"
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._weights.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def compact(self, weights: Array) -> str:
        """Weights that are stored in 16 bits, and widened once, when the graph is loaded."""
        return self.cast(self.constant(weights.astype(np.float16)), np.float32)

    def cast(self, values: str, dtype: Any) -> str:
        return self("Cast", values, to=self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def include(self, model: onnx.ModelProto, rows: str) -> Callable[[str], str]:
        """Feed `rows` to a whole model of one input. The graph takes on that model's opset.

        Returns a function from the name of any of the model's tensors to its name here.
        """
        prefix = f"{self._prefix}part{len(self._nodes)}_"
        part = self._onnx.compose.add_prefix_graph(model.graph, prefix)
        weights = {tensor.name for tensor in part.initializer}
        self._rename(rows, next(value.name for value in part.input if value.name not in weights))
        self._nodes += part.node
        self._weights += part.initializer
        self._functions += model.functions
        self._opsets |= {entry.domain: entry.version for entry in model.opset_import}
        return lambda name: prefix + name

    def model(self, feature_count: int | None, **outputs: str) -> onnx.ModelProto:
        """The model from `features` to these results, all float32 (row, column), without unused nodes."""
        helper, single = self._onnx.helper, self._onnx.TensorProto.FLOAT
        ends = [helper.make_node("Identity", [result], [name]) for name, result in outputs.items()]
        nodes, needed = [], set(outputs)
        for node in reversed(self._nodes + ends):
            if needed.intersection(node.output):
                nodes.append(node)
                needed.update(_inputs_of(node))
        graph = helper.make_graph(
            nodes[::-1],
            "edgerad",
            [helper.make_tensor_value_info("features", single, ["row", feature_count])],
            [helper.make_tensor_value_info(name, single, ["row", None]) for name in outputs],
            [tensor for tensor in self._weights if tensor.name in needed],
        )
        opsets = [helper.make_opsetid(*entry) for entry in self._opsets.items()]
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=IR_VERSION, functions=self._functions
        )

    def add_to(self, container: Any, operator: Any, *results: str) -> None:
        """In a skl2onnx converter: hand over the nodes, with a result for each of the operator's outputs."""
        for result, name in zip(results, operator.output_full_names, strict=True):
            self._rename(result, name)
        container.initializers.extend(self._weights)
        for node in self._nodes:
            options = {each.name: self._onnx.helper.get_attribute_value(each) for each in node.attribute}
            container.add_node(node.op_type, list(node.input), list(node.output), name=node.name, **options)

    def _rename(self, result: str, name: str) -> None:
        self("Identity", result)
        self._nodes[-1].output[0] = name


def _inputs_of(node: onnx.NodeProto) -> Iterator[str]:
    """With the names that the body of a loop or a branch reads from outside."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _inputs_of(inner)

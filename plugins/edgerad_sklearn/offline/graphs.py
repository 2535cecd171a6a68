"""Brings a classifier's graph to the form that a model needs: one tensor of scores, (row, score)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgerad.offline import OPSET


@dataclass(frozen=True)
class Scores:
    """A tensor of a graph, and the class of each of its columns where the graph names them."""

    tensor: str
    labels: Sequence[str] = ()


def find_scores(model: onnx.ModelProto, output: str) -> Scores:
    """The tensor behind an output. skl2onnx's default, a ZipMap, is looked through."""
    for node in model.graph.node:
        if node.op_type == "ZipMap" and output in node.output:
            return Scores(node.input[0], [text.decode() for part in node.attribute for text in part.strings])
    return Scores(output)


def end_with_scores(
    model: onnx.ModelProto, tensor: str, columns: Sequence[int], signs: Sequence[int] = (1,)
) -> None:
    """Make these columns of `tensor`, times `signs`, the graph's one output, as float32."""
    graph = model.graph
    graph.initializer.extend(
        [
            numpy_helper.from_array(np.array([0, -1], np.int64), "edgerad_rows"),
            numpy_helper.from_array(np.array(columns, np.int64), "edgerad_columns"),
            numpy_helper.from_array(np.array(signs, np.float32), "edgerad_signs"),
        ]
    )
    graph.node.extend(
        [
            helper.make_node("Cast", [tensor], ["edgerad_single"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Reshape", ["edgerad_single", "edgerad_rows"], ["edgerad_matrix"]),
            helper.make_node("Gather", ["edgerad_matrix", "edgerad_columns"], ["edgerad_chosen"], axis=1),
            helper.make_node("Mul", ["edgerad_chosen", "edgerad_signs"], ["edgerad_scores"]),
        ]
    )
    del graph.output[:]
    graph.output.append(
        helper.make_tensor_value_info("edgerad_scores", onnx.TensorProto.FLOAT, [None, len(columns)])
    )
    for node in [node for node in graph.node if node.op_type == "ZipMap"]:
        graph.node.remove(node)  # onnxruntime would build its dictionaries, although nothing reads them
    if not any(entry.domain == "" for entry in model.opset_import):
        model.opset_import.append(helper.make_opsetid("", OPSET))


def begin_with_rows(model: onnx.ModelProto, own: onnx.ValueInfoProto, shape: Sequence[int]) -> None:
    """Feed the graph's `own` input from float32 (row, feature), giving each row this shape."""
    graph, kind = model.graph, own.type.tensor_type.elem_type
    graph.initializer.append(numpy_helper.from_array(np.array([-1, *shape], np.int64), "edgerad_shape"))
    graph.node.insert(0, helper.make_node("Cast", ["edgerad_shaped"], [own.name], to=kind))
    graph.node.insert(
        0, helper.make_node("Reshape", ["edgerad_features", "edgerad_shape"], ["edgerad_shaped"])
    )
    del graph.input[:]
    del graph.value_info[:]  # these may fix the number of rows
    graph.input.append(
        helper.make_tensor_value_info("edgerad_features", onnx.TensorProto.FLOAT, [None, math.prod(shape)])
    )

"""Finds the scores in a classifier's graph."""

import numpy as np
import onnx

from edgerad.offline import Graph


def find_scores(model: onnx.ModelProto, output: str) -> tuple[str, list[str]]:
    """The tensor behind an output, and its columns' classes where a ZipMap, skl2onnx's default, has them."""
    for node in model.graph.node:
        if node.op_type == "ZipMap" and output in node.output:
            return node.input[0], [text.decode() for part in node.attribute for text in part.strings]
    return output, []


def as_matrix(graph: Graph, scores: str) -> str:
    """Scores of any real type and shape as float32 (row, score)."""
    return graph("Reshape", graph.cast(scores, np.float32), [0, -1])

"""What the detectors' graphs share."""

import onnx

from edgerad.offline import Graph


def picture_model(graph: Graph, result: str) -> onnx.ModelProto:
    """The model from `features` (1, 1, row, column) to `result`, as one row."""
    model = graph.model(None, scores=graph("Reshape", result, [1, -1]))
    picture = onnx.helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [1, 1, "row", "column"])
    model.graph.input[0].CopyFrom(picture)
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 1
    return model

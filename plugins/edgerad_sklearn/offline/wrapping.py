"""Adapts an outside ONNX classifier to a model's features and classes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from edgerad import Array, Fitted, ModelError, OnnxScorer, TrainingSet, UsageError
from edgerad.offline import Graph
from edgerad_sklearn.offline.graphs import as_matrix, find_scores

MAX_BYTES = 256 * 2**20
REAL = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16


def wrap_graph(path: Path, output: str, labels: Sequence[str], data: TrainingSet) -> Fitted:
    model = _read(path)
    rows = data.rows()[0][:2]
    own, shape = _input_of(model, rows.shape[1])
    tensor, own_labels = find_scores(model, _output_of(model, output))
    graph = Graph()
    shaped = graph("Cast", graph("Reshape", "features", [-1, *shape]), to=own.type.tensor_type.elem_type)
    scores = as_matrix(graph, graph.include(model, shaped)(tensor))
    original = OnnxScorer(graph.model(rows.shape[1], scores=scores).SerializeToString())
    width = original(rows[:1]).shape[1]
    try:
        original(rows)
    except ModelError as error:
        raise ModelError("it takes one row at a time; export it with a dynamic first axis") from error
    columns = _columns(labels or own_labels, width, data)

    def predict(features: Array) -> Array:
        """Row by row, so that a graph whose rows affect each other is refused."""
        return np.concatenate([original(row[None]) for row in features])[:, columns]

    chosen = graph("Gather", scores, columns, axis=1)
    return Fitted(graph.model(rows.shape[1], scores=chosen), predict, {"wrapped": path.name})


def _read(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"it is larger than {MAX_BYTES // 2**20} MB; use a smaller classifier")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError as error:
        raise ModelError("this is not a whole ONNX file; export it again") from error
    if any(entry.key.startswith("edgerad") for entry in model.metadata_props):
        raise ModelError("it is an edgerad model already; use it as it is")
    return model


def _input_of(model: onnx.ModelProto, feature_count: int) -> tuple[onnx.ValueInfoProto, list[int]]:
    """The graph's one input, and the shape of one row of it."""
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    if len(inputs) != 1 or inputs[0].type.tensor_type.elem_type not in REAL:
        raise ModelError(f"it has {len(inputs)} inputs; export it with a single one, of real numbers")
    shape = [axis.dim_value for axis in inputs[0].type.tensor_type.shape.dim[1:]]
    if not shape or shape == [0]:
        return inputs[0], [feature_count]
    if math.prod(shape) != feature_count:
        sizes = " x ".join(str(size or "?") for size in shape)
        raise ModelError(
            f"it takes {sizes} values a row, but the extractor gives {feature_count}; "
            "train it on this recipe's features"
        )
    return inputs[0], shape


def _output_of(model: onnx.ModelProto, chosen: str) -> str:
    names = [
        value.name
        for value in model.graph.output
        if value.type.tensor_type.elem_type in REAL or value.type.HasField("sequence_type")
    ]
    if not names:
        raise ModelError("it gives labels only; export it with its scores or probabilities")
    if chosen and chosen not in names:
        raise UsageError(f"it has no output of scores named {chosen!r}; choose from: {', '.join(names)}")
    return chosen or names[-1]


def _columns(labels: Sequence[str], width: int, data: TrainingSet) -> list[int]:
    """The target's column at sea, and each class's for SAR."""
    wanted = data.classes[1:] if data.one_score else data.classes
    labels = labels or (wanted if width == 1 else data.classes)
    if len(labels) != width or not set(wanted) <= set(labels):
        raise ModelError(
            f"its {width} scores, taken as {', '.join(labels)}, do not match {', '.join(wanted)}; "
            "name the class of each score in the option classes"
        )
    return [labels.index(name) for name in wanted]

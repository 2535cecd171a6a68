"""Brings a classifier as another library exported it to a model's form: rows in, the task's scores out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Fitted, TrainingSet
from edgerad.core.errors import ModelError, UsageError
from edgerad.core.model.scorer import OnnxScorer
from edgerad.core.offline.graph import Graph

if TYPE_CHECKING:
    import onnx

FLOAT, FLOAT16, DOUBLE, STRING = 1, 10, 11, 8  # ONNX's numbers for these types
REAL = FLOAT, FLOAT16, DOUBLE
PASSING_ON = "Cast", "Identity", "ZipMap"  # operators that leave scores as they are


def from_export(
    model: onnx.ModelProto,
    data: TrainingSet,
    predict: Callable[[Array], Array] | None = None,
    *,
    output: str = "",
    classes: Sequence[str] = (),
) -> Fitted:
    """`model` with the scores that the task needs: one that rises for a target, or one for each class.

    `predict` is the estimator's own `predict_proba` or `decision_function`, to check the graph against.
    `output` names the scores, and `classes` their columns, where the graph leaves that in doubt.
    """
    rows = next(rows for sequence in data.sequences if len(rows := sequence.rows(most=3)[0]))
    own, shape = _input_of(model, rows.shape[1])
    tensor, source = _scores_of(model, output)
    graph = Graph()
    shaped = graph("Cast", graph("Reshape", "features", [-1, *shape]), to=own.type.tensor_type.elem_type)
    scores = graph("Reshape", graph.cast(graph.include(model, shaped)(tensor), np.float32), [0, -1])
    if _is_reversed_svm(source):
        scores = graph("Neg", scores)
    original = OnnxScorer(graph.model(rows.shape[1], scores=scores).SerializeToString())
    try:
        width, found = original(rows[:1]).shape[1], original(rows)
    except ModelError as error:
        raise ModelError("it takes a fixed number of rows; export it with a dynamic first axis") from error
    labels = list(classes) or _labels_of(model, width, data)
    columns, signs = _columns(labels, width, data)

    def expected(features: Array) -> Array:
        # Row by row, so that a graph whose rows affect each other is refused.
        given = predict(features) if predict else np.concatenate([original(row[None]) for row in features])
        given = np.reshape(given, (len(features), -1))
        if (given.shape[1], width) == (1, 2):  # scikit-learn's one score is that of the second class
            given = np.hstack([-given, given])
        return given[:, columns] * signs if given.shape[1] == width else given

    chosen = graph("Mul", graph("Gather", scores, columns, axis=1), signs)
    adapted = graph.model(rows.shape[1], scores=chosen)
    if predict and width == 1 and np.vdot(predict(rows), found) < 0:  # its author has turned it already
        return Fitted(adapted, lambda features: -expected(features))
    return Fitted(adapted, expected)


def has_model_form(model: onnx.ModelProto) -> bool:
    """Whether any number of float32 rows go in and come out first. Exports have doubles, labels or images."""
    ends = [end.type.tensor_type for end in (*_inputs(model)[:1], *model.graph.output[:1])]
    takes_rows = len(axes := ends[0].shape.dim) <= 2 and not any(axis.dim_value for axis in axes[:1])
    return takes_rows and all(end.elem_type == FLOAT for end in ends)


def _inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def _input_of(model: onnx.ModelProto, feature_count: int) -> tuple[onnx.ValueInfoProto, list[int]]:
    """The graph's one input, and the shape of one row of it."""
    inputs = _inputs(model)
    if len(inputs) != 1 or inputs[0].type.tensor_type.elem_type not in REAL:
        raise ModelError(f"it has {len(inputs)} inputs; export it with a single one, of real numbers")
    shape = [axis.dim_value for axis in inputs[0].type.tensor_type.shape.dim[1:]]
    if not shape or shape == [0]:
        return inputs[0], [feature_count]
    if math.prod(shape) != feature_count:
        sizes = " x ".join(str(size or "?") for size in shape)
        remedy = "train it on this recipe's features"
        if len(shape) > 1:
            remedy = "an image network needs fixed sizes, and the recipe pixels with extractor.side to match"
        raise ModelError(f"it takes {sizes} values a row, but the extractor gives {feature_count}; {remedy}")
    return inputs[0], shape


def _scores_of(model: onnx.ModelProto, chosen: str) -> tuple[str, onnx.NodeProto | None]:
    """The tensor of scores, looking through skl2onnx's ZipMap, and the node that computes them."""
    names = [
        value.name
        for value in model.graph.output
        if value.type.tensor_type.elem_type in REAL or value.type.HasField("sequence_type")
    ]
    if not names:
        raise ModelError("it gives labels only; export it with its scores or probabilities")
    if chosen and chosen not in names:
        raise UsageError(f"it has no output of scores named {chosen!r}; choose from: {', '.join(names)}")
    tensor = chosen or names[-1]
    makers = {name: node for node in model.graph.node for name in node.output}
    while tensor in makers and makers[tensor].op_type in PASSING_ON:
        tensor = makers[tensor].input[0]
    return tensor, makers.get(tensor)


def _is_reversed_svm(source: onnx.NodeProto | None) -> bool:
    """ONNX's SVM scores pairs of classes. For two it gives (+d, -d), where d rises for the second."""
    if source is None or source.op_type != "SVMClassifier":
        return False
    held = {each.name: len(each.floats) + len(each.ints) for each in source.attribute}
    if held.get("prob_a") or not held.get("vectors_per_class"):
        return False
    if held["vectors_per_class"] > 2:
        raise ModelError("it scores pairs of classes; export it with decision_function_shape='ovr'")
    return True


def _labels_of(model: onnx.ModelProto, width: int, data: TrainingSet) -> list[str]:
    """The class of each column: by name where the graph has names, or else in the data's order."""
    attributes = (each for node in model.graph.node for each in node.attribute)
    named = [each.strings for each in attributes if each.name == "classlabels_strings"]
    named += [tensor.string_data for tensor in model.graph.initializer if tensor.data_type == STRING]
    labels = [text.decode() for text in named[-1]] if named else list(data.classes)
    if width == 1 and [value.name for value in model.graph.output][:2] == ["label", "scores"]:
        return labels[:1]  # an outlier detector of scikit-learn's, whose score rises for what is usual
    return labels[1:] if (width, len(labels)) == (1, 2) else labels


def _columns(labels: Sequence[str], width: int, data: TrainingSet) -> tuple[list[int], Array]:
    """Each wanted class's column and sign. Of two classes, one's score is the other's negated."""
    wanted = data.classes[1:] if data.one_score else data.classes
    if width == len(labels) == 1 and len(data.classes) == 2 and labels[0] in data.classes:
        return [0] * len(wanted), np.array([1.0 if name == labels[0] else -1.0 for name in wanted])
    if len(labels) != width or not set(wanted) <= set(labels):
        raise ModelError(
            f"its {width} scores, taken as {', '.join(labels)}, do not match {', '.join(wanted)}; "
            "name the class of each score in the option classes"
        )
    return [labels.index(name) for name in wanted], np.ones(1)

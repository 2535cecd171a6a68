"""Adapts an outside ONNX detector: from one square of brightness to boxes (box, 6)."""

import ast
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx

from edgerad import Fitted, ModelError, OnnxScorer, SceneSet, UsageError
from edgerad.offline import Graph, read_outside_model
from edgerad_scenes.boxes import CLASS, SCORE
from edgerad_scenes.offline.graphs import picture_model
from edgerad_scenes.offline.held_out import fitted_detector
from edgerad_scenes.outside import OutsideDetector

LEAST_OPSET = 11  # of the operators that are added here
CENTRES_TO_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])
OTHER_TASKS = {
    "obb": "oriented boxes",
    "segment": "segmentation",
    "pose": "poses",
    "classify": "classification",
}


def wrap_detector(stage: OutsideDetector, data: SceneSet) -> Fitted:
    outside = read_outside_model(Path(stage.path))
    if any(entry.domain == "" and entry.version < LEAST_OPSET for entry in outside.opset_import):
        raise ModelError(f"its opset is too old; export it with opset {LEAST_OPSET} or later")
    stated = {entry.key: entry.value for entry in outside.metadata_props}  # as Ultralytics writes them
    if (task := stated.get("task", "")) in OTHER_TASKS:
        raise ModelError(f"it is a model for {OTHER_TASKS[task]}; export one for upright boxes (task=detect)")
    graph = Graph()
    renamed = graph.include(outside, _as_input(graph, outside, stage))
    outputs = {value.name: renamed(value.name) for value in outside.graph.output}

    def on_noise(result: str) -> np.ndarray:
        picture = np.random.default_rng(0).random((1, 1, stage.side, stage.side), np.float32)
        model = picture_model(graph, graph.cast(result, np.float32))
        return OnnxScorer(model.SerializeToString())(picture)[0]

    first = graph.cast(next(iter(outputs.values())), np.float32)
    shape = on_noise(graph("Shape", first)).astype(int).tolist()
    classes = list(stage.classes or _names_in(stated) or data.classes or ["ship"])
    layout = _layout(list(outputs), shape, stated) if stage.layout == "auto" else stage.layout
    if layout == "separate":
        boxes = _joined(graph, outputs)
    elif layout == "corners":
        boxes = graph("Reshape", first, [-1, 6])
    elif layout == "rtdetr" and shape[-1] == 6 and not (on_noise(first)[CLASS::6] % 1).any():
        boxes = graph("Reshape", first, [-1, 6])  # earlier exports have a score for each class instead
    else:
        boxes = _with_best_class(graph, first, shape, len(classes), layout)
    if layout not in ("separate", "corners"):
        to_corners = CENTRES_TO_CORNERS * (stage.side if layout == "rtdetr" else 1)
        corners = graph("MatMul", graph("Slice", boxes, [0], [4], [1]), to_corners)
        boxes = graph("Concat", corners, graph("Slice", boxes, [4], [6], [1]), axis=1)
    trial = on_noise(boxes).reshape(-1, 6)
    if 0 < abs(trial[:, :4]).max(initial=0) < 2:
        raise ModelError(
            f"read as {layout}, its boxes lie within a pixel; try --set classifier.layout=rtdetr"
        )
    if ((trial[:, SCORE] < 0) | (trial[:, SCORE] > 1) | (trial[:, CLASS] % 1 != 0)).any():
        raise ModelError(f"read as {layout}, its scores or classes make no sense; set classifier.layout")
    return fitted_detector(stage, picture_model(graph, boxes), data, data.scenes, classes, layout=layout)


def _as_input(graph: Graph, outside: onnx.ModelProto, stage: OutsideDetector) -> str:
    """The grey picture, in the shape and type that the detector takes."""
    weights = {tensor.name for tensor in outside.graph.initializer}
    inputs = [value.type.tensor_type for value in outside.graph.input if value.name not in weights]
    if len(inputs) != 1 or len(inputs[0].shape.dim) not in (3, 4):
        raise ModelError("its input is not one picture; export it for (1, channel, row, column)")
    stated = [axis.dim_value for axis in inputs[0].shape.dim]
    channels_last = stated[-1] in (1, 3)
    *sides, channels = stated[-3:] if channels_last else [*stated[-2:], stated[-3]]
    if any(side not in (0, stage.side) for side in sides):
        remedy = f"add --set classifier.side={sides[0]}" if sides[0] == sides[1] else "export it for squares"
        raise UsageError(f"it takes pictures of {sides[0]} x {sides[1]} pixels; {remedy}")
    if len(stated) == 4 and stated[0] > 1:
        raise ModelError(f"it takes {stated[0]} pictures at a time; export it with a batch of 1")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(inputs[0].elem_type)
    white = 255.0 if dtype == np.uint8 else float(stage.white)
    picture = graph("Expand", graph("Mul", "features", white), [1, channels or 3, 1, 1])
    picture = graph("Transpose", picture, perm=[0, 2, 3, 1]) if channels_last else picture
    return graph.cast(picture if len(stated) == 4 else graph("Gather", picture, 0), dtype)


def _names_in(stated: dict[str, str]) -> list[str]:
    """Ultralytics writes a Python dictionary from index to name."""
    with suppress(KeyError, ValueError, SyntaxError, AttributeError):
        return [str(name) for name in ast.literal_eval(stated["names"]).values()]
    return []


def _layout(outputs: list[str], shape: list[int], stated: dict[str, str]) -> str:
    kind = stated.get("head") or stated.get("description", "").partition("trained on")[0]
    if "rtdetr" in kind.lower().replace("-", ""):
        return "rtdetr"
    if len(outputs) > 1 and any("score" in name.lower() for name in outputs):
        return "separate"
    if len(shape) in (2, 3):
        # Both have six columns for one class. Only suppressed boxes are as few as this.
        if shape[-1] == 6 and shape[-2] <= 1000:
            return "corners"
        return "yolov8" if shape[-2] < shape[-1] else "yolov5"
    raise ModelError(f"its output of shape {shape} is no list of boxes; export it with its boxes decoded")


def _joined(graph: Graph, outputs: dict[str, str]) -> str:
    """From outputs that are named for boxes, scores and, if there are several, labels or classes."""

    def named(width: int, *words: str) -> str | None:
        found = [result for name, result in outputs.items() if any(word in name.lower() for word in words)]
        return graph("Reshape", graph.cast(found[0], np.float32), [-1, width]) if found else None

    corners, scores = named(4, "box"), named(1, "score")
    if not (corners and scores):
        raise ModelError(f"its outputs are {', '.join(outputs)}; name them boxes, scores and labels")
    return graph("Concat", corners, scores, named(1, "label", "class") or graph("Mul", scores, 0.0), axis=1)


def _with_best_class(graph: Graph, output: str, shape: list[int], classes: int, layout: str) -> str:
    """From a box, then for YOLOv5 an object's score, then a score for each class, to box, score and class."""
    width, first_class = shape[-2 if layout == "yolov8" else -1], 5 if layout == "yolov5" else 4
    if width - first_class != classes:
        raise ModelError(
            f"read as {layout} it has {width - first_class} classes, but {classes} are named; "
            "name each in classifier.classes, or set classifier.layout"
        )
    if layout == "yolov8":
        rows = graph("Transpose", graph("Reshape", output, [width, -1]))
    else:
        rows = graph("Reshape", output, [-1, width])
    by_class = graph("Slice", rows, [first_class], [width], [1])
    best = graph("ArgMax", by_class, axis=1)
    scores = graph("GatherElements", by_class, best, axis=1)
    if layout == "yolov5":
        scores = graph("Mul", scores, graph("Slice", rows, [4], [5], [1]))
    return graph("Concat", graph("Slice", rows, [0], [4], [1]), scores, graph.cast(best, np.float32), axis=1)

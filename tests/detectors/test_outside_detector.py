import numpy as np
import onnx
import pytest

import edgerad
from edgerad import Scene
from edgerad.offline import Graph
from harbours import corners

SIDE, CELL = 128, 4
PLACES = [(8, 12), (92, 96), (104, 108), (112, 200), (288, 380), (496, 296)]  # left and top, some on seams


def detector(path, layout, shape=(1, 3, SIDE, SIDE), dtype=np.float32, **stated):
    """A real detector, of bright squares of 4 pixels on a grid. They are its second class."""
    graph, count = Graph(), (SIDE // CELL) ** 2
    picture = graph("Div", graph.cast("features", np.float32), 255.0 if dtype == np.uint8 else 1.0)
    picture = graph("Transpose", picture, perm=[0, 3, 1, 2]) if shape[-1] == 3 else picture
    grey = graph("ReduceMean", graph("Reshape", picture, [1, -1, SIDE, SIDE]), axes=[1])
    means = graph("AveragePool", grey, kernel_shape=[CELL] * 2, strides=[CELL] * 2)
    scores = graph("Reshape", graph("Mul", means, means), [-1, 1])
    low = CELL * np.indices((SIDE // CELL,) * 2)[::-1].reshape(2, -1).T.astype(float)
    centred, ones = np.c_[low + CELL / 2, np.full_like(low, CELL)], np.ones((count, 1))
    rows = {
        "yolov8": graph("Transpose", graph("Concat", centred, 0 * ones, scores, axis=1)),
        "yolov5": graph("Concat", centred, scores, 0 * ones, ones, axis=1),
    }
    best = graph.several("TopK", 2, graph("Reshape", scores, [-1]), [20])[1]
    rows["corners"] = graph("Gather", graph("Concat", np.c_[low, low + CELL], scores, ones, axis=1), best)
    rows["rtdetr"] = graph("Gather", graph("Concat", centred / SIDE, scores, ones, axis=1), best)
    rows["earlier rtdetr"] = graph("Gather", graph("Concat", centred / SIDE, 0 * ones, scores, axis=1), best)
    if layout == "separate":
        outputs = {
            "labels": graph.constant(ones),
            "scores": scores,
            "boxes": graph.constant(np.c_[low, low + CELL]),
        }
    else:
        outputs = {"output0": graph("Unsqueeze", rows[layout], [0])}
    model = graph.model(None, **outputs)
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("features", kind, shape))
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.helper.set_model_props(model, stated)
    onnx.save(model, path)
    return path


def wrap(path, /, **options):
    options = {"path": str(path), "side": SIDE} | options
    settings = {f"classifier.{key}": value for key, value in options.items()}
    return edgerad.train(
        "ships", [], path.with_name("wrapped.onnx"), classifier="onnx-detector", settings=settings
    )


@pytest.mark.parametrize(
    ("layout", "shape", "dtype", "stated"),
    [
        (
            "yolov8",
            (1, 3, SIDE, SIDE),
            np.float32,
            {"task": "detect", "description": "YOLO11n trained on rtdetr.yaml"},
        ),
        ("yolov5", ("batch", 3, "height", "width"), np.float16, {}),
        ("corners", (1, SIDE, SIDE, 3), np.uint8, {}),
        ("separate", (1, SIDE, SIDE), np.float32, {}),
        ("rtdetr", (1, 3, SIDE, SIDE), np.float32, {"head": "RTDETRDecoder"}),
        ("earlier rtdetr", (1, 3, SIDE, SIDE), np.float32, {"description": "Ultralytics rt-detr-l model"}),
    ],
)
@pytest.mark.parametrize("tile_side", [96, 1536])
def test_each_target_is_one_record(layout, shape, dtype, stated, tile_side, tmp_path):
    model = wrap(
        detector(tmp_path / "mine.onnx", layout, shape, dtype, names="{0: 'buoy', 1: 'boat'}", **stated)
    )
    pixels = np.full((390, 500), 9, np.uint8)
    for left, top in PLACES:
        pixels[top : top + CELL, left : left + CELL] = 255
    records = list(edgerad.infer(model, Scene.from_pixels(pixels, tile_side=tile_side)))
    assert sorted(corners(records).tolist()) == [[x, y, x + CELL, y + CELL] for x, y in PLACES]
    assert {record["label"] for record in records} == {"boat"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": 640}, "add --set classifier.side=128"),
        ({}, "it has 2 classes, but 1 are named"),
        ({"layout": "corners"}, "make no sense; set classifier.layout"),
        ({"layout": "separate"}, "name them boxes, scores and labels"),
        ({"path": __file__}, "not a whole ONNX file"),
    ],
)
def test_a_mismatch_names_its_remedy(options, message, tmp_path):
    with pytest.raises(edgerad.EdgeradError, match=message):
        wrap(detector(tmp_path / "mine.onnx", "yolov8"), **options)


@pytest.mark.parametrize(
    ("layout", "stated", "message"),
    [
        ("yolov8", {"task": "obb"}, "a model for oriented boxes"),
        ("yolov8", {"task": "segment"}, "a model for segmentation"),
        ("rtdetr", {}, "within a pixel; try --set classifier.layout=rtdetr"),
    ],
)
def test_what_would_find_nothing_is_refused_by_name(layout, stated, message, tmp_path):
    with pytest.raises(edgerad.ModelError, match=message):
        wrap(detector(tmp_path / "mine.onnx", layout, **stated))

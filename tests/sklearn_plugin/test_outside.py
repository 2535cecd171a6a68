import numpy as np
import onnx
import pytest
from onnx.parser import parse_model
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

import edgerad
import toys
from edgerad import EdgeradError, OnnxScorer
from edgerad_sklearn.outside import OutsideGraph


def saved(folder, text):
    onnx.save(parse_model(f'<ir_version: 8, opset_import: ["": 13]> outside {text}'), folder / "outside.onnx")
    return str(folder / "outside.onnx")


def scores_of(classifier, data):
    return OnnxScorer(classifier.fit(data).graph.SerializeToString())(data.rows()[0])


def test_a_default_skl2onnx_export_is_matched_to_the_classes_by_name(blobs, tmp_path):
    data = blobs(3)
    rows, classes = data.rows()
    estimator = LogisticRegression().fit(rows, np.array(["c", "a", "b"])[classes])
    onnx.save(to_onnx(estimator, rows[:1]), tmp_path / "outside.onnx")
    found = scores_of(OutsideGraph(path=str(tmp_path / "outside.onnx")), data)
    np.testing.assert_allclose(found, estimator.predict_proba(rows), atol=1e-5)


def test_an_image_network_in_double_precision(blobs, tmp_path):
    path = saved(tmp_path, "(double[1, 1, 2, 2] x) => (double[1, 4] y) { y = Flatten(x) }")
    data = blobs(3)
    found = scores_of(OutsideGraph(path=path, classes=("c", "other", "a", "b")), data)
    np.testing.assert_array_equal(found, data.rows()[0][:, [2, 3, 0]])


def test_a_wrapped_model_runs_without_its_source(cli, tmp_path):
    path = saved(
        tmp_path, "(float[N, 6] x) => (float[N] y) <float[6] w = {1, 0, 0, 1, 0, 0}> { y = MatMul(x, w) }"
    )
    settings = {"classifier.path": path}
    edgerad.train("dml-eocsvm", [toys.capture()], tmp_path / "m.onnx", classifier="onnx", settings=settings)
    (tmp_path / "outside.onnx").unlink()
    cells = [record["cell"] for record in edgerad.infer(tmp_path / "m.onnx", toys.capture(target=4, seed=1))]
    assert cells.count(4) == 32 and len(cells) < 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(float[N, 9] x) => (float[N, 9] y) { y = Relu(x) }", "takes 9 values a row.*gives 4"),
        ("(float[N, 4] x) => (float[N, 4] y) { y = Relu(x) }", "its 4 scores.*option classes"),
        ("(float[N, 4] x) => (int64[N, 1] y) { y = ArgMax<axis=1>(x) }", "labels only"),
        ("(float[N, 4] x, float[N, 4] z) => (float[N, 4] y) { y = Add(x, z) }", "2 inputs"),
        (
            "(float[1, 4] x) => (float[1, 4] y) <int64[2] s = {1, 4}> { y = Reshape(x, s) }",
            "dynamic first axis",
        ),
        ("(float[N, 4] x) => (float[N, 3] y) { y = Mystery(x) }", "cannot load the graph"),
    ],
)
def test_a_graph_that_does_not_fit_gets_one_line(blobs, tmp_path, text, message):
    with pytest.raises(EdgeradError, match=f"outside.onnx: .*{message}"):
        OutsideGraph(path=saved(tmp_path, text)).fit(blobs(3))


@pytest.mark.parametrize("content", [None, b"", b"not a graph"])
def test_a_missing_or_broken_file_is_named(blobs, tmp_path, content):
    if content is not None:
        (tmp_path / "outside.onnx").write_bytes(content)
    with pytest.raises(EdgeradError, match=r"outside\.onnx: "):
        OutsideGraph(path=str(tmp_path / "outside.onnx")).fit(blobs(3))


def test_weights_in_another_file_are_not_read(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(saved(tmp_path, "(float[N, 4] x) => (float[N, 3] y) { y = MatMul(x, w) }"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((4, 3), np.float32), "w"))
    onnx.save(model, "outside.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with pytest.raises(EdgeradError, match="weights inside"):
        OutsideGraph(path="outside.onnx").fit(blobs(3))

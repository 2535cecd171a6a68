import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx
from sklearn.pipeline import make_pipeline

from edgerad.offline import OPSET
from edgerad_sea.paper.offline import EnsembleOneClassSVM, MetricProjection


@pytest.mark.parametrize(("clusters", "mean"), [(1, 0), (4, 0), (4, 100)])
def test_the_graph_gives_the_estimators_scores_and_decisions(clusters, mean):
    rng, labels = np.random.default_rng(0), np.arange(1200) % 10 == 0
    rows, unseen = (rng.normal(mean, size=(2, 1200, 4)) + 3 * labels[:, None]).astype(np.float32)
    projection = MetricProjection([(0, 1), (2, 3)], pairs=500).fit(rows, labels)
    ensemble = EnsembleOneClassSVM(clusters).fit(projection.transform(rows[~labels]))
    pipeline = make_pipeline(projection, ensemble)
    graph = to_onnx(pipeline, rows[:1], target_opset=OPSET)
    label, scores = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": unseen})
    np.testing.assert_allclose(scores[:, 0], pipeline.decision_function(unseen), atol=2e-4)
    np.testing.assert_array_equal(label[:, 0], pipeline.predict(unseen))
    assert set(label[:, 0]) == {-1, 1}

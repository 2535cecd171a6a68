"""Classifiers as people export them: wrapped from a file, or returned by a plugin."""

import warnings

import numpy as np
import onnx
import pytest
from skl2onnx import to_onnx
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC, OneClassSVM

from edgerad import Examples, ModelError, OnnxScorer, TrainingSet
from edgerad_sklearn.outside import OutsideGraph

TRUTH = np.arange(90) % 2
ROWS = (np.random.default_rng(0).normal(size=(90, 4)) + 3 * TRUTH[:, None]).astype(np.float32)


def wrapped(folder, estimator, task, options=None, **named):
    """The wrapped scores of ROWS. At sea they are calibrated on clutter alone, which tells no direction."""
    with warnings.catch_warnings(action="ignore"):
        model = to_onnx(estimator, ROWS[:1], target_opset={"": 17, "ai.onnx.ml": 3}, options=options)
    onnx.save(model, folder / "mine.onnx")
    at_sea = task == "sea"
    seen = Examples(ROWS[TRUTH == 0], TRUTH[TRUTH == 0]) if at_sea else Examples(ROWS, TRUTH)
    classes = ("clutter", "target") if at_sea else ("a", "b")
    data = TrainingSet(task, classes, 0, (), one_score=at_sea, examples=[seen])
    fitted = OutsideGraph(path=str(folder / "mine.onnx"), **named).fit(data)
    scores = OnnxScorer(fitted.graph.SerializeToString())(ROWS)
    np.testing.assert_allclose(fitted.predict(ROWS), scores, atol=1e-5)
    return scores


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        NuSVC(kernel="linear"),
        make_pipeline(StandardScaler(), SVC()),
        LinearSVC(),
        LogisticRegression(),
        RandomForestClassifier(5, random_state=0),
    ],
)
def test_two_classes_come_out_the_right_way_up(tmp_path, estimator):
    estimator.fit(ROWS, TRUTH)
    own = getattr(estimator, "predict_proba", None) or estimator.decision_function
    expected = own(ROWS).reshape(90, -1)[:, -1:]
    np.testing.assert_allclose(wrapped(tmp_path, estimator, "sea"), expected, atol=1e-4)
    np.testing.assert_array_equal(wrapped(tmp_path, estimator, "sar").argmax(1), estimator.predict(ROWS))


@pytest.mark.parametrize("estimator", [OneClassSVM(), IsolationForest(n_estimators=5, random_state=0)])
def test_an_outlier_detectors_score_rises_for_what_is_unusual(tmp_path, estimator):
    expected = -estimator.fit(ROWS[TRUTH == 0]).decision_function(ROWS)
    np.testing.assert_allclose(wrapped(tmp_path, estimator, "sea")[:, 0], expected, atol=1e-4)


def test_text_labels_are_heeded_without_a_zipmap(tmp_path):
    estimator, plain = SVC().fit(ROWS, np.array(["sea", "boat"])[TRUTH]), {"zipmap": False}
    with pytest.raises(ModelError, match=r"taken as boat, sea.*option classes"):
        wrapped(tmp_path, estimator, "sea", plain)
    found = wrapped(tmp_path, estimator, "sea", plain, classes=("target", "clutter"))
    np.testing.assert_allclose(found[:, 0], -estimator.decision_function(ROWS), atol=1e-4)


def test_scores_of_pairs_are_not_taken_for_those_of_three_classes(tmp_path):
    with pytest.raises(ModelError, match="decision_function_shape='ovr'"):
        wrapped(tmp_path, SVC(decision_function_shape="ovo").fit(ROWS, np.arange(90) % 3), "sar")

import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edgerad import OnnxScorer
from edgerad.offline import graph_of
from edgerad_sar.paper.classifier import SvmKsrcFusion
from edgerad_sar.paper.offline.fusion import SvmKsrc
from edgerad_sar.paper.offline.kpca import KernelPrincipalComponents, relative_gamma
from edgerad_sar.paper.offline.svm import SvmSimilarity
from edgerad_sar.training.nodes import as_stored


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"svm_weight": 1, "svm_features": "pca"},
        {"svm_weight": 0, "coder_features": "kpca", "coder_gamma": 0},
        {"svm_weight": 0, "sparsity": 1},
    ],
)
def test_the_graph_gives_the_estimators_scores(small_images, options, classes):
    rows, truth, fresh, _ = small_images
    estimator = SvmKsrc(components=30, **options, random_state=0).fit(rows, truth % classes)
    scorer = OnnxScorer(graph_of(estimator.emit_scores, rows.shape[1]).SerializeToString())
    np.testing.assert_allclose(scorer(fresh), estimator.scores(fresh), atol=2e-4)
    np.testing.assert_allclose(scorer(fresh[:1]), scorer(fresh)[:1], atol=1e-4)


def test_fusion_is_the_weighted_sum_of_two_similarities(small_images):
    rows, truth, fresh, _ = small_images
    coder, fused, svm = (
        SvmKsrc(svm_weight=weight, random_state=0).fit(rows, truth).predict_proba(fresh)
        for weight in (0, 0.3, 1)
    )
    np.testing.assert_allclose(fused, 0.3 * svm + 0.7 * coder)
    np.testing.assert_allclose([coder.sum(1), svm.sum(1)], 1)
    assert 0.7 < svm.max(1).mean() / coder.max(1).mean() < 1.4  # neither side decides alone


@pytest.mark.parametrize("classes", [2, 5])
def test_the_most_similar_class_is_the_svms_own_choice(classes):
    truth = np.arange(100) % classes
    rows = np.eye(5)[truth] + np.random.default_rng(0).normal(0, 0.15, (100, 5))
    svm = SvmSimilarity(rows, truth, c=10, gamma=1)
    np.testing.assert_array_equal(svm.similarities(rows).argmax(1), svm.svc.predict(rows))


def test_kpca_is_exact_when_every_row_is_a_landmark(small_images):
    rows, fresh = as_stored(small_images[0]), small_images[2]
    exact = KernelPCA(5, kernel="rbf", gamma=relative_gamma(0.5, rows), eigen_solver="dense").fit(rows)
    found = KernelPrincipalComponents(rows, 5, whitening=0, gamma=0.5, landmarks=512, seed=0).transform(fresh)
    np.testing.assert_allclose(np.abs(found), np.abs(exact.transform(fresh)), atol=1e-4)


@pytest.mark.parametrize("names", [[4, 7, 9], ["x", "y", "z"]])
def test_skl2onnx_converts_it_inside_a_pipeline(small_images, names):
    rows, truth, fresh, _ = small_images
    pipeline = clone(make_pipeline(StandardScaler(), SvmKsrc(components=20))).fit(rows, np.take(names, truth))
    proto = to_onnx(pipeline, rows[:1], target_opset=17, options={"zipmap": False})
    labels, similarities = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"X": fresh})
    assert labels.tolist() == pipeline.predict(fresh).tolist()
    np.testing.assert_allclose(similarities, pipeline.predict_proba(fresh), atol=1e-3)


def test_the_estimator_and_the_classifier_have_the_same_defaults():
    assert SvmKsrc().get_params().items() <= (SvmKsrcFusion().options() | {"random_state": None}).items()

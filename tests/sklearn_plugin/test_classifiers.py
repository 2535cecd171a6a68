import sys

import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import edgerad
import toys
from edgerad import InputError, ModelError, OnnxScorer, UsageError
from edgerad.offline import check_plugin
from edgerad_sim.sar import sar_chips
from edgerad_sklearn.classifiers import Cart, KMeansSvm, Logistic, Named, Svm
from edgerad_sklearn.offline import ClusteredSVM

TREE = {"estimator": "DecisionTreeClassifier", "parameters": {"max_depth": 2}}
CLASSIFIERS = [
    Cart(),
    Logistic(),
    Svm(),
    KMeansSvm(),
    Logistic(components=2),
    Named(estimator="sklearn.ensemble.RandomForestClassifier", parameters={"n_estimators": 5}),
    Named(estimator="BaggingClassifier", parameters={"estimator": TREE, "n_estimators": 3}),
    Named(estimator="MultinomialNB", scaling="min-max"),
    *(
        Named(estimator=name)
        for name in (
            "SVC",
            "LinearSVC",
            "LinearDiscriminantAnalysis",
            "SGDClassifier",
            "KNeighborsClassifier",
        )
    ),
]


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda c: getattr(c, "estimator", c.name))
def test_the_graph_scores_each_class_as_the_estimator_does(blobs, classifier, class_count):
    data = blobs(class_count)
    fitted, (rows, classes) = classifier.fit(data), data.rows()
    scores = OnnxScorer(fitted.graph.SerializeToString())(rows)
    np.testing.assert_allclose(scores, fitted.predict(rows), atol=2e-4)
    assert np.mean(scores.argmax(axis=1) == classes) > 0.95


@pytest.mark.parametrize("name", ["cart", "logistic", "svm", "kmeans-svm", "SVC", "KNeighborsClassifier"])
def test_swapping_the_classifier_at_sea(name):
    name, settings = (name, {}) if name.islower() else ("sklearn", {"classifier.estimator": name})
    model = edgerad.train("dml-eocsvm", [toys.capture(target=2)], classifier=name, settings=settings)
    cells = [record["cell"] for record in edgerad.infer(model, toys.capture(target=4, seed=1))]
    assert cells.count(4) == 32 and len(cells) < 45


@pytest.mark.parametrize(("recipe", "name"), [("dml-eocsvm", "kmeans-svm"), ("svm-ksrc", "cart")])
def test_a_swap_keeps_every_contract(recipe, name):
    check_plugin(recipe, classifier=name)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"estimator": "this.s"}, UsageError, "not a scikit-learn classifier"),
        ({"estimator": "RandomForest"}, UsageError, "such as RandomForestClassifier"),
        ({"parameters": {"trees": 3}}, UsageError, "'trees'"),
        ({"parameters": {"n_estimators": -1}}, UsageError, "n_estimators"),
        (
            {"estimator": "VotingClassifier", "parameters": {"estimators": [["a", TREE]]}},
            UsageError,
            "labels only",
        ),
        ({"estimator": "GaussianProcessClassifier"}, ModelError, "choose another classifier"),
        ({"estimator": "NearestCentroid"}, ModelError, "skl2onnx cannot convert NearestCentroid"),
    ],
)
def test_a_wrong_estimator_gets_one_line(blobs, options, error, message):
    with pytest.raises(error, match=message) as raised:
        Named(**options).fit(blobs(2))
    assert "\n" not in str(raised.value) and "this" not in sys.modules


@pytest.mark.parametrize("name", ["SVC", "KNeighborsClassifier"])
def test_fewer_chips_than_components_are_learnt(name):
    chips = [(look.chip, look.label) for look in sar_chips(12, 1)]
    model = edgerad.train("svm-ksrc", chips, classifier="sklearn", settings={"classifier.estimator": name})
    answers = edgerad.infer(model, *(chip for chip, _ in chips))
    assert np.mean([r["best"] == label for r, (_, label) in zip(answers, chips, strict=True)]) > 0.5


def test_fewer_examples_than_clusters_are_fitted():
    rows, classes = [[0], [1], [8], [9]], [0, 0, 1, 1]
    assert ClusteredSVM(3, C=10).fit(rows, classes).predict(rows).tolist() == classes


def test_unlabelled_captures_are_refused():
    with pytest.raises(InputError, match="has no target; label one"):
        edgerad.train("dml-eocsvm", [toys.capture()], classifier="cart")


def test_one_cluster_is_a_plain_svm(blobs):
    rows, classes = blobs(2).rows()
    svm = ClusteredSVM(1, C=3).fit(rows, classes)
    expected = SVC(C=3, gamma=svm.gamma_).fit(rows, classes).decision_function(rows)
    np.testing.assert_allclose(svm.decision_function(rows), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_the_clustered_svm_keeps_scikit_learns_conventions():
    check_estimator(ClusteredSVM(2))

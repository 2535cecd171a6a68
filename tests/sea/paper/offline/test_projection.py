import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from edgerad_sea.paper.offline import MetricProjection
from edgerad_sea.paper.offline.projection import PairObjective


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    objective = PairObjective(rng.normal(size=(200, 6)), rng.normal(1, size=(300, 6)), 390, 410, 0.3)
    weights = rng.normal(scale=5, size=(3, 6))
    nudges = 1e-6 * np.eye(18).reshape(18, 3, 6)
    slopes = [(objective.loss(weights + n) - objective.loss(weights - n)) / 2e-6 for n in nudges]
    np.testing.assert_allclose(objective.gradient(weights).ravel(), slopes, atol=1e-5)


def test_the_loss_follows_its_formula():
    objective = PairObjective(np.array([[1.0], [3.0]]), np.array([[1.0], [5.0]]), 10, 20, 0.5)
    assert objective.loss(np.array([[2.0]])) == (36 - 10) / 2 + (20 - 4) / 2 + 0.5 * 4


def test_each_group_finds_its_telling_feature():
    labels = np.arange(2000) < 200
    rows = np.random.default_rng(0).normal(size=(2000, 4)) + np.outer(labels, [3, 0, 0, 3])
    projection = MetricProjection([(0, 1), (2, 3)]).fit(rows, labels)
    weights = np.abs(projection.components_)
    assert not weights[0, 2:].any() and not weights[1, :2].any()
    assert weights[0, 0] > 4 * weights[0, 1] and weights[1, 3] > 4 * weights[1, 2]
    assert np.all(np.diff(projection.loss_curve_) < 0) and projection.n_iter_ < 500


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="two classes"):
        MetricProjection().fit(np.eye(3), [0, 0, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_keeps_scikit_learns_conventions():
    check_estimator(MetricProjection(pairs=50, max_iter=5))

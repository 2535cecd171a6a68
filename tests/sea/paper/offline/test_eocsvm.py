import numpy as np
import pytest
from sklearn.svm import OneClassSVM
from sklearn.utils.estimator_checks import check_estimator

from edgerad_sea.paper.offline import EnsembleOneClassSVM
from edgerad_sea.paper.offline.eocsvm import kernel_distance

CENTRES = np.array([[0, 0], [10, 0], [5, 9]])
BLOBS = (np.random.default_rng(0).normal(size=(200, 3, 2)) + CENTRES).reshape(-1, 2)


def test_the_kernel_distance_follows_its_formula():
    def kernel(a, b):
        return np.exp(-0.1 * np.sum((a - b) ** 2))

    x, vectors = BLOBS[0], BLOBS[1:6]
    among = np.mean([kernel(m, n) for m in vectors for n in vectors])
    expected = kernel(x, x) + among - 2 * np.mean([kernel(m, x) for m in vectors])
    assert kernel_distance(x[None], vectors, 0.1)[0] == pytest.approx(expected)


def test_the_ensemble_rejects_the_gap_that_one_machine_accepts():
    gap = CENTRES.mean(axis=0, keepdims=True)
    ensemble = EnsembleOneClassSVM(3).fit(BLOBS)
    assert ensemble.converged_
    assert ensemble.predict(np.r_[CENTRES, gap]).tolist() == [1, 1, 1, -1]
    assert EnsembleOneClassSVM(1).fit(BLOBS).predict(gap) == 1


def test_one_cluster_is_a_one_class_svm():
    ensemble = EnsembleOneClassSVM(1, nu=0.2).fit(BLOBS)
    single = OneClassSVM(nu=0.2, gamma=ensemble.gamma_).fit(BLOBS)
    assert np.mean(ensemble.predict(BLOBS) == single.predict(BLOBS)) > 0.99


def test_samples_are_reassigned_until_each_is_with_its_nearest_machine():
    rows = np.random.default_rng(1).exponential(size=(400, 2))
    ensemble = EnsembleOneClassSVM(2, nu=0.2).fit(rows)
    assert ensemble.converged_ and ensemble.n_iter_ > 1
    distances = [kernel_distance(rows, m.support_vectors_, ensemble.gamma_) for m in ensemble.machines_]
    assert np.bincount(np.argmin(distances, axis=0)).tolist() == [m.shape_fit_[0] for m in ensemble.machines_]


def test_a_cluster_of_a_few_outliers_gets_no_machine():
    ensemble = EnsembleOneClassSVM(4).fit(np.r_[BLOBS, [[300, 300], [301, 300]]])
    assert all(machine.shape_fit_[0] >= 10 for machine in ensemble.machines_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_keeps_scikit_learns_conventions():
    check_estimator(EnsembleOneClassSVM(2, nu=0.2, max_iter=2))

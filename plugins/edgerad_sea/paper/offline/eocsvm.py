"""The ensemble of one-class support vector machines (section 3.2 of the paper)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.cluster import KMeans
from sklearn.svm import OneClassSVM
from sklearn.utils.validation import check_is_fitted, validate_data

Matrix = NDArray[np.float64]

SMALLEST_CLUSTER = 10  # one of fewer samples is shared among the others
FAINTEST_SUPPORT = 1e-30  # keeps the logarithm finite, in float32 too


def gaussian_kernel(rows: Matrix, others: Matrix, gamma: float) -> Matrix:
    """Equation 19, with gamma = 1 / (2 sigma^2): (row, other)."""
    return np.exp(-gamma * cdist(rows, others, "sqeuclidean"))


def kernel_distance(rows: Matrix, support_vectors: Matrix, gamma: float) -> Matrix:
    """Squared distance in kernel space to the mean of the support vectors, equation 22."""
    among_vectors = gaussian_kernel(support_vectors, support_vectors, gamma).mean()
    to_vectors = gaussian_kernel(support_vectors, rows, gamma).mean(axis=0)
    return 1 + among_vectors - 2 * to_vectors


@dataclass(eq=False, repr=False)
class EnsembleOneClassSVM(OutlierMixin, BaseEstimator):
    """EOCSVM: one one-class SVM for each cluster of the normal samples.

    K-means gives the first clusters. Machines are then fitted and samples reassigned by kernel
    distance, until the labels settle, repeat an earlier round or `max_iter` is reached.

    Args:
        n_clusters: K. A cluster that shrinks below ten samples is shared among the others.
        nu: Each machine's penalty factor: about the share of its cluster left outside.
        bandwidth: The Gaussian kernel's sigma, in units of the samples' rms spread.
        max_iter: The most rounds of reassignment.
        max_samples: At most this many samples are drawn, which bounds the support vectors.
        random_state: Seeds that draw and K-means.

    Attributes:
        machines_: The fitted `OneClassSVM` of each cluster that is left.
        converged_: Whether the labels settled.

    Example:
        >>> EnsembleOneClassSVM().fit(clutter).predict(rows) == -1  # doctest: +SKIP
    """

    n_clusters: int = 3
    nu: float = 0.01
    bandwidth: float = 2.0
    max_iter: int = 30
    max_samples: int = 4000
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn from (sample, feature) rows of the normal class alone."""
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=self.n_clusters)
        rows = np.random.default_rng(self.random_state).permutation(rows)[: self.max_samples]
        self.centre_ = rows.mean(axis=0)
        self.gamma_ = 1 / (2 * self.bandwidth**2 * (rows.var(axis=0).sum() or 1))
        labels = KMeans(self.n_clusters, n_init=3, random_state=self.random_state).fit_predict(rows)
        rounds: list[bytes] = []
        labels = labels.astype(np.intp)
        while labels.tobytes() not in rounds and len(rounds) <= self.max_iter:
            rounds.append(labels.tobytes())
            self.machines_ = self._fit_machines(rows, labels)
            labels = self._nearest_cluster(rows)
        self.n_iter_ = len(rounds)
        self.converged_ = labels.tobytes() == rounds[-1]
        self.offset_ = 0.0
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """The verdict of each sample's own machine: negative outside its boundary.

        It is the logarithm of the machine's kernel sum over its intercept, which puts every
        machine on one scale and keeps far samples in order.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        support = [
            m.dual_coef_ / m.offset_ @ gaussian_kernel(m.support_vectors_, rows, self.gamma_)
            for m in self.machines_
        ]
        own = np.concatenate(support)[self._nearest_cluster(rows), np.arange(len(rows))]
        return np.log(own + FAINTEST_SUPPORT)

    def score_samples(self, X: ArrayLike) -> Matrix:
        """The same as `decision_function`, since the boundary lies at zero."""
        return self.decision_function(X)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """1 for a sample inside its machine's boundary and -1 for an outlier."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _fit_machines(self, rows: Matrix, labels: NDArray[np.intp]) -> list[OneClassSVM]:
        sizes = np.bincount(labels)
        kept = np.flatnonzero(sizes >= min(SMALLEST_CLUSTER, sizes.max()))
        return [OneClassSVM(nu=self.nu, gamma=self.gamma_).fit(rows[labels == k]) for k in kept]

    def _nearest_cluster(self, rows: Matrix) -> NDArray[np.intp]:
        distances = [kernel_distance(rows, m.support_vectors_, self.gamma_) for m in self.machines_]
        return np.argmin(distances, axis=0)

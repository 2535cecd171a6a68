"""Principal components (PCA) and kernel principal components (KPCA)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem

from edgerad import Array
from edgerad_sar.offline.graph import Graph, as_stored

MOST_GAIN = 100


class PrincipalComponents(TransformerMixin, BaseEstimator):
    """PCA, with each component divided by its standard deviation to the power `whitening`."""

    def __init__(self, components: int = 120, whitening: float = 0.0) -> None:
        self.components, self.whitening = components, whitening

    def fit(self, X: Array, y: None = None) -> Self:
        count = max(min(self.components, len(X) - 1, X.shape[1]), 1)
        pca = PCA(count, svd_solver="covariance_eigh" if len(X) > X.shape[1] else "full").fit(X)
        variance = pca.explained_variance_ + 1e-4 * pca.explained_variance_[0] + 1e-12
        self.axes_ = as_stored(pca.components_.T / variance ** (self.whitening / 2))
        self.offset_ = -pca.mean_ @ self.axes_
        return self

    def transform(self, X: Array) -> Array:
        return X @ self.axes_ + self.offset_

    def emit(self, graph: Graph, rows: str) -> str:
        return graph("Gemm", rows, graph.compact(self.axes_), self.offset_)


class KernelPrincipalComponents(TransformerMixin, BaseEstimator):
    """KPCA with an RBF kernel, in the span of `landmarks` training rows (Nystroem's method).

    It needs no matrix of every row against every other, and is exact when all rows are landmarks.
    """

    def __init__(
        self,
        components: int = 120,
        whitening: float = 0.0,
        gamma: float = 0.5,
        landmarks: int = 512,
        random_state: int | None = None,
    ) -> None:
        self.components, self.whitening, self.gamma = components, whitening, gamma
        self.landmarks, self.random_state = landmarks, random_state

    def fit(self, X: Array, y: None = None) -> Self:
        self.map_ = Nystroem(
            gamma=relative_gamma(self.gamma, X),
            n_components=min(self.landmarks, len(X)),
            random_state=self.random_state,
        )
        rows = as_stored(X).astype(float)
        # Landmarks that repeat each other leave directions whose gain, a million, float32 cannot follow.
        gains, directions = np.linalg.eigh(self.map_.fit(rows).normalization_)
        self.map_.normalization_ = directions * np.where(gains < MOST_GAIN, gains, 0) @ directions.T
        mapped = self.map_.transform(rows)
        self.pca_ = PrincipalComponents(self.components, self.whitening).fit(mapped)
        return self

    def transform(self, X: Array) -> Array:
        return self.pca_.transform(self.map_.transform(X.astype(float)))

    def emit(self, graph: Graph, rows: str) -> str:
        kernel = graph.rbf(rows, self.map_.components_, self.map_.gamma)
        return graph("Gemm", kernel, self.map_.normalization_.T @ self.pca_.axes_, self.pca_.offset_)


def relative_gamma(gamma: float, rows: Array) -> float:
    """An RBF gamma in units of the total variance of (row, feature), so that it suits any scale."""
    return gamma / (float(rows.var(0).sum()) + 1e-6)

"""Principal components (PCA)."""

from typing import Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored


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

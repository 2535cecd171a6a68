"""Principal components (PCA)."""

from sklearn.decomposition import PCA

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored


class PrincipalComponents:
    """PCA, with each component divided by its standard deviation to the power `whitening`."""

    def __init__(self, rows: Array, components: int, whitening: float = 0.0) -> None:
        count = max(min(components, len(rows) - 1, rows.shape[1]), 1)
        pca = PCA(count, svd_solver="covariance_eigh" if len(rows) > rows.shape[1] else "full").fit(rows)
        variance = pca.explained_variance_ + 1e-4 * pca.explained_variance_[0] + 1e-12
        self.axes = as_stored(pca.components_.T / variance ** (whitening / 2))
        self.offset = -pca.mean_ @ self.axes

    def transform(self, rows: Array) -> Array:
        return rows @ self.axes + self.offset

    def emit(self, graph: Graph, rows: str) -> str:
        return graph("Gemm", rows, graph.compact(self.axes), self.offset)

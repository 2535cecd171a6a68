"""Kernel principal components (KPCA)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored, rbf
from edgerad_sar.training.projection import PrincipalComponents

MOST_GAIN = 100  # directions of the kernel map that are amplified more than this are dropped


@dataclass(eq=False, repr=False)
class KernelPrincipalComponents(TransformerMixin, BaseEstimator):
    """KPCA with an RBF kernel, in the span of `landmarks` training rows (Nystroem's method).

    It needs no matrix of every row against every other, and is exact when all rows are landmarks.
    """

    components: int = 120
    whitening: float = 0.0
    gamma: float = 0.5
    landmarks: int = 512
    random_state: int | None = None

    def fit(self, X: Array, y: None = None) -> Self:
        self.map_ = Nystroem(
            gamma=relative_gamma(self.gamma, X),
            n_components=min(self.landmarks, len(X)),
            random_state=self.random_state,
        )
        rows = as_stored(X).astype(float)
        # Landmarks that repeat each other leave directions whose gain, a million, float32 cannot follow.
        values, directions = np.linalg.eigh(
            rbf_kernel(self.map_.fit(rows).components_, gamma=self.map_.gamma)
        )
        kept = values > MOST_GAIN**-2
        self.map_.normalization_ = directions[:, kept] / np.sqrt(values[kept]) @ directions[:, kept].T
        mapped = self.map_.transform(rows)
        self.pca_ = PrincipalComponents(self.components, self.whitening).fit(mapped)
        return self

    def transform(self, X: Array) -> Array:
        return self.pca_.transform(self.map_.transform(X.astype(float)))

    def emit(self, graph: Graph, rows: str) -> str:
        kernel = rbf(graph, rows, self.map_.components_, self.map_.gamma)
        return graph("Gemm", kernel, self.map_.normalization_.T @ self.pca_.axes_, self.pca_.offset_)


def relative_gamma(gamma: float, rows: Array) -> float:
    """An RBF gamma in units of the total variance of (row, feature), so that it suits any scale."""
    return gamma / (float(rows.var(0).sum()) + 1e-6)

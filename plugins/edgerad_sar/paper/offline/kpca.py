"""Kernel principal components (KPCA)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_random_state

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
        rows, self.gamma_ = as_stored(X).astype(float), relative_gamma(self.gamma, X)
        self.landmarks_ = rows[check_random_state(self.random_state).permutation(len(X))[: self.landmarks]]
        # Landmarks that repeat each other leave directions whose gain, a million, float32 cannot follow.
        values, directions = np.linalg.eigh(rbf_kernel(self.landmarks_, gamma=self.gamma_))
        kept = values > MOST_GAIN**-2
        self.normalisation_ = directions[:, kept] / np.sqrt(values[kept]) @ directions[:, kept].T
        self.pca_ = PrincipalComponents(self.components, self.whitening).fit(self._mapped(rows))
        return self

    def transform(self, X: Array) -> Array:
        return self.pca_.transform(self._mapped(X.astype(float)))

    def emit(self, graph: Graph, rows: str) -> str:
        kernel = rbf(graph, rows, self.landmarks_, self.gamma_)
        return graph("Gemm", kernel, self.normalisation_.T @ self.pca_.axes_, self.pca_.offset_)

    def _mapped(self, rows: Array) -> Array:
        return rbf_kernel(rows, self.landmarks_, gamma=self.gamma_) @ self.normalisation_.T


def relative_gamma(gamma: float, rows: Array) -> float:
    """An RBF gamma in units of the total variance of (row, feature), so that it suits any scale."""
    return gamma / (float(rows.var(0).sum()) + 1e-6)

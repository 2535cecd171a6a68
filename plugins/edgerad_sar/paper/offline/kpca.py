"""Kernel principal components (KPCA)."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_random_state

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored, rbf
from edgerad_sar.training.projection import PrincipalComponents

MOST_GAIN = 100  # directions of the kernel map that are amplified more than this are dropped


class KernelPrincipalComponents:
    """KPCA with an RBF kernel, in the span of `landmarks` training rows (Nystroem's method).

    It needs no matrix of every row against every other, and is exact when all rows are landmarks.
    """

    def __init__(
        self, rows: Array, components: int, whitening: float, gamma: float, landmarks: int, seed: int | None
    ) -> None:
        self.gamma, rows = relative_gamma(gamma, rows), as_stored(rows).astype(float)
        self.landmarks = rows[check_random_state(seed).permutation(len(rows))[:landmarks]]
        # Landmarks that repeat each other leave directions whose gain, a million, float32 cannot follow.
        values, directions = np.linalg.eigh(rbf_kernel(self.landmarks, gamma=self.gamma))
        kept = values > MOST_GAIN**-2
        self.normalisation = directions[:, kept] / np.sqrt(values[kept]) @ directions[:, kept].T
        self.pca = PrincipalComponents(self._mapped(rows), components, whitening)

    def transform(self, rows: Array) -> Array:
        return self.pca.transform(self._mapped(rows.astype(float)))

    def emit(self, graph: Graph, rows: str) -> str:
        kernel = rbf(graph, rows, self.landmarks, self.gamma)
        return graph("Gemm", kernel, self.normalisation.T @ self.pca.axes, self.pca.offset)

    def _mapped(self, rows: Array) -> Array:
        return rbf_kernel(rows, self.landmarks, gamma=self.gamma) @ self.normalisation.T


def relative_gamma(gamma: float, rows: Array) -> float:
    """An RBF gamma in units of the total variance of (row, feature), so that it suits any scale."""
    return gamma / (float(rows.var(0).sum()) + 1e-6)

"""Kernel ridge regression on principal components, taught what is not a trained vehicle too."""

import math

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.fitting import NO_CLASS
from edgerad_sar.training.nodes import as_stored, unit_length
from edgerad_sar.training.projection import PrincipalComponents

CHUNK = 2048  # rows whose kernel values are held at once
PCA_ROWS = 16_384  # the most rows that PCA is fitted to
REAL_CENTRES = 0.7  # the most of the centres that are chips as measured; the rest are copies
RIDGE = 1e-4  # of the normal equations' mean diagonal


class KernelMachine:
    """A class's output is near 1 for its own chips, and near 0 for all else, whether trained or not."""

    def __init__(self, components: int, centres: int, gamma: float) -> None:
        self.components, self.centre_count, self.gamma = components, centres, gamma

    def fit(self, rows: Array, truth: Array, copied: Array, rng: np.random.Generator) -> None:
        """Least squares over all rows, on a kernel to a few of them (Nystroem's method), in closed form."""
        order = rng.permutation(np.flatnonzero(truth != NO_CLASS))
        some = order[:PCA_ROWS]
        self.pca = PrincipalComponents(normalize(rows[some].astype(np.float32), copy=False), self.components)
        real = order[~copied[order]][: int(REAL_CENTRES * self.centre_count)]
        chosen = np.concatenate([real, order[copied[order]]])[: min(self.centre_count, len(order) // 2)]
        self.centres = as_stored(self._points(rows[chosen]))
        normal = np.zeros((len(chosen),) * 2, np.float32, order="F")
        moments = np.zeros((len(chosen), truth.max() + 1))
        for start in range(0, len(rows), CHUNK):
            kernel = self._kernel(self._points(rows[start : start + CHUNK]))
            targets = np.float32(truth[start : start + CHUNK, None] == np.arange(moments.shape[1]))
            normal = blas.ssyrk(1, kernel.T, 1, normal, overwrite_c=True)  # adds K'K to the upper triangle
            moments += kernel.T @ targets
        normal[np.diag_indices_from(normal)] += RIDGE * normal.diagonal().mean()
        factor = cho_factor(normal.astype(float), overwrite_a=True, check_finite=False)
        self.weights = cho_solve(factor, moments)

    def outputs(self, rows: Array) -> Array:
        """(row, class)."""
        return self._kernel(self._points(rows)) @ self.weights

    def emit(self, graph: Graph, rows: str) -> str:
        """For rows of unit length."""
        points = unit_length(graph, self.pca.emit(graph, rows))
        exponents = graph("Gemm", points, graph.compact(self.centres), alpha=2.0 * self.gamma, transB=1)
        return graph("MatMul", graph("Exp", exponents), math.exp(-2 * self.gamma) * self.weights)

    def _points(self, rows: Array) -> Array:
        return normalize(self.pca.transform(normalize(rows.astype(np.float32))))

    def _kernel(self, points: Array) -> Array:
        """exp(-gamma |point - centre|^2), between unit vectors."""
        exponents = (2 * self.gamma * points) @ self.centres.T
        exponents -= 2 * self.gamma
        return np.exp(exponents, out=exponents)

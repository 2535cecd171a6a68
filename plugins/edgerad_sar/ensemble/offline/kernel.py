"""Kernel ridge regression on principal components, taught what is not a trained vehicle too."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.locating import gaussian_taps
from edgerad_sar.training.nodes import as_stored, unit_length
from edgerad_sar.training.projection import PrincipalComponents

CHUNK = 2048
PCA_ROWS = 16_384
REAL_CENTRES = 0.7  # the most of the centres that are chips as measured; the rest are copies
DECOYS = 0.25  # for each row
DECOY_LOG_SCALE = (0.13, 0.13)  # the least, and the mean of what is added to it
GROUND_DECOYS = 0.02
RIDGE = 1e-4  # of the normal equations' mean diagonal


class KernelMachine:
    """A class's output is near 1 for its own chips, and near 0 for all else, whether trained or not."""

    def __init__(self, components: int, centres: int, gamma: float) -> None:
        self.pca, self.centre_count, self.gamma = PrincipalComponents(components), centres, gamma

    def fit(self, rows: Array, truth: Array, copied: Array, rng: np.random.Generator) -> None:
        """Least squares over all rows, on a kernel to a few of them (Nystroem's method), in closed form."""
        order = rng.permutation(len(rows))
        self.pca.fit(normalize(rows[order[:PCA_ROWS]].astype(np.float32)))
        real = order[~copied[order]][: int(REAL_CENTRES * self.centre_count)]
        chosen = np.concatenate([real, order[copied[order]]])[: min(self.centre_count, len(rows) // 2)]
        self.centres = as_stored(self._points(rows[chosen]))
        normal = np.zeros((len(chosen),) * 2, np.float32, order="F")
        moments = np.zeros((len(chosen), truth.max() + 1))
        for some, targets in _lessons(rows, truth, rng):
            kernel = self._kernel(self._points(some))
            normal = blas.ssyrk(1, kernel.T, 1, normal, overwrite_c=True)  # adds K'K to the upper triangle
            moments += kernel.T @ targets
        normal[np.diag_indices_from(normal)] += RIDGE * normal.diagonal().mean()
        self.weights = cho_solve(
            cho_factor(normal.astype(float), overwrite_a=True, check_finite=False), moments
        )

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


def resized_decoys(rows: Array, rng: np.random.Generator) -> Array:
    """Flattened images made larger or smaller by 14 percent or more: vehicles, but of no trained type."""
    count, side = len(rows), math.isqrt(rows.shape[1])
    images, places = rows.astype(np.float32).reshape(count, side, side), np.arange(side)
    least, more = DECOY_LOG_SCALE
    across = np.exp(rng.choice([-1, 1], (count, 1)) * (least + rng.exponential(more, (count, 1))))
    down = across * np.exp(rng.uniform(-0.15, 0.15, (count, 1)))
    light = np.maximum(images.mean(0), 0) ** 2 + 1e-12

    def taps(scales: Array, profile: Array) -> Array:
        middle = np.average(places, weights=profile)
        return gaussian_taps((middle + (places - middle) * scales).ravel(), side, 0.45).reshape(images.shape)

    return (taps(down, light.sum(1)) @ images @ taps(across, light.sum(0)).mT).reshape(count, -1)


def ground_decoys(count: int, side: int, rng: np.random.Generator) -> Array:
    """Bare clutter as the extractor shows it: its bright patches scaled up as if they were a vehicle."""
    taps = gaussian_taps(np.arange(side), side, 1.0)
    clutter = (taps @ rng.standard_normal((count, side, side), np.float32) @ taps.T).reshape(count, -1)
    return np.maximum(clutter, 0.25 * clutter)


def _lessons(rows: Array, truth: Array, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Chunks of rows with their targets: one for the own class, and zero throughout for a decoy."""
    targets = np.eye(truth.max() + 1, dtype=np.float32)[truth]
    for start in range(0, len(rows), CHUNK):
        some = rows[start : start + CHUNK]
        resized = resized_decoys(some[rng.integers(len(some), size=math.ceil(DECOYS * len(some)))], rng)
        ground = ground_decoys(math.ceil(GROUND_DECOYS * len(some)), math.isqrt(rows.shape[1]), rng)
        false = np.concatenate([resized, ground])
        yield np.concatenate([some, false]), np.pad(targets[start : start + CHUNK], [(0, len(false)), (0, 0)])

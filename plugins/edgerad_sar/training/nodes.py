"""Pieces of graph that several estimators use."""

import numpy as np

from edgerad import Array
from edgerad.offline import Graph


def unit_length(graph: Graph, rows: str) -> str:
    return graph("LpNormalization", rows, axis=1)


def rbf(graph: Graph, rows: str, centres: Array, gamma: float) -> str:
    """exp(-gamma |row - centre|^2), (row, centre). In float32 both must lie near the origin."""
    squares = -gamma * np.vecdot(centres, centres)
    cross = graph("Gemm", rows, graph.compact(centres), squares, alpha=2.0 * gamma, transB=1)
    return graph("Exp", graph("Sub", cross, graph("Mul", graph("ReduceSumSquare", rows, axes=[1]), gamma)))


def as_stored(weights: Array) -> Array:
    """Rounded as `Graph.compact` will round them, so that what is fitted next allows for it."""
    return weights.astype(np.float16).astype(weights.dtype)

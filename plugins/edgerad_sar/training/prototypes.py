"""How like the training chips a chip is, whatever its class."""

from typing import Self

from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored

MOST_PROTOTYPES, ROWS_FOR_EACH = 128, 8  # one mean image for every 8 training rows, up to 128


class Prototypes(BaseEstimator):
    """The cosine between a row of unit length and the nearest of a few mean images.

    It is taken before centring and projection, which make a lone reflector look like a small vehicle.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Array, y: None = None) -> Self:
        count = min(MOST_PROTOTYPES, len(X) // ROWS_FOR_EACH + 1)
        means = KMeans(count, init="random", n_init=1, max_iter=6, random_state=self.random_state).fit(X)
        self.images_ = as_stored(normalize(means.cluster_centers_))
        return self

    def likeness(self, X: Array) -> Array:
        """(row, 1)."""
        return (X @ self.images_.T).max(1, keepdims=True)

    def emit(self, graph: Graph, rows: str) -> str:
        return graph("ReduceMax", graph("MatMul", rows, graph.compact(self.images_.T)), axes=[1])

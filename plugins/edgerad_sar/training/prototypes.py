"""How like the training chips a chip is, whatever its class."""

from typing import Self

from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored


class Prototypes(BaseEstimator):
    """The cosine between a row of unit length and the nearest of some means of the training rows.

    There is a mean for every `rows_for_each` rows, up to `most`.
    """

    def __init__(self, most: int = 128, rows_for_each: int = 8, random_state: int | None = None) -> None:
        self.most, self.rows_for_each, self.random_state = most, rows_for_each, random_state

    def fit(self, X: Array, y: None = None) -> Self:
        count = min(self.most, len(X) // self.rows_for_each + 1)
        means = KMeans(count, init="random", n_init=1, max_iter=6, random_state=self.random_state).fit(X)
        self.means_ = as_stored(normalize(means.cluster_centers_))
        return self

    def likeness(self, X: Array) -> Array:
        """(row, 1)."""
        return (X @ self.means_.T).max(1, keepdims=True)

    def emit(self, graph: Graph, rows: str) -> str:
        return graph("ReduceMax", graph("MatMul", rows, graph.compact(self.means_.T)), axes=[1])

"""How like the training chips a chip is, whatever its class."""

from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.nodes import as_stored


class Prototypes:
    """The cosine between a row of unit length and the nearest of some means of the training rows.

    There is a mean for every `rows_for_each` rows, up to `most`.
    """

    def __init__(self, rows: Array, most: int, rows_for_each: int, seed: int | None) -> None:
        count = min(most, len(rows) // rows_for_each + 1)
        means = KMeans(count, init="random", n_init=1, max_iter=6, random_state=seed).fit(rows)
        self.means = as_stored(normalize(means.cluster_centers_))

    def likeness(self, rows: Array) -> Array:
        """(row, 1)."""
        return (rows @ self.means.T).max(1, keepdims=True)

    def emit(self, graph: Graph, rows: str) -> str:
        return graph("ReduceMax", graph("MatMul", rows, graph.compact(self.means.T)), axes=[1])

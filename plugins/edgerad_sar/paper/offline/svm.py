"""A one-against-one SVM whose margins become similarities."""

import numpy as np
from scipy.special import softmax
from sklearn.svm import SVC

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.paper.offline.kpca import relative_gamma
from edgerad_sar.training.nodes import as_stored, rbf

SHARPNESS = 2.0  # a chip on the margin then gets about the similarity that the sparse coder gives it


class SvmSimilarity:
    """A class's similarity is the softmax of its worst margin against any other class."""

    def __init__(self, rows: Array, truth: Array, c: float, gamma: float) -> None:
        self.svc = SVC(C=c, gamma=relative_gamma(gamma, rows), decision_function_shape="ovo")
        self.svc.fit(as_stored(rows), truth)

    def similarities(self, rows: Array) -> Array:
        """(row, class)."""
        margins = self.svc.decision_function(rows).reshape(len(rows), -1)
        worst = np.hstack([margins, -margins])[:, self._contests()].min(2)
        return softmax(SHARPNESS * worst, 1)

    def emit(self, graph: Graph, rows: str) -> str:
        kernel = rbf(graph, rows, self.svc.support_vectors_, self.svc.gamma)
        margins = graph("Gemm", kernel, self._pair_weights(), self.svc.intercept_)
        both_ways = graph("Concat", margins, graph("Neg", margins), axis=1)
        worst = graph("ReduceMin", graph("Gather", both_ways, self._contests(), axis=1), axes=[2], keepdims=0)
        return graph("Softmax", graph("Mul", worst, SHARPNESS), axis=1)

    def _contests(self) -> Array:
        """(class, rival): where a class's margin lies among the pairs' margins and then their negatives."""
        first, second = np.triu_indices(count := len(self.svc.classes_), 1)
        winners = [second, first] if count == 2 else [first, second]  # scikit-learn flips a binary margin
        return np.argsort(np.concatenate(winners), kind="stable").reshape(count, -1)

    def _pair_weights(self) -> Array:
        """libsvm's packed dual coefficients as (support vector, pair of classes)."""
        first, second = np.triu_indices(count := len(self.svc.classes_), 1)
        owner, packed = np.repeat(np.arange(count), self.svc.n_support_)[:, None], self.svc.dual_coef_.T
        return (owner == first) * packed[:, second - 1] + (owner == second) * packed[:, first]

"""K-means-SVM as a scikit-learn classifier, with its skl2onnx converter."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edgerad import Array
from edgerad.offline import Graph


@dataclass(eq=False, repr=False)
class ClusteredSVM(ClassifierMixin, BaseEstimator):
    """A class's score is the lowest of its SVMs', one against each K-means cluster of the other classes.

    Each machine then meets a smaller majority. With one cluster it is a one-against-the-rest SVM.

    Args:
        n_clusters: K.
        C: The penalty of each machine.
        gamma: The Gaussian kernel's gamma, times the features' total variance.
        random_state: Seeds K-means.

    Attributes:
        support_vectors_: (vector, feature), shared by all the machines.
        dual_coef_: (class, cluster, vector). Of two classes, only the second has machines.
        intercept_: (class, cluster).
    """

    n_clusters: int = 3
    C: float = 1.0
    gamma: float = 1.0
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("an SVM needs two classes, and y holds only one class")
        self.gamma_ = self.gamma / (rows.var(axis=0).sum() or 1)
        scored = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        weights, intercepts = zip(*(self._fit_class(rows, labels == label) for label in scored), strict=True)
        used = np.any(weights, axis=(0, 1))
        self.support_vectors_, self.dual_coef_ = rows[used], np.array(weights)[..., used]
        self.intercept_ = np.array(intercepts)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """(sample, class), or (sample,) for the second of two classes."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        kernel = rbf_kernel(self.support_vectors_, rows, gamma=self.gamma_)
        scores = (self.dual_coef_ @ kernel + self.intercept_[..., None]).min(axis=1)
        return scores[0] if len(scores) == 1 else scores.T

    def predict(self, X: ArrayLike) -> Array:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _fit_class(self, rows: Array, own: Array) -> tuple[Array, Array]:
        """The weights (cluster, row) and intercepts (cluster,) of one class's machines."""
        clusters = np.full(len(rows), -1)
        count = min(self.n_clusters, np.count_nonzero(~own))
        clusters[~own] = KMeans(count, n_init=3, random_state=self.random_state).fit_predict(rows[~own])
        weights, intercepts = np.zeros((self.n_clusters, len(rows))), np.zeros(self.n_clusters)
        # Where few or repeated rows leave a cluster empty, another's machine takes its place.
        for machine, cluster in enumerate(np.resize(np.unique(clusters[~own]), self.n_clusters)):
            chosen = np.flatnonzero(own | (clusters == cluster))
            svm = SVC(C=self.C, gamma=self.gamma_).fit(rows[chosen], own[chosen])
            weights[machine, chosen[svm.support_]], intercepts[machine] = svm.dual_coef_[0], svm.intercept_[0]
        return weights, intercepts


def _parse(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    """The one output is `decision_function`, (sample, class)."""
    operator = scope.declare_local_operator("ClusteredSVM", model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("decision", FloatTensorType()))
    return operator.outputs


def _shape(operator: Any) -> None:
    operator.outputs[0].type.shape = [None, len(operator.raw_operator.intercept_)]


def _convert(scope: Any, operator: Any, container: Any) -> None:
    """MatMul and Exp run far faster than ONNX's SVM operators. Centring keeps their precision."""
    svm, graph = operator.raw_operator, Graph(scope.get_unique_operator_name("ClusteredSVM"))
    centre = svm.support_vectors_.mean(axis=0)
    vectors = svm.support_vectors_ - centre
    rows = graph("Sub", operator.inputs[0].full_name, centre)
    powers = graph("Concat", rows, graph("Mul", rows, rows), axis=1)
    weights, bias = np.c_[2 * vectors, -np.ones_like(vectors)].T, -(vectors**2).sum(axis=1)
    kernel = graph("Exp", graph("Gemm", powers, svm.gamma_ * weights, svm.gamma_ * bias))
    machines = [
        graph("Gemm", kernel, svm.dual_coef_[:, k].T, svm.intercept_[:, k]) for k in range(svm.n_clusters)
    ]
    graph.add_to(container, operator, graph("Min", *machines))


update_registered_converter(ClusteredSVM, "ClusteredSVM", _shape, _convert, parser=_parse)

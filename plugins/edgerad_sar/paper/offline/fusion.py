"""The SAR paper's classifier as a scikit-learn estimator that skl2onnx can convert."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from skl2onnx import update_registered_converter
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted, validate_data

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.paper.offline.kpca import KernelPrincipalComponents
from edgerad_sar.paper.offline.sparse import SparseSimilarity
from edgerad_sar.paper.offline.svm import SvmSimilarity
from edgerad_sar.training.nodes import unit_length
from edgerad_sar.training.projection import PrincipalComponents
from edgerad_sar.training.prototypes import Prototypes

AGREEMENT = 0.25  # the top similarity's weight in the likeness, at which both terms spread about equally
MOST_PROTOTYPES, ROWS_FOR_EACH = 128, 8  # a prototype is the mean of about 8 rows


@dataclass(kw_only=True, eq=False, repr=False)
class SvmKsrc(ClassifierMixin, BaseEstimator):
    """fs(i) = w s1(i) + (1 - w) s2(i): the similarities of an SVM and of a sparse coder, fused.

    Rows are images, flattened, and are scaled to unit length. A side with no weight is left out.
    The parameters are the options of the `svm-ksrc` classifier.
    """

    svm_weight: float = 0.5
    svm_features: str = "kpca"
    coder_features: str = "pca"
    components: int = 120
    whitening: float = 0.1
    landmarks: int = 512
    kpca_gamma: float = 0.15
    svm_gamma: float = 3.0
    svm_c: float = 10.0
    coder_gamma: float = 0.5
    candidates: int = 24
    sparsity: int = 6
    random_state: int | None = None

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        rows, self.classes_ = normalize(X), np.unique(y)
        self.sides_: list[tuple[float, Any, Any]] = []  # each one's weight, projection and judge
        if self.svm_weight:
            view = self._projection(self.svm_features, rows)
            svm = SvmSimilarity(view.transform(rows), y, self.svm_c, self.svm_gamma)
            self.sides_.append((float(self.svm_weight), view, svm))
        if self.svm_weight != 1:
            view = self._projection(self.coder_features, rows)
            atoms = view.transform(rows)
            coder = SparseSimilarity(atoms, y, self.coder_gamma, self.candidates, self.sparsity)
            self.sides_.append((float(1 - self.svm_weight), view, coder))
        # Of whole images, as centring and projection make a lone reflector look like a small vehicle.
        self.prototypes_ = Prototypes(rows, MOST_PROTOTYPES, ROWS_FOR_EACH, self.random_state)
        return self

    def scores(self, X: Array) -> Array:
        """(row, class + 1): the fused similarities, then the likeness to the training rows."""
        check_is_fitted(self)
        rows = normalize(validate_data(self, X, dtype=np.float64, reset=False))
        weighted = [weight * judge.similarities(view.transform(rows)) for weight, view, judge in self.sides_]
        fused = np.sum(weighted, 0)
        return np.hstack([fused, self.prototypes_.likeness(rows) + AGREEMENT * fused.max(1, keepdims=True)])

    def predict_proba(self, X: Array) -> Array:
        """The fused similarities. They sum to one, but are not calibrated."""
        return self.scores(X)[:, :-1]

    def predict(self, X: Array) -> Array:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def emit_scores(self, graph: Graph, rows: str) -> str:
        rows = unit_length(graph, rows)
        weighted = [
            graph("Mul", judge.emit(graph, view.emit(graph, rows)), weight)
            for weight, view, judge in self.sides_
        ]
        fused = graph("Sum", *weighted)
        agreement = graph("Mul", graph("ReduceMax", fused, axes=[1]), AGREEMENT)
        return graph("Concat", fused, graph("Add", self.prototypes_.emit(graph, rows), agreement), axis=1)

    def _projection(self, features: str, rows: Array) -> PrincipalComponents | KernelPrincipalComponents:
        if features == "pca":
            return PrincipalComponents(rows, self.components, self.whitening)
        return KernelPrincipalComponents(
            rows, self.components, self.whitening, self.kpca_gamma, self.landmarks, self.random_state
        )


def _convert(scope: Any, operator: Any, container: Any) -> None:
    estimator, graph = operator.raw_operator, Graph(scope.get_unique_operator_name("SvmKsrc"))
    fused = graph("Slice", estimator.emit_scores(graph, operator.inputs[0].full_name), [0], [-1], [1])
    classes = estimator.classes_.astype(np.int64 if estimator.classes_.dtype.kind in "biuf" else object)
    label = graph("Gather", classes, graph("ArgMax", fused, axis=1, keepdims=0))
    graph.add_to(container, operator, label, fused)


update_registered_converter(
    SvmKsrc,
    "EdgeradSvmKsrc",
    calculate_linear_classifier_output_shapes,
    _convert,
    options={"zipmap": [True, False], "nocl": [True, False], "output_class_labels": [False, True]},
)

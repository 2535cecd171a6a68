"""skl2onnx converters. They use MatMul and Exp, which run far faster than ONNX's SVM operators."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import FloatTensorType

from edgerad.offline import Graph
from edgerad_sea.paper.offline.eocsvm import FAINTEST_SUPPORT, EnsembleOneClassSVM, gaussian_kernel
from edgerad_sea.paper.offline.projection import MetricProjection


def _projection_shape(operator: Any) -> None:
    rows = operator.inputs[0].get_first_dimension()
    operator.outputs[0].type = FloatTensorType([rows, len(operator.raw_operator.components_)])


def _convert_projection(scope: Any, operator: Any, container: Any) -> None:
    graph = Graph(scope.get_unique_operator_name("MetricProjection"))
    fused = graph("MatMul", operator.inputs[0].full_name, operator.raw_operator.components_.T)
    graph.add_to(container, operator, fused)


def _ensemble_shape(operator: Any) -> None:
    """The outputs are those of scikit-learn's own OneClassSVM: `predict` and `decision_function`."""
    for output in operator.outputs:
        output.type.shape = [operator.inputs[0].get_first_dimension(), 1]


def _convert_ensemble(scope: Any, operator: Any, container: Any) -> None:
    ensemble, graph = operator.raw_operator, Graph(scope.get_unique_operator_name("EnsembleOneClassSVM"))
    machines, gamma = ensemble.machines_, ensemble.gamma_
    # Centred, the expanded square below keeps its precision in float32.
    vectors = np.concatenate([m.support_vectors_ for m in machines]) - ensemble.centre_
    to_mean = block_diag(*(np.full(len(m.support_), 1 / len(m.support_)) for m in machines))
    to_support = block_diag(*(m.dual_coef_ / m.offset_ for m in machines))
    among_vectors = np.diag(to_mean @ gaussian_kernel(vectors, vectors, gamma) @ to_mean.T)
    exponent_weights = gamma * np.c_[2 * vectors, -np.ones_like(vectors)]
    exponent_bias = -gamma * (vectors**2).sum(axis=1)

    # Samples run along the last axis from here on, where onnxruntime's loops are longest.
    samples = graph("Sub", graph("Transpose", operator.inputs[0].full_name), ensemble.centre_[:, None])
    powers = graph("Concat", samples, graph("Mul", samples, samples), axis=0)
    kernel = graph("Exp", graph("Gemm", exponent_weights, powers, exponent_bias[:, None]))
    distances = graph("Gemm", -2 * to_mean, kernel, among_vectors[:, None])
    support = graph("MatMul", to_support, kernel)
    own = graph("GatherElements", support, graph("ArgMin", distances, axis=0), axis=0)
    # In single precision, onnxruntime's logarithm rounds a row by its place in the batch.
    double = graph.cast(graph("Add", own, [FAINTEST_SUPPORT]), np.float64)
    scores = graph("Transpose", graph.cast(graph("Log", double), np.float32))
    graph.add_to(container, operator, graph("Where", graph("Less", scores, [0.0]), [-1], [1]), scores)


update_registered_converter(MetricProjection, "MetricProjection", _projection_shape, _convert_projection)
update_registered_converter(EnsembleOneClassSVM, "EOCSVM", _ensemble_shape, _convert_ensemble)

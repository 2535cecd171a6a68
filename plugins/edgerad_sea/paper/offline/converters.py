"""skl2onnx converters. They use MatMul and Exp, which run far faster than ONNX's SVM operators."""

from typing import Any

import numpy as np
from onnx import TensorProto
from scipy.linalg import block_diag
from skl2onnx import update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType

from edgerad import Array
from edgerad_sea.paper.offline.eocsvm import FAINTEST_SUPPORT, EnsembleOneClassSVM, gaussian_kernel
from edgerad_sea.paper.offline.projection import MetricProjection


def register() -> None:
    update_registered_converter(MetricProjection, "MetricProjection", _projection_shape, _convert_projection)
    update_registered_converter(
        EnsembleOneClassSVM,
        "EnsembleOneClassSVM",
        _ensemble_shapes,
        _convert_ensemble,
        parser=_parse_ensemble,
    )


def _projection_shape(operator: Any) -> None:
    rows = operator.inputs[0].get_first_dimension()
    operator.outputs[0].type = FloatTensorType([rows, len(operator.raw_operator.components_)])


def _convert_projection(scope: Any, operator: Any, container: Any) -> None:
    weights, opset = _single(operator.raw_operator.components_.T), container.target_opset
    fused = ops.OnnxMatMul(operator.inputs[0], weights, op_version=opset, output_names=operator.outputs)
    fused.add_to(scope, container)


def _parse_ensemble(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    """The outputs are those of scikit-learn's own OneClassSVM: `predict` and `decision_function`."""
    operator = scope.declare_local_operator("EnsembleOneClassSVM", model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("label", Int64TensorType()))
    operator.outputs.append(scope.declare_local_variable("scores", FloatTensorType()))
    return operator.outputs


def _ensemble_shapes(operator: Any) -> None:
    for output in operator.outputs:
        output.type.shape = [operator.inputs[0].get_first_dimension(), 1]


def _convert_ensemble(scope: Any, operator: Any, container: Any) -> None:
    def node(kind: str, *inputs: Any, **attributes: Any) -> Any:
        return getattr(ops, f"Onnx{kind}")(*inputs, op_version=container.target_opset, **attributes)

    ensemble = operator.raw_operator
    machines, gamma = ensemble.machines_, ensemble.gamma_
    # Centred, the expanded square below keeps its precision in float32.
    vectors = np.concatenate([m.support_vectors_ for m in machines]) - ensemble.centre_
    to_mean = block_diag(*(np.full(len(m.support_), 1 / len(m.support_)) for m in machines))
    to_support = block_diag(*(m.dual_coef_ / m.offset_ for m in machines))
    among_vectors = np.diag(to_mean @ gaussian_kernel(vectors, vectors, gamma) @ to_mean.T)
    exponent_weights = gamma * np.c_[2 * vectors, -np.ones_like(vectors)]
    exponent_bias = -gamma * (vectors**2).sum(axis=1)

    # Samples run along the last axis from here on, where onnxruntime's loops are longest.
    samples = node("Sub", node("Transpose", operator.inputs[0]), _single(ensemble.centre_[:, None]))
    powers = node("Concat", samples, node("Mul", samples, samples), axis=0)
    kernel = node("Exp", node("Gemm", _single(exponent_weights), powers, _single(exponent_bias[:, None])))
    distances = node("Gemm", _single(-2 * to_mean), kernel, _single(among_vectors[:, None]))
    support = node("MatMul", _single(to_support), kernel)
    own = node("GatherElements", support, node("ArgMin", distances, axis=0), axis=0)
    # In single precision, onnxruntime's logarithm rounds a row by its place in the batch.
    double = node("Cast", node("Add", own, _single([FAINTEST_SUPPORT])), to=TensorProto.DOUBLE)
    verdict = node("Transpose", node("Cast", node("Log", double), to=TensorProto.FLOAT))

    label, scores = operator.outputs
    node("Identity", verdict, output_names=[scores]).add_to(scope, container)
    outside = node("Less", scores, _single([0]))
    node("Where", outside, np.array([-1]), np.array([1]), output_names=[label]).add_to(scope, container)


def _single(values: Any) -> Array:
    return np.asarray(values, np.float32)

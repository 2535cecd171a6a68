"""The line network as an ONNX graph, for a spectrum of any whole number of blocks.

onnxruntime's Conv takes three times as long as this on so few channels. A block of bins times a banded
matrix gives the states in the block's middle half. Two sets of blocks, half a block apart, give them all.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edgerad.offline import IR_VERSION, OPSET
from edgerad_sea.trackbefore.dwell import BLOCK_BINS
from edgerad_sea.trackbefore.offline.network import BINS_PER_STATE, TAPS, LineNetwork

_MARGIN = BLOCK_BINS // 4
_STATES = 2 * _MARGIN // BINS_PER_STATE


def line_graph(network: LineNetwork) -> onnx.ModelProto:
    node = helper.make_node
    nodes = [
        node("Slice", ["spectra", "minus_margin", "end", "one"], ["last_bins"]),
        node("Slice", ["spectra", "zero", "margin", "one"], ["first_bins"]),
        node("Concat", ["last_bins", "spectra", "first_bins"], ["wrapped"], axis=1),
        node("Slice", ["wrapped", "zero", "minus_half", "one"], ["lower"]),
        node("Slice", ["wrapped", "half", "end", "one"], ["upper"]),
    ]
    for side, earlier in ("lower", "offset"), ("upper", "lower_ratios"):
        nodes += [
            node("Reshape", [side, "as_blocks"], [f"{side}_blocks"]),
            node("Gemm", [f"{side}_blocks", "filters", "biases"], [f"{side}_filtered"]),
            node("Relu", [f"{side}_filtered"], [f"{side}_hidden"]),
            node("Gemm", [f"{side}_hidden", f"{side}_weights", earlier], [f"{side}_ratios"]),
        ]
    nodes += [
        node("Shape", ["spectra"], ["row_count"], end=1),
        node("Concat", ["row_count", "minus_one"], ["as_states"], axis=0),
        node("Reshape", ["upper_ratios", "as_states"], ["log_ratios"]),
    ]
    graph = helper.make_graph(
        nodes,
        "doppler-lines",
        [helper.make_tensor_value_info("spectra", TensorProto.FLOAT, ["row", "bin"])],
        [helper.make_tensor_value_info("log_ratios", TensorProto.FLOAT, ["row", "state"])],
        _weights(network) + _indices(),
    )
    return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])


def _weights(network: LineNetwork) -> list[TensorProto]:
    banded = np.zeros((BLOCK_BINS, _STATES, len(network.biases)))
    for state in range(_STATES):
        banded[_MARGIN + BINS_PER_STATE * state + TAPS, state] = network.filters
    column = network.weights[:, None]
    weights = {
        "filters": banded.reshape(BLOCK_BINS, -1),
        "biases": np.tile(network.biases, _STATES),
        "lower_weights": np.kron(np.eye(_STATES, 2 * _STATES), column),
        "upper_weights": np.kron(np.eye(_STATES, 2 * _STATES, _STATES), column),
        "offset": np.array([network.offset]),
    }
    return [numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()]


def _indices() -> list[TensorProto]:
    indices = {"zero": [0], "end": [2**31], "as_blocks": [-1, BLOCK_BINS]}
    for name, value in ("one", 1), ("margin", _MARGIN), ("half", 2 * _MARGIN):
        indices |= {name: [value], f"minus_{name}": [-value]}
    return [numpy_helper.from_array(np.array(value, np.int64), name) for name, value in indices.items()]

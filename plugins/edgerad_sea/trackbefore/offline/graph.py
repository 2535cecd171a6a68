"""The line network as an ONNX graph, for a spectrum of any whole number of blocks.

onnxruntime's Conv takes three times as long as this on so few channels. A block of bins, with half a block
on either side, times a banded matrix gives the hidden layer of all the block's states.
"""

import numpy as np
import onnx

from edgerad.offline import Graph
from edgerad_sea.trackbefore.dwell import BINS_PER_STATE, BLOCK_BINS
from edgerad_sea.trackbefore.offline.network import MOST_PER_DB, TAPS, LineNetwork
from edgerad_sea.trackbefore.spectra import DB

_STATES = BLOCK_BINS // BINS_PER_STATE


def line_graph(network: LineNetwork) -> onnx.ModelProto:
    """Features (row, feature) to log likelihood ratios (row, state)."""
    graph = Graph()
    width = graph("Shape", "features", start=1)
    states = graph("Div", graph("Sub", width, [BLOCK_BINS]), [BINS_PER_STATE + 1])
    bins = graph("Mul", states, [BINS_PER_STATE])
    end = graph("Add", bins, [BLOCK_BINS])

    banded = np.zeros((2 * BLOCK_BINS, _STATES, len(network.biases)))
    for state in range(_STATES):
        banded[BINS_PER_STATE * state + TAPS, state] = network.filters
    sums = graph.constant(np.tile(network.biases, _STATES))
    for start, stop in (0, bins), (BLOCK_BINS, end):
        blocks = graph("Reshape", graph("Slice", "features", [start], stop, [1]), [-1, BLOCK_BINS])
        sums = graph("Gemm", blocks, banded[start : start + BLOCK_BINS].reshape(BLOCK_BINS, -1), sums)
    weights = np.kron(np.eye(_STATES), network.weights[:, None])
    ratios = graph("Gemm", graph("Relu", sums), weights, [network.offset])
    most = graph("Mul", graph("Slice", "features", end, width, [1]), [MOST_PER_DB / DB])
    return graph.model(None, log_ratios=graph("Min", graph("Reshape", ratios, graph("Shape", most)), most))

"""The line network as an ONNX graph, for a spectrum of any whole number of blocks.

onnxruntime's Conv takes three times as long as this on so few channels. A block of bins times a banded
matrix gives the states in the block's middle half. Two sets of blocks, half a block apart, give them all.
"""

import numpy as np
import onnx

from edgerad.offline import Graph
from edgerad_sea.trackbefore.dwell import BLOCK_BINS
from edgerad_sea.trackbefore.offline.network import BINS_PER_STATE, TAPS, LineNetwork

_MARGIN = BLOCK_BINS // 4
_STATES = 2 * _MARGIN // BINS_PER_STATE


def line_graph(network: LineNetwork) -> onnx.ModelProto:
    """Spectra (row, bin) to log likelihood ratios (row, state)."""
    graph, spectra, end = Graph(), "features", 2**31

    def bins(rows: str, start: int, stop: int) -> str:
        return graph("Slice", rows, [start], [stop], [1])

    banded = np.zeros((BLOCK_BINS, _STATES, len(network.biases)))
    for state in range(_STATES):
        banded[_MARGIN + BINS_PER_STATE * state + TAPS, state] = network.filters
    filters = graph.constant(banded.reshape(BLOCK_BINS, -1))
    biases = graph.constant(np.tile(network.biases, _STATES))
    wrapped = graph("Concat", bins(spectra, -_MARGIN, end), spectra, bins(spectra, 0, _MARGIN), axis=1)
    ratios = graph.constant([network.offset])
    for first_state, half in (0, bins(wrapped, 0, -2 * _MARGIN)), (_STATES, bins(wrapped, 2 * _MARGIN, end)):
        hidden = graph("Relu", graph("Gemm", graph("Reshape", half, [-1, BLOCK_BINS]), filters, biases))
        weights = np.kron(np.eye(_STATES, 2 * _STATES, first_state), network.weights[:, None])
        ratios = graph("Gemm", hidden, weights, ratios)
    shape = graph("Concat", graph("Shape", spectra, end=1), [-1], axis=0)
    return graph.model(None, log_ratios=graph("Reshape", ratios, shape))

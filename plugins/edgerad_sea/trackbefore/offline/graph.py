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

_MARGIN = BLOCK_BINS // 2
_STATES = BLOCK_BINS // BINS_PER_STATE


def line_graph(network: LineNetwork) -> onnx.ModelProto:
    """Spectra (row, bin) to log likelihood ratios (row, state)."""
    graph = Graph()
    states = graph("Div", graph("Shape", "features", start=1), [BINS_PER_STATE + 1])
    spectra, contrasts = graph.several(
        "Split", 2, "features", graph("Mul", states, [BINS_PER_STATE, 1]), axis=1
    )

    def blocks_from(first: int) -> str:
        parts = (
            graph("Slice", spectra, [start], [stop], [1]) for start, stop in ((first, 2**31), (0, first))
        )
        return graph("Reshape", graph("Concat", *parts, axis=1), [-1, BLOCK_BINS])

    banded = np.zeros((2 * BLOCK_BINS, _STATES, len(network.biases)))
    for state in range(_STATES):
        banded[_MARGIN + BINS_PER_STATE * state + TAPS, state] = network.filters
    around = graph("Concat", blocks_from(-_MARGIN), blocks_from(_MARGIN), axis=1)
    sums = graph("Gemm", around, banded.reshape(len(banded), -1), np.tile(network.biases, _STATES))
    weights = np.kron(np.eye(_STATES), network.weights[:, None])
    ratios = graph("Gemm", graph("Relu", sums), weights, [network.offset])
    most = graph("Mul", contrasts, [MOST_PER_DB / DB])
    return graph.model(None, log_ratios=graph("Min", graph("Reshape", ratios, graph("Shape", most)), most))

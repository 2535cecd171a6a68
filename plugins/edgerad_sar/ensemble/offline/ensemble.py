"""The network and the kernel machine as one scorer.

They err differently. The kernel machine matches whole images, and holds up in noise and at a steep look;
the network bears with a vehicle whose parts have moved.
"""

import math
from typing import Protocol

import numpy as np

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.ensemble.offline.network import Network
from edgerad_sar.training.fitting import NO_CLASS, Rows
from edgerad_sar.training.kernel import KernelMachine
from edgerad_sar.training.nodes import unit_length

NETWORK_WEIGHT = 0.1  # logits spread over about 4, and the kernel machine's outputs over 1


class Sizes(Protocol):
    """The options of `vehicle-ensemble` that shape the fit."""

    channels: int
    components: int
    centres: int
    gamma: float


class Ensemble:
    """Fitted to flattened square images. Both members give every class zero for a decoy."""

    def __init__(self, options: Sizes, rows: Rows, passes: float, seed: int) -> None:
        features, truth = rows.features, rows.truth
        self.network = Network(math.isqrt(features.shape[1]), options.channels, int(truth.max()) + 1, seed)
        self.network.fit(features, truth, round(passes * np.sum(truth != NO_CLASS)))
        self.machine = KernelMachine(options.components, options.centres, options.gamma)
        self.machine.fit(features, truth, rows.copied, np.random.default_rng(seed))

    def scores(self, rows: Array) -> Array:
        """(row, class). The top score is also the likeness to the training rows."""
        return self.machine.outputs(rows) + NETWORK_WEIGHT * self.network.logits(rows)

    def emit_scores(self, graph: Graph, rows: str) -> str:
        outputs = self.machine.emit(graph, unit_length(graph, rows))
        return graph("Add", outputs, graph("Mul", self.network.emit(graph, rows), NETWORK_WEIGHT))

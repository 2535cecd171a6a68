"""The network and the kernel machine as one scorer.

They err differently. The kernel machine matches whole images, and holds up in noise and against strangers;
the network bears with a vehicle whose parts have moved.
"""

import math

import numpy as np

from edgerad import Array
from edgerad_sar.classifiers import VehicleEnsemble
from edgerad_sar.offline.graph import Graph
from edgerad_sar.offline.kernel import KernelMachine
from edgerad_sar.offline.network import Network

NETWORK_WEIGHT = 0.1  # logits spread over about 5, and the kernel machine's outputs over 1
NEAREST_WEIGHT = 0.5


class Ensemble:
    """Fitted to flattened square images (row, feature); `copied` marks those that were not measured."""

    def __init__(
        self, options: VehicleEnsemble, rows: Array, truth: Array, copied: Array, rng: np.random.Generator
    ) -> None:
        self.network = Network(math.isqrt(rows.shape[1]), options.channels, truth.max() + 1, rng)
        self.network.fit(rows, truth, options.passes, rng)
        self.machine = KernelMachine(options.components, options.centres, options.gamma)
        self.machine.fit(rows, truth, copied, rng)

    def scores(self, rows: Array) -> Array:
        """(row, class + 1): each class's score, then the likeness to the training rows."""
        outputs, nearest = self.machine.judge(rows)
        by_class = outputs + NETWORK_WEIGHT * self.network.logits(rows)
        return np.hstack([by_class, by_class.max(1, keepdims=True) + NEAREST_WEIGHT * nearest])

    def emit_scores(self, graph: Graph, rows: str) -> str:
        outputs, nearest = self.machine.emit(graph, rows)
        by_class = graph("Add", outputs, graph("Mul", self.network.emit(graph, rows), NETWORK_WEIGHT))
        likeness = graph("Add", graph("ReduceMax", by_class, axes=[1]), graph("Mul", nearest, NEAREST_WEIGHT))
        return graph("Concat", by_class, likeness, axis=1)

"""The network and the kernel machine as one scorer.

They err differently. The kernel machine matches whole images, and holds up in noise and against strangers;
the network bears with a vehicle whose parts have moved.
"""

import math
from typing import Protocol

import numpy as np
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.ensemble.offline.kernel import KernelMachine
from edgerad_sar.ensemble.offline.network import Network
from edgerad_sar.training.nodes import unit_length
from edgerad_sar.training.prototypes import Prototypes

NETWORK_WEIGHT = 0.2  # logits spread over about 5, and the kernel machine's outputs over 1
LIKENESS_WEIGHT = 0.1  # the network's again; it is often sure of a stranger
PROTOTYPE_WEIGHT = 3.0
PROTOTYPE_ROWS = 8_000


class Sizes(Protocol):
    """The options of `vehicle-ensemble` that shape the fit."""

    channels: int
    passes: int
    components: int
    centres: int
    gamma: float


class Ensemble:
    """Fitted to flattened square images (row, feature); `copied` marks those that were not measured."""

    def __init__(
        self, options: Sizes, rows: Array, truth: Array, copied: Array, rng: np.random.Generator
    ) -> None:
        self.network = Network(math.isqrt(rows.shape[1]), options.channels, truth.max() + 1, rng)
        self.network.fit(rows, truth, options.passes, rng)
        self.machine = KernelMachine(options.components, options.centres, options.gamma)
        self.machine.fit(rows, truth, copied, rng)
        some = rows[rng.permutation(len(rows))[:PROTOTYPE_ROWS]].astype(np.float32)
        self.prototypes = Prototypes(int(rng.integers(2**31))).fit(normalize(some))

    def scores(self, rows: Array) -> Array:
        """(row, class + 1): each class's score, then the likeness to the training rows."""
        outputs, logits = self.machine.outputs(rows), self.network.logits(rows)
        top = (outputs + LIKENESS_WEIGHT * logits).max(1, keepdims=True)
        resemblance = PROTOTYPE_WEIGHT * self.prototypes.likeness(normalize(rows))
        return np.hstack([outputs + NETWORK_WEIGHT * logits, top + resemblance])

    def emit_scores(self, graph: Graph, rows: str) -> str:
        unit, logits = unit_length(graph, rows), self.network.emit(graph, rows)
        outputs = self.machine.emit(graph, unit)
        by_class = graph("Add", outputs, graph("Mul", logits, NETWORK_WEIGHT))
        top = graph("ReduceMax", graph("Add", outputs, graph("Mul", logits, LIKENESS_WEIGHT)), axes=[1])
        resemblance = graph("Mul", self.prototypes.emit(graph, unit), PROTOTYPE_WEIGHT)
        return graph("Concat", by_class, graph("Add", top, resemblance), axis=1)

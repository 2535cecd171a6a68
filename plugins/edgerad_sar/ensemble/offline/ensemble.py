"""The network and the kernel machine as one scorer.

They err differently. The kernel machine matches whole images, and so rejects untrained vehicles;
the network tolerates a vehicle whose parts have moved.
"""

import math
from typing import Protocol

import numpy as np
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.ensemble.offline.network import Network
from edgerad_sar.training.fitting import NO_CLASS, Rows
from edgerad_sar.training.kernel import KernelMachine
from edgerad_sar.training.nodes import unit_length
from edgerad_sar.training.prototypes import Prototypes

NETWORK_WEIGHT = 0.1  # logits spread over about 4, and the kernel machine's outputs over 1
PROTOTYPE_WEIGHT = 2.0  # in the likeness, of the cosine to the nearest mean image
PROTOTYPE_ROWS = 8_000  # the most rows that the mean images are made from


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
        measured = np.flatnonzero(~rows.copied)
        some = features[measured[:: -(-len(measured) // PROTOTYPE_ROWS)]].astype(np.float32)
        self.prototypes = Prototypes(seed).fit(normalize(some))

    def scores(self, rows: Array) -> Array:
        """(row, class + 1): each class's score, then the likeness to the training rows."""
        by_class = self.machine.outputs(rows) + NETWORK_WEIGHT * self.network.logits(rows)
        resemblance = PROTOTYPE_WEIGHT * self.prototypes.likeness(normalize(rows))
        return np.hstack([by_class, by_class.max(1, keepdims=True) + resemblance])

    def emit_scores(self, graph: Graph, rows: str) -> str:
        unit, logits = unit_length(graph, rows), self.network.emit(graph, rows)
        by_class = graph("Add", self.machine.emit(graph, unit), graph("Mul", logits, NETWORK_WEIGHT))
        resemblance = graph("Mul", self.prototypes.emit(graph, unit), PROTOTYPE_WEIGHT)
        likeness = graph("Add", graph("ReduceMax", by_class, axes=[1]), resemblance)
        return graph("Concat", by_class, likeness, axis=1)

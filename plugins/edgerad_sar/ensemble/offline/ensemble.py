"""The network and the kernel machine as one scorer.

They err differently. The kernel machine matches whole images, and so bears noise and other ground;
the network tolerates a vehicle whose parts have moved.
"""

import math

import numpy as np
import torch
from sklearn.preprocessing import normalize

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.ensemble.classifier import VehicleEnsemble
from edgerad_sar.ensemble.offline.learning import learn
from edgerad_sar.ensemble.offline.network import Network
from edgerad_sar.training.fitting import NO_CLASS, Rows
from edgerad_sar.training.kernel import KernelMachine
from edgerad_sar.training.nodes import unit_length
from edgerad_sar.training.prototypes import Prototypes

NETWORK_WEIGHT = 0.15  # logits spread over about 4, and the kernel machine's outputs over 1
SCORE_WEIGHT = 0.4  # of the top score; the likeness adds it to the hidden layer's cosine to a prototype
MOST_PROTOTYPES, ROWS_FOR_EACH = 1024, 4  # a prototype is the mean hidden layer of about 4 rows
PROTOTYPE_ROWS = 8_000  # the most rows that they are made from
LEVEL_ROWS = 512  # the rows that set the levels of the network's integers


class Ensemble:
    """Fitted to flattened square images. Both members learn to give a decoy no class."""

    def __init__(self, options: VehicleEnsemble, rows: Rows, passes: float, seed: int) -> None:
        features, truth, rng = rows.features, rows.truth, np.random.default_rng(seed)
        side, seen = math.isqrt(features.shape[1]), round(passes * np.sum(truth != NO_CLASS))
        self.machine = KernelMachine(options.components, options.centres, options.gamma)
        self.machine.fit(features, truth, rows.copied, rng)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = Network(side, options.channels, int(truth.max()) + 1)
            self.losses = learn(self.network, features, truth, seen, options.mirror)
        self.examples = features[rng.integers(len(features), size=LEVEL_ROWS)]
        measured = features[rng.permutation(np.flatnonzero(~rows.copied))[:PROTOTYPE_ROWS]]
        hidden, _ = self.network.outputs(measured)
        self.prototypes = Prototypes(normalize(hidden), MOST_PROTOTYPES, ROWS_FOR_EACH, seed)

    def scores(self, rows: Array) -> Array:
        """(row, class + 1): each class's score, then the likeness to the training rows."""
        hidden, logits = self.network.outputs(rows)
        by_class = self.machine.outputs(rows) + NETWORK_WEIGHT * logits
        resemblance = self.prototypes.likeness(normalize(hidden))
        return np.hstack([by_class, resemblance + SCORE_WEIGHT * by_class.max(1, keepdims=True)])

    def emit_scores(self, graph: Graph, rows: str) -> str:
        hidden, logits = self.network.emit(graph, rows, self.examples)
        outputs = self.machine.emit(graph, unit_length(graph, rows))
        by_class = graph("Add", outputs, graph("Mul", logits, NETWORK_WEIGHT))
        resemblance = self.prototypes.emit(graph, unit_length(graph, hidden))
        top = graph("Mul", graph("ReduceMax", by_class, axes=[1]), SCORE_WEIGHT)
        return graph("Concat", by_class, graph("Add", resemblance, top), axis=1)

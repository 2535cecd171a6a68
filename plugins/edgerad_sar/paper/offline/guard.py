"""Lowers the likeness of a chip that is more like a decoy than like a vehicle."""

import numpy as np

from edgerad import Array
from edgerad.offline import Graph
from edgerad_sar.training.fitting import Estimator, Rows
from edgerad_sar.training.kernel import KernelMachine
from edgerad_sar.training.nodes import unit_length

COMPONENTS, CENTRES, GAMMA = 96, 2048, 2  # of the kernel machine
DOUBTED_BELOW = 0.6  # a lower output lowers the likeness; a vehicle gives 1 and a decoy 0
WEIGHT = 0.6  # at which doubt and likeness spread about equally


class Guarded:
    """An estimator whose last score is a likeness, and a kernel machine that tells decoys from vehicles."""

    def __init__(self, estimator: Estimator, rows: Rows, seed: int) -> None:
        self.estimator, self.machine = estimator, KernelMachine(COMPONENTS, CENTRES, GAMMA)
        truth = np.minimum(rows.truth, 0)
        self.machine.fit(rows.features, truth, rows.copied, np.random.default_rng(seed))
        self.last = WEIGHT * np.eye(rows.truth.max() + 2)[-1]

    def scores(self, rows: Array) -> Array:
        doubt = np.maximum(DOUBTED_BELOW - self.machine.outputs(rows), 0)
        return self.estimator.scores(rows) - doubt * self.last

    def emit_scores(self, graph: Graph, rows: str) -> str:
        doubt = graph("Relu", graph("Sub", DOUBTED_BELOW, self.machine.emit(graph, unit_length(graph, rows))))
        return graph("Sub", self.estimator.emit_scores(graph, rows), graph("Mul", doubt, self.last))

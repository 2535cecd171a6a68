"""The detector network as a stage, and the board's half of it: from the outputs of its cells to boxes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgerad import Array, Classifier, Fitted, OnnxScorer, SceneSet, needs_extra, option
from edgerad_scenes.boxes import WEAKEST_SCORE, merge_duplicates, padded

STRIDE = 8  # pixels from one output cell to the next
COARSEST_STRIDE = 32  # of the network's deepest layers
USUAL_SIDE = 24.0  # pixels: the side of the box that an output of zero stands for
MOST_LOG_SIDE = 4.0  # bounds a box's side, and so its exponential


@dataclass(kw_only=True)
class BoxNetwork(Classifier):
    """A small convolutional network that draws a box round each target, and names its class."""

    name = "box-network"
    tasks = ("scene",)
    needs_extractor = "brightness"
    margin = 224  # a cell sees up to 192 pixels each way, and its box's centre may lie some cells off
    alignment = COARSEST_STRIDE

    steps: int = option(30_000, "Training steps, each on 12 crops of 256 pixels", minimum=1)
    hold_out_every: int = option(12, "One image in so many is kept to choose the threshold on", minimum=2)
    checkpoints: str = option("", "The folder for checkpoints, if not edgerad's in the user's cache")

    def fit(self, data: SceneSet) -> Fitted:
        with needs_extra("nets", "training a detector"):
            from edgerad_scenes.offline.fitting import fit_network

        return fit_network(self, data)

    def load(self, graph: OnnxScorer) -> Callable[[Array], Array]:
        return partial(find_boxes, graph)


def find_boxes(graph: Callable[[Array], Array], brightness: Array) -> Array:
    """Boxes (box, 6) in `brightness` (1, 1, row, column). The graph gives 4 + class outputs for each cell."""
    rows, columns = (side + -side % COARSEST_STRIDE for side in brightness.shape[2:])
    outputs = graph(padded(brightness, rows, columns)).reshape(rows * columns // STRIDE**2, -1)
    logits = outputs[:, 4:].max(1)
    cells = np.flatnonzero(logits > np.log(WEAKEST_SCORE / (1 - WEAKEST_SCORE)))
    outputs = outputs[cells].astype(np.float64)
    offsets = outputs[:, :2] * STRIDE
    halves = np.exp(np.minimum(outputs[:, 2:4], MOST_LOG_SIDE)) * USUAL_SIDE / 2
    centres = (np.stack(np.divmod(cells, columns // STRIDE)[::-1], 1) + 0.5) * STRIDE + offsets
    scores = 1 / (1 + np.exp(-outputs[:, 4:].max(1)))
    return merge_duplicates(np.c_[centres - halves, centres + halves, scores, outputs[:, 4:].argmax(1)])

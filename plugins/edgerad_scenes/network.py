"""The detector network as a stage, and the board's half of it: from the outputs of its cells to boxes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgerad import Array, Classifier, Fitted, OnnxScorer, SceneSet, UsageError, needs_extra, option
from edgerad_scenes.boxes import WEAKEST_SCORE, merge_duplicates, padded

STEPS, FINE_TUNING_STEPS = 30_000, 2500
STRIDE = 8  # pixels from one output cell to the next
COARSEST_STRIDE = 32  # of the network's deepest layers
USUAL_SIDE = 24.0  # pixels: the side of the box that an output of zero stands for
MOST_LOG_SIDE = 4.0  # bounds a box's side, and so its exponential
SHIP_SPACING_M = 3.0  # at which a boat of 20 m and a ship of 400 m both have sizes that training shows
LEAST_LENGTH = 6  # pixels, of a target that is found surely


@dataclass(kw_only=True)
class BoxNetwork(Classifier):
    """A small convolutional network that draws a box round each target, and names its class."""

    name = "box-network"
    tasks = ("scene",)
    needs_extractor = "brightness"
    can_start_from_model = True
    margin = 224  # a cell sees up to 192 pixels each way, and its box's centre may lie some cells off
    alignment = COARSEST_STRIDE

    steps: int | None = option(
        None, f"Training steps, each on 12 crops; {STEPS:,}, or {FINE_TUNING_STEPS:,} from a model", minimum=1
    )
    plain_share: float = option(
        0.5, "The share of crops that keep their look and size; 0 suits unseen sensors", minimum=0, maximum=1
    )
    start_share: float = option(
        0.0,
        "The share of the first weights in the last, which keeps more of what it knew",
        minimum=0,
        maximum=1,
    )
    hold_out_every: int = option(12, "One image in so many is kept to choose the threshold on", minimum=2)
    checkpoints: str = option("", "The folder for checkpoints, if not edgerad's in the user's cache")
    spacing_m: float | None = option(
        None, "Finer pixels are averaged to about this; by default it suits the labels", minimum=0
    )

    def spacing_for(self, data: SceneSet) -> float:
        """That of ships, or less if the labels' small targets need it. 0 leaves every scene as it is."""
        if self.spacing_m is not None:
            return self.spacing_m
        lengths_m = [
            float(((box[2:] - box[:2]) * spacing_m[::-1]).max())
            for labelled in data.scenes
            if (spacing_m := labelled.scene.pixel_spacing_m())
            for box in labelled.boxes
        ]
        if lengths_m:
            return min(round(float(np.quantile(lengths_m, 0.05)) / LEAST_LENGTH, 2), SHIP_SPACING_M)
        return SHIP_SPACING_M if [name.lower() for name in data.classes] == ["ship"] else 0.0

    def fit(self, data: SceneSet) -> Fitted:
        if data.start and (own := data.start.header["stages"]["classifier"]["name"]) != self.name:
            raise UsageError(f"{data.start.id} has the classifier {own}; start from a model of {self.name}")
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

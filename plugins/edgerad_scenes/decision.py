"""Turns a detector's boxes into records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgerad import Array, Decision, Examples, Tile, has_data, option
from edgerad_scenes.boxes import CLASS, SCORE

USUAL_SCORE = 0.4  # the threshold of a model that had too few labelled targets to choose one
LEAST_TARGETS = 20  # held out, to choose a threshold on
NEARLY_BEST = 0.01  # thresholds whose F1 is within this of the best are as good
LOW_SHARE = 0.25  # this quantile of them is taken, since scores fall on sensors that training did not show
LEAST_DATA_SHARE = 0.4  # of a box's pixels must hold data


@dataclass(kw_only=True)
class ScoredBoxes(Decision[Tile]):
    """Reports the boxes that score above a threshold, and none that lies on no-data."""

    name = "boxes"
    tasks = ("scene",)

    min_score: float | None = option(
        None,
        "The least score of a detection; by default one of nearly best F1 in training",
        minimum=0,
        maximum=1,
    )

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        """A row is a box's score, and is true where the box found a target. A missed target scores 0."""
        scores = np.concatenate([np.empty(0), *(examples.values[:, 0] for examples in held_out)])
        true = np.concatenate([np.empty(0), *(examples.truth for examples in held_out)]) == 1
        if true.sum() < LEAST_TARGETS:
            return {"min_score": USUAL_SCORE}
        trials = np.arange(5, 96) / 100
        reported = scores >= trials[:, None]
        f1 = 2 * (reported & true).sum(1) / (reported.sum(1) + true.sum())
        chosen = round(float(np.quantile(trials[f1 >= f1.max() - NEARLY_BEST], LOW_SHARE)), 2)
        return {"min_score": chosen, "held_out_targets": int(true.sum())}

    def decide(self, scores: Array, frames: Tile) -> dict[str, Array]:
        corners = np.clip(scores[:, :4], 0, frames.pixels.shape[::-1] * 2)
        kept = np.array([_on_data(box, frames) for box in corners.round().astype(int).tolist()], bool)
        least = self.calibration["min_score"] if self.min_score is None else self.min_score
        names = dict(enumerate(self.classes))  # a wrapped detector may know classes that were not named
        return {
            **dict(zip(("left", "top", "right", "bottom"), corners[kept].T, strict=True)),
            "score": scores[kept, SCORE],
            "label": np.array(
                [names.get(index, f"class {index:.0f}") for index in scores[kept, CLASS].tolist()], object
            ),
            "detected": scores[kept, SCORE] >= least,
        }


def _on_data(box: list[int], tile: Tile) -> bool:
    left, top, right, bottom = box
    valid = has_data(tile.pixels[top:bottom, left:right], tile.nodata)
    return bool(np.count_nonzero(valid) > LEAST_DATA_SHARE * valid.size)

"""The decision that judges each window on its own, against a calibrated threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from edgerad import CLUTTER, Array, Decision, Examples, InputError, WindowGrid, option

FEWEST_WINDOWS = 100  # of clutter, to calibrate on
FEWEST_EXCEEDING = 5  # windows above the highest threshold that is read straight from the data
STRETCHES = 3  # parts of the training time, in each of which the rate must hold
TAIL_WINDOWS = 50  # the highest scores, to which the exponential tail is fitted
TABLE_ROWS = 64  # rates at which the model stores a threshold


@dataclass(kw_only=True)
class Threshold(Decision[WindowGrid]):
    """Detect where the score exceeds what unfitted clutter exceeds at the rate `pfa`.

    The sea drifts, so the rate must hold in the worst third of the training time. The calibration keeps
    the clutter's whole upper tail, so `pfa` can be changed when a model is loaded.
    """

    name = "threshold"
    tasks = ("sea",)

    pfa: float = option(0.01, "False alarms for each window of each cell", minimum=1e-9, maximum=0.5)

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        scores, truth = map(np.concatenate, zip(*(sequence.rows() for sequence in held_out), strict=True))
        clutter = scores[truth == CLUTTER].max(axis=-1).astype(np.float64)
        if len(clutter) < FEWEST_WINDOWS:
            raise InputError(
                f"only {len(clutter)} windows of clutter are left to set the threshold, of {FEWEST_WINDOWS} "
                "needed; give a longer capture or more cells"
            )
        stretches = np.array_split(clutter, STRETCHES)
        rates = np.geomspace(FEWEST_EXCEEDING / len(stretches[0]), 0.5, TABLE_ROWS)
        thresholds = [np.quantile(stretch, 1 - rates, method="higher") for stretch in stretches]
        tail = np.sort(clutter)[-min(TAIL_WINDOWS, len(clutter) // 10) :]
        return {
            "clutter_windows": len(clutter),
            "rates": rates.tolist(),
            "thresholds": np.max(thresholds, axis=0).tolist(),
            "tail_scale": float(np.mean(tail[1:] - tail[0])),
        }

    def decide(self, scores: Array, frames: WindowGrid) -> dict[str, Array]:
        score = scores[..., 0] if scores.shape[-1] == 1 else scores.max(axis=-1)
        return {"score": score, "threshold": np.full_like(score, self.level), "detected": score > self.level}

    @cached_property
    def level(self) -> float:
        """The threshold for `pfa`. Beyond what the clutter showed, its tail is taken as exponential."""
        rates, thresholds = self.calibration["rates"], self.calibration["thresholds"]
        beyond = self.calibration["tail_scale"] * max(np.log(rates[0] / self.pfa), 0)
        return float(np.interp(np.log(self.pfa), np.log(rates), thresholds) + beyond)

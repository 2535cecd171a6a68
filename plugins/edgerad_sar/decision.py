"""Turns class scores into a label, a calibrated confidence, or the answer that the chip is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgerad import Array, Chip, Decision, Examples, option
from edgerad_sar.extractor import CHIPS_IN_CACHE, WINDOW_PX
from edgerad_sar.locating import TINY, locate, windows

SHARES = np.linspace(0, 1, 201)  # the quantiles of the held-out likeness that a model stores
MOST_ALLOWED_DEG = 21  # `angle_allowance` stops growing at this angle, or all chips would get a label
HALF_SHARP_DEG = 21  # this far from the trained depressions, a lead in score counts half
# Bare ground is a chip with less contrast than this share of the faintest hundredth of the training chips.
GROUND_SHARE = 0.75
MOST_GROUND_CONTRAST = 5.0  # standard deviations, which 99% of measured ground stays below
LEAST_SPREAD = 0.1  # of the ground's level, since rounding to 8 bits can leave dark ground flat


@dataclass(kw_only=True)
class OpenSet(Decision[Sequence[Chip]]):
    """Names the closest class, and calls a chip unknown if few of the trained vehicles look as strange.

    It takes a score for each class, on any scale. One further column, if there is one, tells how like
    the training chips this one is; without it the top score stands in. That may be high for bare ground,
    so a chip in which nothing stands out as it does in the training chips is then unknown too.
    """

    name = "open-set"
    tasks = ("sar",)

    unknown_share: float = option(
        0.03, "Share of the trained vehicles' chips that may be called unknown", minimum=0, maximum=0.5
    )
    min_confidence: float = option(0, "The least confidence at which a label is given", minimum=0, maximum=1)
    angle_allowance: float = option(
        0, "Likeness that is added for each unit of tan(the angle to the trained depressions)", minimum=0
    )
    closest: int = option(0, "How many of the closest classes a record lists", minimum=0)

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        scores, truth = (np.concatenate(part) for part in zip(*(e.rows() for e in held_out), strict=True))
        by_class, likeness = self._split(scores)
        ground: dict[str, Any] = {}
        if scores.shape[1] == len(self.classes) and (chips := [c for e in held_out for c in e.grid or ()]):
            least = GROUND_SHARE * np.quantile(contrasts(chips), 0.01)
            ground["least_contrast"] = min(float(least), MOST_GROUND_CONTRAST)
        return ground | {
            "sharpness": best_sharpness(by_class, truth),
            "likeness_quantiles": np.quantile(likeness, SHARES).tolist(),
            "held_out_chips": len(truth),
            "held_out_accuracy": float(np.mean(by_class.argmax(1) == truth)),
        }

    def decide(self, scores: Array, frames: Sequence[Chip]) -> dict[str, Array]:
        empty = np.isnan(scores[:, 0])
        by_class, likeness = self._split(np.where(empty[:, None], 0, scores))
        if least := self.calibration.get("least_contrast"):
            empty |= contrasts(frames) < least
        # From an untrained depression every vehicle looks less like itself, and is named less surely.
        untrained_deg = np.array([chip.untrained_deg for chip in frames] or 0)
        allowed_rad = np.radians(untrained_deg.clip(0, MOST_ALLOWED_DEG))
        likeness = likeness + self.angle_allowance * np.tan(allowed_rad)
        quantiles = np.array(self.calibration["likeness_quantiles"])
        shortfall = np.maximum(np.interp(self.unknown_share, SHARES, quantiles) - likeness, 0)
        # Scores mean less the further a chip is from all that was calibrated on, so they fade to a tie.
        trust = np.exp(-((shortfall / (np.interp(0.5, SHARES, quantiles) - quantiles[0] + 1e-9)) ** 2))
        sharpness = self.calibration["sharpness"] * trust / (1 + (untrained_deg / HALF_SHARP_DEG) ** 2)
        chances = np.exp(log_softmax(by_class * sharpness[:, None]))
        unknown = empty | (shortfall > 0) | (chances.max(1) < self.min_confidence)
        best = np.array(self.classes, object)[by_class.argmax(1)]
        columns = {
            "label": np.where(unknown, np.array(None), best),
            "best": best,
            "confidence": chances.max(1),
            "familiarity": np.where(empty, 0, np.interp(likeness, quantiles, SHARES)).round(3),
        }
        if self.closest:
            columns["closest"] = self._closest_classes(by_class, chances)
        return columns

    def _split(self, scores: Array) -> tuple[Array, Array]:
        by_class = scores[:, : len(self.classes)].astype(np.float64)
        return by_class, scores[:, -1] if scores.shape[1] > len(self.classes) else by_class.max(1)

    def _closest_classes(self, by_class: Array, chances: Array) -> Array:
        ranks = np.argsort(-by_class, kind="stable")[:, : self.closest].tolist()
        lists = (
            [{"label": self.classes[index], "confidence": row[index]} for index in rank]
            for rank, row in zip(ranks, chances.round(4).tolist(), strict=True)
        )
        return np.fromiter(lists, object, len(ranks))


def contrasts(chips: Sequence[Chip]) -> Array:
    """How far the middle of each chip stands above its ground. None is padded, as padding has no spread."""
    sides, found = np.array([min(WINDOW_PX, *chip.pixels.shape) for chip in chips]), np.empty(len(chips))
    for side in np.unique(sides).tolist():
        alike = np.flatnonzero(sides == side)
        for some in np.array_split(alike, 1 + len(alike) // CHIPS_IN_CACHE):
            seen = locate(np.sqrt(windows([chips[at] for at in some], side)))
            found[some] = np.minimum(seen.contrast, seen.brightness / (LEAST_SPREAD * seen.ground + TINY))
    return found


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def best_sharpness(scores: Array, truth: Array) -> float:
    """The inverse temperature of least log loss on (chip, class) scores.

    By the rule of succession one chip more is taken to be wrong, so a few easy chips give no certainty.
    """
    count, classes = scores.shape
    doubt = 1 / (count + 2)
    targets = np.where(np.arange(classes) == truth[:, None], 1 - doubt, doubt / (classes - 1))
    trials = np.geomspace(0.01, 100, 300) / (scores.std(1).mean() + 1e-9)
    return float(max(trials, key=lambda sharpness: np.vdot(targets, log_softmax(sharpness * scores))))

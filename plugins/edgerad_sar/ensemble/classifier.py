"""The options of the default classifier. Its offline half is imported only to train."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgerad import Array, ChipSet, Fitted, UsageError, needs_extra, option
from edgerad_sar.copying import Copying

COPIES_PER_ROOT_CHIP, MOST_COPIES = 2_500, 110_000  # copies in all: 2500 x sqrt(chips), up to this limit
COPIES_PER_DECOY = 4  # a decoy is a made-up chip that must get no class; see training/decoys.py
BRIEF_PASSES = 0.6  # of a fold's fit, over its third of the copies, as a share of `passes`
TOLERANCE = 0.1  # of the scores' spread: the network trains in floats, and its graph rounds to 8 bits
ENOUGH_HELD_OUT = 300  # chips to calibrate on, after which no further fold is fitted


@dataclass(kw_only=True)
class VehicleEnsemble(Copying):
    """A small convolutional network and a kernel machine, trained on many altered copies of each chip."""

    name = "vehicle-ensemble"
    needs_extractor = "vehicle-image"

    min_depression_deg: float = option(15, "The shallowest look among the copies", minimum=3, maximum=80)
    max_depression_deg: float = option(50, "The steepest look among the copies", minimum=3, maximum=80)
    effort: float = option(
        1, "Scales the number of copies, and so the training time", minimum=0.01, maximum=8
    )
    channels: int = option(32, "Filters in the network's first layer", minimum=2, maximum=64)
    passes: int = option(20, "The network's passes over the copies", minimum=1, maximum=100)
    components: int = option(128, "Principal components for the kernel machine", minimum=2, maximum=1024)
    centres: int = option(4096, "The most chips that the kernel machine keeps", minimum=16, maximum=16384)
    gamma: float = option(2, "The kernel machine's RBF gamma", minimum=0.1, maximum=20)

    def fit(self, data: ChipSet) -> Fitted:
        with needs_extra("nets", "training a network"):
            from edgerad_sar.ensemble.offline.ensemble import Ensemble
        from edgerad_sar.training.copies import VARIED
        from edgerad_sar.training.fitting import FOLDS, cross_fitted, training_rows

        span_deg = (self.min_depression_deg, self.max_depression_deg)
        if span_deg[0] > span_deg[1]:
            raise UsageError("min_depression_deg is above max_depression_deg; swap them")
        total = self.effort * min(COPIES_PER_ROOT_CHIP * math.sqrt(len(data.chips)), MOST_COPIES)
        count = math.ceil(total / len(data.chips))
        changes = replace(VARIED, depressions_deg=span_deg)
        rows = training_rows(data, self, changes, count, math.ceil(count / COPIES_PER_DECOY))

        def fit_briefly(usable: Array) -> Ensemble:
            """With a share of the copies, so that calibration takes much less time than the final fit."""
            some = rows.where(usable[~rows.copied[usable] | (np.arange(len(usable)) % (FOLDS - 1) == 0)])
            return Ensemble(self, some, BRIEF_PASSES * self.passes, data.seed)

        ensemble = Ensemble(self, rows, self.passes, data.seed)
        notes = {"copies_of_each_chip": count, "loss": ensemble.losses}
        fitted = cross_fitted(ensemble, rows, fit_briefly, ENOUGH_HELD_OUT)
        return replace(fitted, notes=notes, tolerance=TOLERANCE)

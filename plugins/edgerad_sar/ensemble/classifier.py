"""The options of the default classifier. Its offline half is imported only to train."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgerad import Fitted, TrainingSet, UsageError, option
from edgerad_sar.copying import Copying

COPIES_PER_ROOT_CHIP, MOST_COPIES = 2_000, 150_000  # copies in all: 2000 x sqrt(chips), up to this limit
ENOUGH_HELD_OUT = 600  # chips to calibrate on, after which no further fold is fitted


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
    channels: int = option(24, "Filters in the network's first layer", minimum=2, maximum=64)
    passes: int = option(4, "The network's passes over the copies", minimum=1, maximum=100)
    components: int = option(128, "Principal components for the kernel machine", minimum=2, maximum=1024)
    centres: int = option(5120, "The most chips that the kernel machine keeps", minimum=16, maximum=16384)
    gamma: float = option(2, "The kernel machine's RBF gamma", minimum=0.1, maximum=20)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sar.ensemble.offline.ensemble import Ensemble
        from edgerad_sar.training.copies import VARIED
        from edgerad_sar.training.fitting import FOLDS, Rows, cross_fitted, training_rows

        span_deg = (self.min_depression_deg, self.max_depression_deg)
        if span_deg[0] > span_deg[1]:
            raise UsageError("min_depression_deg is above max_depression_deg; swap them")
        total = self.effort * min(COPIES_PER_ROOT_CHIP * math.sqrt(len(data.chips)), MOST_COPIES)
        count = math.ceil(total / len(data.chips))
        rows = training_rows(data, self, replace(VARIED, depressions_deg=span_deg), count)

        def fit(rows: Rows) -> Ensemble:
            return Ensemble(self, rows.features, rows.truth, rows.copied, np.random.default_rng(data.seed))

        def fit_briefly(rows: Rows) -> Ensemble:
            """With a share of the copies, so that all folds together take no longer than the final fit."""
            return fit(rows.where(~rows.copied | (np.arange(len(rows.truth)) % (FOLDS - 1) == 0)))

        ensemble = fit(rows)
        notes = {"copies_of_each_chip": count, "loss": ensemble.network.losses}
        fitted = cross_fitted(ensemble, rows, fit_briefly, ENOUGH_HELD_OUT)
        return replace(fitted, notes=notes, tolerance=1e-2)

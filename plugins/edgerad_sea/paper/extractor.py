"""The extractor of the paper's six features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from edgerad import Array, Windows, option
from edgerad_sea.approximate import log2
from edgerad_sea.doppler import apply_hann, doppler_transform
from edgerad_sea.paper import features
from edgerad_sea.reference import NeighbourExtractor, over_mean_of_neighbours, relative_to_neighbours
from edgerad_sea.tiles import measure_in_tiles

FEATURE_NAMES = ("RAA", "RPH", "TEM", "RDPH", "RVE", "SOFE")
RELATIVE = [FEATURE_NAMES.index(name) for name in ("RAA", "RDPH", "RVE")]


@dataclass(kw_only=True)
class SixFeatures(NeighbourExtractor):
    """The logarithms of RAA, RPH, TEM, RDPH, RVE and SOFE, for each window of each cell."""

    name = "six-features"

    entropy_width: Literal[4, 8, 16, 32, 64] = option(16, "W, the sliding window of TEM and SOFE")
    entropy_step: Literal[1, 2, 4, 8, 16] = option(1, "How far the entropies' window slides; more is faster")
    time_entropy_step: Literal[1, 2, 4, 8, 16] = option(
        1, "The least that TEM's window slides, whatever entropy_step is"
    )
    taper: Literal["none", "hann"] = option("none", "A taper before the Doppler transform")
    peak_guard_hz: float = option(
        5.0, "How far from the peak RDPH's neighbourhood starts", minimum=0, maximum=1e9
    )
    peak_reach_hz: float = option(
        25.0, "How far from the peak RDPH's neighbourhood ends", minimum=0, maximum=1e9
    )
    as_printed: bool = option(
        False,
        "The paper's equations: a plain mean of reference cells, steps of 1, no logarithms",
    )

    @property
    def feature_names(self) -> Sequence[str]:
        return FEATURE_NAMES

    def extract(self, frames: Windows) -> Array:
        measure = partial(self._measure, neighbour_bins=self._neighbour_bins(frames))
        with np.errstate(all="ignore"):  # a faulty cell may give anything, and is left out below
            values = measure_in_tiles(frames, self.state, measure, len(FEATURE_NAMES))
            if self.as_printed:
                relative = over_mean_of_neighbours
            else:
                values, relative = np.log(values), relative_to_neighbours
            valid = frames.valid & np.isfinite(values.sum(axis=0))
            values[RELATIVE] = relative(values[RELATIVE], valid, self.references(frames))
        return np.ascontiguousarray(values.transpose(1, 2, 0))

    def _measure(self, tile: Array, neighbour_bins: Array) -> Array:
        """(pulse, series) -> (feature, series), before any cell is compared with another."""
        width, step = self.entropy_width, 1 if self.as_printed else self.entropy_step
        time_step = step if self.as_printed else max(step, self.time_entropy_step)
        amplitude = features.magnitude(tile)
        in_time = [
            features.average_amplitude(amplitude),
            features.relative_peak_height(amplitude),
            features.time_entropy_mean(amplitude, width, time_step),
        ]
        if self.taper == "hann":
            apply_hann(tile)
        spectrum = features.magnitude(doppler_transform(tile, out=tile))
        log_spectrum = log2(spectrum)
        in_frequency = [
            features.doppler_peak_height(spectrum, neighbour_bins),
            features.vector_entropy(spectrum, log_spectrum),
            features.spectral_entropy_variance(spectrum, log_spectrum, width, step),
        ]
        return np.array(in_time + in_frequency)

    def _neighbour_bins(self, frames: Windows) -> Array:
        """The offsets of RDPH's neighbourhood: at least one bin on either side."""
        bin_hz, farthest = frames.radar.prf_hz / frames.length, (frames.length - 1) // 2
        first = min(max(math.ceil(self.peak_guard_hz / bin_hz), 1), farthest)
        last = min(max(math.floor(self.peak_reach_hz / bin_hz), first), farthest)
        return np.r_[-last : 1 - first, first : last + 1]

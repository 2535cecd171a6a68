"""The extractor of the paper's six features."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np

from edgerad import Array, Windows, option
from edgerad_sea.doppler import apply_hann, doppler_transform
from edgerad_sea.paper import features
from edgerad_sea.paper.entropy import SlidingEntropy
from edgerad_sea.reference import NeighbourExtractor, relative_to_neighbours
from edgerad_sea.tiles import measure_in_tiles

FEATURE_NAMES = ("RAA", "RPH", "TEM", "RDPH", "RVE", "SOFE")
RELATIVE = [FEATURE_NAMES.index(name) for name in ("RAA", "RDPH", "RVE")]


@dataclass(kw_only=True)
class SixFeatures(NeighbourExtractor):
    """The logarithms of RAA, RPH, TEM, RDPH, RVE and SOFE, for each window of each cell."""

    name = "six-features"

    entropy_width: Literal[4, 8, 16, 32, 64] = option(16, "W, the sliding window of TEM and SOFE")
    entropy_step: Literal[1, 2, 4, 8, 16] = option(1, "How far that window slides; more is faster")
    taper: Literal["none", "hann"] = option("none", "A taper before the Doppler transform")
    peak_guard_hz: float = option(5.0, "Where RDPH's neighbourhood starts", minimum=0, maximum=1e9)
    peak_reach_hz: float = option(25.0, "Where RDPH's neighbourhood ends", minimum=0, maximum=1e9)

    @property
    def feature_names(self) -> Sequence[str]:
        return FEATURE_NAMES

    def extract(self, frames: Windows) -> Array:
        measure = partial(
            self._measure, neighbour_bins=self._neighbour_bins(frames), sliding_for=cache(SlidingEntropy)
        )
        with np.errstate(all="ignore"):  # a faulty cell may give anything, and is left out below
            logs = np.log(measure_in_tiles(frames, self.state, measure, len(FEATURE_NAMES)))
            valid = frames.valid & np.isfinite(logs.sum(axis=0))
            logs[RELATIVE] = relative_to_neighbours(logs[RELATIVE], valid, self.references(frames))
        return np.ascontiguousarray(logs.transpose(1, 2, 0))

    def _measure(
        self, tile: Array, neighbour_bins: Array, sliding_for: Callable[..., SlidingEntropy]
    ) -> Array:
        """(pulse, series) -> (feature, series), before any cell is compared with another."""
        sliding = sliding_for(*tile.shape, self.entropy_width, self.entropy_step)
        amplitude = features.magnitude(tile, out=sliding.values)
        average = features.average_amplitude(amplitude)
        rph = features.relative_peak_height(amplitude, average)
        np.log2(amplitude, out=sliding.logs)
        tem = features.time_entropy_mean(sliding())

        if self.taper == "hann":
            apply_hann(tile)
        spectrum = features.magnitude(doppler_transform(tile, out=tile), out=sliding.scratch)
        dph = features.doppler_peak_height(spectrum, neighbour_bins)
        energy = np.square(spectrum, out=sliding.values)
        ve = features.vector_entropy(spectrum, np.log2(energy, out=sliding.logs))
        sofe = features.spectral_entropy_variance(sliding())
        return np.array([average, rph, tem, dph, ve, sofe])

    def _neighbour_bins(self, frames: Windows) -> Array:
        """The offsets of RDPH's neighbourhood: at least one bin on either side."""
        bin_hz, farthest = frames.radar.prf_hz / frames.length, (frames.length - 1) // 2
        first = min(max(math.ceil(self.peak_guard_hz / bin_hz), 1), farthest)
        last = min(max(math.floor(self.peak_reach_hz / bin_hz), first), farthest)
        return np.r_[-last : 1 - first, first : last + 1]

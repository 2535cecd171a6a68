"""What keeps its phase is land, a structure or a cell's own offset, and no target.

The steady part is subtracted. Land also has cover that moves in the wind, which leaves a narrow line at
0 Hz just as a floating target does, so the bins under it are discounted.
"""

import math
from functools import lru_cache

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, steady_echoes
from edgerad_sea.trackbefore.common_mode import FEWEST_CELLS, Sample, beyond_chance, shared_offsets
from edgerad_sea.trackbefore.dwell import dwell_of, new_share, resolution_m_s, span_m_s
from edgerad_sea.trackbefore.spectra import Spectra, discount, subtract_constants

_STARTING_COHERENCE = 0.6  # enough in a stream's first windows, so that land never has time to start a track
# Offsets are in every cell, so land must be this many times stronger than the weakest tenth of the cells.
_LOW_RANK, _ABOVE_LOW = 0.1, 6.0
_OFFSET_SHARE, _ABOVE_MEDIAN = 0.85, 3.0  # where this share is fixed, also this many times the median
_SIDEBAND_DB = -26.0  # the radar's tremor may put a copy of land this strong at any Doppler
_COVER_M_S = 0.2  # up to this speed, cover may be as strong as the echo that it is part of
_COVER_FALL_M_S = 0.25  # beyond it, cover's amplitude falls by 1/e with each step of this


def remove_fixed_echoes(
    spectra: Spectra, gains: Array, sample: Sample, grid: WindowGrid, state: State
) -> Array:
    """Subtract offsets and fixed echoes, and return land's amplitude over the gain, (window, cell), or 0."""
    zero_hz, gains = np.ascontiguousarray(spectra.transforms[..., 0]), gains[:, None]
    offsets = shared_offsets(zero_hz, sample)
    own, every = (zero_hz - offsets[:, None]) * (1 / gains), math.ceil(1 / new_share(grid))
    steady = steady_echoes(own, grid.valid, every, state, enough_coherence=_STARTING_COHERENCE)
    constants = offsets[:, None] + steady.mean * (steady.fixed * gains)
    changed = steady.fixed | beyond_chance(offsets, zero_hz - constants, sample)[:, None]
    if changed.any():
        subtract_constants(spectra, changed, constants, dwell_of(grid))
    land = np.zeros(zero_hz.shape, np.float32)
    if (rows := steady.fixed.any(axis=1)).any():
        sizes, some = np.abs(steady.mean[rows]), sample.cells
        fixed = steady.fixed[rows]
        standing = fixed & (sizes > _least_land(sizes[:, some], fixed[:, some], grid.valid[rows][:, some]))
        land[rows] = standing * steady.amplitude[rows]
    return land


def is_land(grid: WindowGrid) -> Array:
    """(window, cell), from what the extractor measured."""
    return ~np.isnan(grid.measured.get("land_db", np.full(grid.faults.shape, np.nan)))


def only_land(grid: WindowGrid) -> Array:
    """(window, cell): land whose plainest line is weak enough to be the land's own sideband."""
    if "land_db" not in grid.measured:
        return np.zeros(grid.faults.shape, bool)
    return grid.measured["strength_db"] < grid.measured["land_db"] + _SIDEBAND_DB


def discount_cover(whitened: Array, land: Array, whitener: Array, grid: WindowGrid) -> None:
    """In (window, cell, bin), discount the most that land of these amplitudes could give."""
    windows, cells = np.nonzero(land)
    if len(cells):
        cover = _cover_spectrum(whitened.shape[-1], span_m_s(grid), resolution_m_s(grid))
        expected = land[windows, cells, None] * cover * whitener[cells]
        whitened[windows, cells] = discount(whitened[windows, cells], expected)


@lru_cache(maxsize=8)
def _cover_spectrum(bins: int, span_m_s: float, resolution_m_s: float) -> Array:
    """The exponential spectrum of wind-blown cover, or the taper's leakage."""
    speed_m_s = np.abs(np.fft.fftfreq(bins)) * span_m_s
    cover = np.exp(-np.maximum(speed_m_s - _COVER_M_S, 0) / _COVER_FALL_M_S)
    return np.maximum(cover, 1 / (1 + (speed_m_s / resolution_m_s) ** 2)).astype(np.float32)


def _least_land(sizes: Array, fixed: Array, valid: Array) -> Array:
    """Steady amplitudes (window, cell) -> (window, 1): the least that stands out from the cells' offsets."""
    count = valid.sum(axis=1, keepdims=True)
    ordered = np.sort(np.where(valid, sizes, np.float32(np.inf)), axis=1)
    low, median = (np.take_along_axis(ordered, (count * rank).astype(int), 1) for rank in (_LOW_RANK, 0.5))
    everywhere = fixed.sum(axis=1, keepdims=True) > _OFFSET_SHARE * count
    least = np.maximum(_ABOVE_LOW * low, np.where(everywhere, _ABOVE_MEDIAN * median, 0))
    return np.where(count < FEWEST_CELLS, 0, least)

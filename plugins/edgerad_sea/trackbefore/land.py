"""What keeps its phase is land, a structure or a cell's own offset, and no target.

The steady part is subtracted. Land also has cover that moves in the wind, which leaves a narrow line at
0 Hz just as a floating target does, so the bins under it are discounted.
"""

import math
from functools import lru_cache

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, sampled_cells, steady_echoes
from edgerad_sea.trackbefore.common_mode import FEWEST_CELLS, beyond_chance, shared_offsets
from edgerad_sea.trackbefore.dwell import dwell_of, new_share, resolution_m_s, span_m_s
from edgerad_sea.trackbefore.spectra import Spectra, discount, subtract_constants

_STARTING_COHERENCE = 0.6  # enough in a stream's first windows, so that land never has time to start a track
_OFFSET_RANK = 0.1  # offsets are in every cell, so the weakest tenth of the cells shows how large they are
_ABOVE_OFFSETS = 6.0  # a fixed echo this many times stronger than those is land
_COVER_M_S = 0.2  # up to this speed, cover may be as strong as the echo that it is part of
_COVER_FALL_M_S = 0.25  # beyond it, cover's amplitude falls by 1/e with each step of this


def remove_fixed_echoes(
    spectra: Spectra, gains: Array, quiet: Array, grid: WindowGrid, state: State
) -> Array:
    """Subtract offsets and fixed echoes, and return land's amplitude over the gain, (window, cell), or 0."""
    zero_hz, gains = np.ascontiguousarray(spectra.transforms[..., 0]), gains[:, None]
    offsets = shared_offsets(zero_hz, quiet)
    own, every = (zero_hz - offsets[:, None]) * (1 / gains), math.ceil(1 / new_share(grid))
    steady = steady_echoes(own, grid.valid, every, state, enough_coherence=_STARTING_COHERENCE)
    constants = offsets[:, None] + steady.mean * (steady.fixed * gains)
    changed = steady.fixed | beyond_chance(offsets, zero_hz - constants, quiet)[:, None]
    if changed.any():
        subtract_constants(spectra, changed, constants, dwell_of(grid))
    land = np.zeros(zero_hz.shape, np.float32)
    if (rows := steady.fixed.any(axis=1)).any():
        sizes, some = np.abs(steady.mean[rows]), sampled_cells(grid.cell_count)
        standing = steady.fixed[rows] & (
            sizes > _ABOVE_OFFSETS * _offset_sizes(sizes[:, some], grid.valid[rows, some])
        )
        land[rows] = standing * steady.amplitude[rows]
    return land


def is_land(grid: WindowGrid) -> Array:
    """(window, cell), from what the extractor measured."""
    return ~np.isnan(grid.measured.get("land_db", np.full(grid.faults.shape, np.nan)))


def discount_cover(whitened: Array, land: Array, whitener: Array, grid: WindowGrid) -> None:
    """In (window, cell, bin), discount the most that the cover of land of these amplitudes could give."""
    windows, cells = np.nonzero(land)
    if len(cells):
        cover = _cover_spectrum(whitened.shape[-1], span_m_s(grid), resolution_m_s(grid))
        expected = land[windows, cells, None] * cover * whitener[cells]
        whitened[windows, cells] = discount(whitened[windows, cells], expected)


@lru_cache(maxsize=8)
def _cover_spectrum(bins: int, span_m_s: float, resolution_m_s: float) -> Array:
    """An exponential spectrum (Billingsley's model of wind-blown clutter), or the taper's leakage."""
    speed_m_s = np.abs(np.fft.fftfreq(bins)) * span_m_s
    cover = np.exp(-np.maximum(speed_m_s - _COVER_M_S, 0) / _COVER_FALL_M_S)
    return np.maximum(cover, 1 / (1 + (speed_m_s / resolution_m_s) ** 2)).astype(np.float32)


def _offset_sizes(sizes: Array, valid: Array) -> Array:
    """(window, cell) -> (window, 1): how large a steady value nearly every cell has."""
    count = valid.sum(axis=1, keepdims=True)
    ordered = np.sort(np.where(valid, sizes, np.float32(np.inf)), axis=1)
    return np.where(
        count < FEWEST_CELLS, 0, np.take_along_axis(ordered, (count * _OFFSET_RANK).astype(int), 1)
    )

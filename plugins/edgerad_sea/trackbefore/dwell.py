"""The dwell: the pulses that one Doppler spectrum is made from.

The dwell is chosen so that a bin is about 0.125 m/s wide on any radar, which resolves the sea's own spread
of speeds. Where a window is too short for that, the dwell reaches back into earlier pulses. A rocking
target does not stay coherent for long, so of a long window the dwell takes the end. If the hop is long
too, it takes a hop's worth and neighbouring bins are pooled. Where the PRF spans far more speeds than any
boat has, neighbouring pulses are summed first.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Fault, Radar, WindowGrid, Windows
from edgerad_sea.receiver import State

BINS_PER_STATE = 4  # the network gives one log likelihood ratio for this many bins
BLOCK_BINS = 16  # the graph works on blocks of this many bins, so a spectrum holds whole blocks
WRAPPED_BINS = BLOCK_BINS // 2  # features repeat this many bins at either end of the spectrum
_FEWEST_BINS = 64
_MOST_BINS = 1024  # they span 64 m/s either way
_X_BAND_M = 0.032
X_BAND_DWELL_S = 0.128
_NEAR_ENOUGH = 0.85  # a window this close to the ideal dwell is used as it is
# Below X band the dwell grows as this power of the wavelength: bins of one width in speed would need
# the power 1, and a rocking target stays in one bin only for the power 0.5.
_WAVELENGTH_POWER = 0.75


class Dwell(NamedTuple):
    pulses: int  # they end with the window's last
    bins: int
    pooled: int  # how many of the transform's bins make one of the spectrum's
    presummed: int = 1  # how many pulses make one of the transform's samples


def wavelength_m(radar: Radar) -> float:
    """X band is assumed where the carrier is unknown."""
    return radar.wavelength_m or _X_BAND_M


def span_m_s(grid: WindowGrid) -> float:
    """The width of the whole spectrum, in speed."""
    return grid.radar.prf_hz / dwell_of(grid).presummed * wavelength_m(grid.radar) / 2


def bin_m_s(grid: WindowGrid) -> float:
    return span_m_s(grid) / dwell_of(grid).bins


def new_share(grid: WindowGrid) -> float:
    """The share of a dwell's pulses that were not in the dwell before it."""
    return min(grid.hop / dwell_of(grid).pulses, 1.0)


def ideal_pulses(radar: Radar) -> float:
    ratio = wavelength_m(radar) / _X_BAND_M
    return X_BAND_DWELL_S * min(ratio, ratio**_WAVELENGTH_POWER) * radar.prf_hz


def dwell_of(grid: WindowGrid) -> Dwell:
    return _dwell(grid.radar, grid.length, grid.hop)


@lru_cache(maxsize=8)
def _dwell(radar: Radar, length: int, hop: int) -> Dwell:
    ideal, continuous = ideal_pulses(radar), hop <= length and radar.burst_pulses is None
    presummed = max(round((ideal if continuous else min(ideal, length)) / _MOST_BINS), 1)
    length, hop = length // presummed, hop // presummed
    samples = _MOST_BINS if presummed > 1 else min(max(round(ideal), _FEWEST_BINS), _MOST_BINS)
    if length < _NEAR_ENOUGH * samples and continuous:
        return Dwell(_in_blocks(samples) * presummed, _in_blocks(samples), 1, presummed)
    used = length if length < 2 * samples else min(max(hop, _in_blocks(samples)), length)
    pooled = max(used // samples, 1)
    bins = used // pooled // BLOCK_BINS * BLOCK_BINS
    return Dwell(bins * pooled * presummed, bins, pooled, presummed)


def as_dwells(windows: Windows, pulses: int, state: State) -> Windows:
    """The same windows, begun earlier or later to hold `pulses`. One that reaches a fault is invalid."""
    extra, cells = pulses - windows.length, windows.cell_count
    if not extra:
        return windows
    first_pulse = windows.first_pulse - extra
    if extra < 0:
        return replace(windows, first_pulse=first_pulse, length=pulses, iq=windows.iq[-extra:])
    reach = math.ceil(extra / windows.hop)
    if state.get("next_pulse") != windows.first_pulse:
        state["earlier_iq"] = np.zeros((extra, cells, 2), np.float32)
        state["earlier_valid"] = np.zeros((reach, cells), bool)
    iq = np.concatenate([state["earlier_iq"], windows.iq], dtype=np.float32)
    valid = np.concatenate([state["earlier_valid"], windows.valid])
    passed = windows.count * windows.hop
    state["next_pulse"] = np.array(windows.first_pulse + passed)
    state["earlier_iq"], state["earlier_valid"] = iq[passed : passed + extra].copy(), valid[-reach:]
    sound = sliding_window_view(valid, reach + 1, axis=0).all(axis=-1)
    faults = np.where(sound, Fault.NONE, Fault.NO_REFERENCE)
    return replace(windows, first_pulse=first_pulse, length=pulses, faults=faults, iq=iq)


def _in_blocks(bins: float) -> int:
    return math.ceil(bins / BLOCK_BINS) * BLOCK_BINS

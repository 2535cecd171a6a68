"""The dwell: the pulses that one spectrum is made from.

A line stands out from the sea only if the spectrum resolves the sea's own spread of speeds. So where a
window is too short for that, as at a high PRF or a low carrier, the dwell reaches back into earlier
pulses. A rocking target does not stay coherent for long, so of a long window it takes the end, as the
rest is in the decision's memory already. If the hop is long too, neighbouring bins are pooled.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Fault, Radar, WindowGrid, Windows
from edgerad_sea.receiver import State

BLOCK_BINS = 32  # the graph works on blocks of this many bins, so a spectrum holds whole blocks
_FEWEST_BINS, _MOST_BINS = 64, 1024
_X_BAND_M, _X_BAND_DWELL_S = 0.032, 0.128
_NEAR_ENOUGH = 0.85
_WAVELENGTH_POWER = 0.75  # the sea asks for a dwell in step with the wavelength, and rocking for its root


class Dwell(NamedTuple):
    pulses: int  # they end with the window's last
    bins: int
    pooled: int  # how many of the transform's bins make one of the spectrum's


def wavelength_m(radar: Radar) -> float:
    """X band is assumed where the carrier is unknown."""
    return radar.wavelength_m or _X_BAND_M


def dwell_of(grid: WindowGrid) -> Dwell:
    ideal_s = _X_BAND_DWELL_S * max(wavelength_m(grid.radar) / _X_BAND_M, 1) ** _WAVELENGTH_POWER
    ideal = min(max(round(ideal_s * grid.radar.prf_hz), _FEWEST_BINS), _MOST_BINS)
    if grid.length < _NEAR_ENOUGH * ideal and grid.hop <= grid.length:
        return Dwell(_in_blocks(ideal), _in_blocks(ideal), 1)
    pulses = grid.length if grid.length < 2 * ideal else min(max(grid.hop, _in_blocks(ideal)), grid.length)
    pooled = max(pulses // ideal, 1)
    return Dwell(pulses, _in_blocks(pulses / pooled), pooled)


def as_dwells(windows: Windows, pulses: int, state: State) -> Windows:
    """The same windows, begun earlier or later to hold `pulses`. One that reaches a fault is invalid."""
    extra, cells = pulses - windows.length, windows.cell_count
    if not extra:
        return windows
    if extra < 0:
        return replace(
            windows, first_pulse=windows.first_pulse - extra, length=pulses, iq=windows.iq[-extra:]
        )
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
    return replace(windows, first_pulse=windows.first_pulse - extra, length=pulses, faults=faults, iq=iq)


def _in_blocks(bins: float) -> int:
    return math.ceil(bins / BLOCK_BINS) * BLOCK_BINS

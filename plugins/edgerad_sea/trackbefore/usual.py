"""The slow part of the map of interference: what each cell usually holds when no target is in it.

Each cell keeps a running mean of its levels. A target would be in that too, so the map takes from it only
what no target can be: what most cells nearby share, what is broad in Doppler, and what keeps its phase.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, median_over_cells
from edgerad_sea.trackbefore.dwell import bin_m_s
from edgerad_sea.trackbefore.interference import (
    COVER_BINS,
    LINE_BINS,
    is_coarse,
    most_swell,
    noise_floor,
    swath_levels,
    swell,
)
from edgerad_sea.trackbefore.neighbourhoods import groups_of, renewal_windows, stretches, windows_in
from edgerad_sea.trackbefore.spectra import DB, OCTAVE

_SPARSER = 4  # after the first renewals, one window in this many joins the running means
_OUTVOTING_CELLS = 4  # the median of fewer cells may be a target's
_LINE_DB = 8.0  # a peak that stands this far out of the broad spectrum begins to look like a line
_LINE_SHARE = 0.4  # a lower peak does too, if it stands out by this share of all its rise above the noise
_SEA_LEFT = 0.3  # of the sea's rise above the noise is left in the spectrum, to tell the network where it is
_PASSING_DB = 20.0  # a passing ship counts as no more than this above the mean
_SPIKE_M_S = 0.5  # how far a spike's speed may be from the sea's
_NOISE = 1.15  # usual power up to this many times the floor's is noise
_FEWEST_WINDOWS = 8  # in a running mean, before the lack of a line in it means anything
_SPECKLE_DB = 10 * np.euler_gamma / math.log(10)  # the mean power of speckle over its mean level


class Usual(NamedTuple):
    """All are in steps of level. All but `margins` are over the receiver's gain."""

    typical: Array  # (cell, bin): the mean level of clutter
    margins: Array  # (cell, bin): how far above that it may swell, where it would then look like a line
    excess: Array  # (cell,): how far the power of sea and noise is above that of the noise
    swath: Array  # (part, bin): `swath_levels` of the clutter
    power: Array  # (cell,): of sea and noise together; NaN while sea and target cannot be told apart


def usual_levels(
    levels: Array, gains: Array, steady: Array, grid: WindowGrid, memory_s: float, state: State
) -> Iterator[tuple[slice, Usual]]:
    """Learn from levels, (window, cell, bin), and yield each run of windows with what was usual before it."""
    if "age" not in state:
        state["age"], state["trusted"], state["learned"] = np.array(0), np.array(False), np.array(0)
        state["sum"], state["summed"] = levels[0].astype(np.int32) - gains[0], np.array(1)
        state["mean"] = np.zeros(levels.shape[1:], np.float32)
    age, period = int(state["age"]), renewal_windows(grid)
    for rows, renews in stretches(age, len(levels), period):
        if renews:
            _remember(windows_in(memory_s, grid) / _SPARSER if age + rows.start > period else np.inf, state)
            state["limits"] = (
                state["mean"] + (_PASSING_DB if age + rows.start >= period else 200) * DB
            ).astype(np.int16)
            state.update(_renewed(steady[rows.start], grid.valid[rows.start].sum(), grid, state)._asdict())
        every = _SPARSER if age + rows.start >= period else 1
        some = slice(rows.start + -(age + rows.start) % every, rows.stop, every)
        if count := len(gains[some]):
            bounded = np.minimum(levels[some] - gains[some, None, None], state["limits"])
            state["sum"] += bounded.sum(axis=0, dtype=np.int32)
            state["summed"] += count
        yield rows, Usual(*(state[name] for name in Usual._fields))
    state["age"] += len(levels)


def _remember(memory: float, state: State) -> None:
    """Move the running means, which hold `memory` windows at most, to the windows that were summed."""
    count = int(state["summed"])
    state["learned"] += count
    change = state["sum"].astype(np.float32) / count - state["mean"]
    state["mean"] += change * min(count / min(int(state["learned"]), memory), 1)
    state["sum"][:] = state["summed"][...] = 0


def _renewed(steady: Array, sound_cells: int, grid: WindowGrid, state: State) -> Usual:
    """Each cell is set against its own noise first, as a receiver's gain may vary with range."""
    mean, groups = state["mean"], groups_of(grid)
    floors, broad = noise_floor(mean)[:, None], _without_lines(mean)
    sea, typical, swollen = broad, broad, floors
    if sound_cells >= _OUTVOTING_CELLS:
        voting = ~steady[groups.members]
        voting |= voting.sum(axis=1, keepdims=True) < _OUTVOTING_CELLS
        shared = median_over_cells((mean - floors)[groups.members].swapaxes(1, 2), voting[:, None])
        peaks = shared - _without_lines(shared)
        sea, typical = shared[groups.of_cell] + floors, broad + peaks[groups.of_cell]
        swollen = _swollen(shared, peaks, grid)[groups.of_cell] + sea
        state["trusted"][...] = True
    elif state["learned"] >= _FEWEST_WINDOWS:  # a line in every cell may be a target or a calm sea
        state["trusted"] |= ((mean - broad).max(axis=1) < _LINE_DB * DB).any()
    typical = np.maximum(sea, typical)
    fixed = np.flatnonzero(steady)[:, None], COVER_BINS
    typical[fixed] = np.maximum(typical[fixed], np.minimum(mean[fixed], mean[steady, :1]))
    excess = np.log2(np.exp2((sea - floors) / OCTAVE).mean(axis=1)) * OCTAVE
    power = excess + floors[:, 0] + (math.log2(mean.shape[1]) * OCTAVE + _SPECKLE_DB * DB)
    left = _SEA_LEFT * np.maximum(broad - floors, 0)
    margins = np.maximum(swollen - typical, 0) + left
    swath = swath_levels(typical.astype(np.int16))
    typical = (typical - left).astype(np.int16)
    return Usual(typical, margins.astype(np.int16), excess, swath, np.where(state["trusted"], power, np.nan))


def _swollen(shared: Array, peaks: Array, grid: WindowGrid) -> Array:
    """(group, bin): the height that clutter may reach round a peak that looks like a line, or else 0.

    The noise in it does not swell.
    """
    heights = _widened(np.maximum, peaks, LINE_BINS)
    heights -= np.minimum(_LINE_DB * DB, _LINE_SHARE * _widened(np.maximum, shared, LINE_BINS))
    spread = _widened(np.maximum, shared, round(_SPIKE_M_S / bin_m_s(grid)) if is_coarse(grid) else 1)
    clutter = np.maximum(np.exp2((spread if is_coarse(grid) else (spread + shared) / 2) / OCTAVE) - _NOISE, 0)
    most = np.log2(1 + clutter * 2 ** (most_swell(grid) / OCTAVE)) * OCTAVE
    return (most - shared) * (swell(heights, grid) / most_swell(grid))


def _without_lines(levels: Array) -> Array:
    """(row, bin) with every peak cut off that is as narrow as a target's."""
    return _widened(np.maximum, _widened(np.minimum, levels, LINE_BINS), LINE_BINS)


def _widened(extreme: np.ufunc, levels: Array, reach: int) -> Array:
    """(row, bin): the lowest or the highest level within `reach` of each bin. Doppler wraps round."""
    wrapped = np.concatenate([levels[:, levels.shape[1] - reach :], levels, levels[:, :reach]], axis=1)
    flat, width = wrapped.reshape(-1), 1
    while shift := min(width, 2 * reach + 1 - width):
        flat[:-shift], width = extreme(flat[:-shift], flat[shift:]), width + shift
    return wrapped[:, : levels.shape[1]]

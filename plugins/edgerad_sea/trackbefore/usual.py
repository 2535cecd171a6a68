"""The slow part of the map of interference: what each cell usually holds when no target is in it.

Each cell keeps a running mean of its levels. A target would be in that too, so the map takes from it only
what no target can be: what most cells nearby share, what is broad in Doppler, and what keeps its phase.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.approximate import exp_in_place
from edgerad_sea.receiver import State, median_over_cells
from edgerad_sea.trackbefore.dwell import bin_m_s
from edgerad_sea.trackbefore.interference import (
    COVER_BINS,
    LINE_BINS,
    MOST_SPIKE_DB,
    PLAIN_DB,
    SPIKE_M_S,
    SWELL,
    is_coarse,
    most_swell,
    noise_floor,
    swath_levels,
    swell,
)
from edgerad_sea.trackbefore.neighbourhoods import (
    LATELY_S,
    OUTVOTING_CELLS,
    SAMPLED_CELLS,
    groups_of,
    renewal_windows,
    stretches,
    windows_in,
)
from edgerad_sea.trackbefore.spectra import DB, OCTAVE

_SPARSER = 4  # after the first renewals, one window in this many joins the running means

_LINE_DB = 8.0  # a peak that stands this far out of the broad spectrum begins to look like a line
_LINE_SHARE = 0.4  # a lower peak does too, if it stands out by this share of all its rise above the noise
_SEA_LEFT = 0.25  # of the sea's rise above the noise is left in the spectrum, to tell the network where it is
_NOISE = 1.15  # usual power up to this many times the floor's is noise
# Coarse bins make lines of the sea's spikes, so there the margin for them is measured, given enough cells.
_PARTS, _PART_CELLS = 4, 8
_WATCH_S = 6.0  # in less time too few spikes are seen
_BEYOND_DB = 16.0  # the margin for clutter that is no spikier than noise

_SPECKLE_DB = 10 * np.euler_gamma / math.log(10)  # the mean power of speckle over its mean level


class Usual(NamedTuple):
    """Levels are in steps, and over the receiver's gain."""

    typical: Array  # (cell, bin): the mean level of clutter
    margins: Array  # (cell, bin): how far above that it may swell, where it would then look like a line
    spikes_db: Array  # (cell, bin): how far the sea's spikes may pass `power`
    swath: Array  # (part, bin): `swath_levels` of the clutter
    power: Array  # (cell,): of sea and noise together; NaN while sea and target cannot be told apart


def usual_levels(
    levels: Array, gains: Array, steady: Array, afresh: Array, grid: WindowGrid, memory_s: float, state: State
) -> Iterator[tuple[slice, Usual]]:
    """Learn from levels, (window, cell, bin), and yield each run of windows with what was usual before it.

    At each window that is marked `afresh`, all that was learned is forgotten.
    """
    for first, stop in pairwise(sorted({0, *afresh.nonzero()[0].tolist(), len(levels)})):
        for name in ("age", "reached", "rises") if afresh[first] else ():
            state.pop(name, None)
        part = slice(first, stop)
        part_grid = replace(grid, faults=grid.faults[part])
        for rows, usual in _learn(levels[part], gains[part], steady[part], part_grid, memory_s, state):
            yield slice(first + rows.start, first + rows.stop), usual


def _learn(
    levels: Array, gains: Array, steady: Array, grid: WindowGrid, memory_s: float, state: State
) -> Iterator[tuple[slice, Usual]]:
    if "age" not in state:
        state["age"], state["trusted"], state["learned"] = np.array(0), np.array(False), np.array(0)
        state["sum"], state["summed"] = levels[0].astype(np.int32) - gains[0], np.array(1)
        state["mean"] = np.zeros(levels.shape[1:], np.float32)
    age, period = int(state["age"]), renewal_windows(grid)
    for rows, renews in stretches(age, len(levels), period):
        if renews:
            _remember(windows_in(memory_s, grid) / _SPARSER if age + rows.start > period else np.inf, state)
            state.update(_renewed(steady[rows.start], grid.valid[rows.start].sum(), grid, state)._asdict())
        if is_coarse(grid) and grid.cell_count >= _PARTS * _PART_CELLS:
            _watch(levels[rows] - gains[rows, None, None], renews and age + rows.start >= period, grid, state)
        every = _SPARSER if age + rows.start >= period else 1
        some = slice(rows.start + -(age + rows.start) % every, rows.stop, every)
        if count := len(gains[some]):
            state["sum"] += levels[some].sum(axis=0, dtype=np.int32) - gains[some].sum(dtype=np.int32)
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


def _watch(levels: Array, afresh: bool, grid: WindowGrid, state: State) -> None:
    """Keep (group, bin): the highest level that all but one of a group's parts have reached at once.

    The sea's spikes are scattered over the parts, and a target lies in one or two.
    """
    members = groups_of(grid).members
    parts = np.maximum.reduceat(levels[:, members], np.arange(_PARTS) * members.shape[1] // _PARTS, axis=2)
    reached = np.sort(parts, axis=2)[:, :, 1].max(axis=0)
    state["reached"] = reached if afresh else np.maximum(state.get("reached", reached), reached)


def _beyond(reached: Array, shared: Array) -> Array:
    """(group, bin): the most that clutter may come to, judged by what it has reached beside the noise.

    The further it has passed its mean at its peak, the spikier it is, and the further it may yet go.
    """
    reached = reached - noise_floor(reached)[:, None]
    spikiness = np.take_along_axis(reached - shared, shared.argmax(axis=1)[:, None], axis=1).clip(0)
    clutter = np.maximum(np.exp2(reached / OCTAVE) - 1, 0) * np.exp2(spikiness / OCTAVE)
    most: Array = np.log2(1 + clutter * 10 ** (_BEYOND_DB / 10)) * OCTAVE
    return most.astype(np.int16)


def _renewed(steady: Array, sound_cells: int, grid: WindowGrid, state: State) -> Usual:
    """Each cell is set against its own noise first, as a receiver's gain may vary with range."""
    floors = noise_floor(state["mean"])[:, None].astype(np.int16)
    own = state["mean"].astype(np.int16) - floors
    shared = typical = broad = _without_lines(own)
    highest, of_cell, settled = broad, np.arange(len(own)), state["learned"] >= windows_in(LATELY_S, grid)
    if sound_cells >= OUTVOTING_CELLS:
        members, of_cell = groups_of(grid)
        members = members[:, :: -(-members.shape[1] // (2 * SAMPLED_CELLS))]
        voting = ~steady[members]
        voting |= voting.sum(axis=1, keepdims=True) < OUTVOTING_CELLS
        medians = median_over_cells(
            own[members].swapaxes(1, 2).astype(np.float32, order="C"), voting[:, None]
        )
        peaks = (shared := medians.astype(np.int16)) - _without_lines(shared)
        typical = np.maximum(shared[of_cell], broad + peaks[of_cell])
        highest = shared + _swollen(shared, peaks, grid).astype(np.int16)
        if "reached" in state and state["learned"] >= windows_in(_WATCH_S, grid):
            # It is no measure of a sea that ends within the group, and leaves a part of it empty.
            tops = np.sort(own.max(axis=1)[members])[:, members.shape[1] // _PARTS - 1]
            filled = tops > shared.max(axis=1) - PLAIN_DB / 2 * DB
            highest[filled] = np.minimum(highest, _beyond(state["reached"], shared))[filled]
        highest = highest[of_cell]
        state["trusted"][...] = True
    elif settled:  # a line in every cell may be a target or a calm sea
        state["trusted"] |= ((own - broad).max(axis=1) < _LINE_DB * DB).any()
    left = (broad.clip(0, 2**14) * np.float32(_SEA_LEFT)).astype(np.int16)
    if settled and steady.any():
        fixed, typical = (np.flatnonzero(steady)[:, None], COVER_BINS), typical.copy()
        typical[fixed] = np.maximum(typical[fixed], np.minimum(own[fixed], own[steady, :1]))
    # A patch of sea may fill less than half of a group, but it is wider in range than a target is.
    patches = _without_lines(_mean_power(broad)[None])[0] if len(own) > 2 * LINE_BINS else 0
    rises = np.maximum(_mean_power(shared)[of_cell], patches)
    power = rises + floors[:, 0] + (math.log2(own.shape[1]) * OCTAVE + _SPECKLE_DB * DB)
    # Spikes come only at about the sea's own speeds.
    heights = np.minimum(_widened(np.maximum, typical, _spike_bins(grid)), rises[:, None], dtype=np.float32)
    return Usual(
        typical + floors - left,
        np.maximum(highest, typical) - typical + left,
        (heights * (SWELL / DB)).clip(0, MOST_SPIKE_DB - PLAIN_DB),
        swath_levels(typical + floors),
        power if state["trusted"] else np.full_like(power, np.nan),
    )


def _mean_power(levels: Array) -> Array:
    """(row, bin) -> (row,): the level of the mean power."""
    return np.log2(exp_in_place(levels * np.float32(math.log(2) / OCTAVE)).mean(axis=1)) * OCTAVE


def _swollen(shared: Array, peaks: Array, grid: WindowGrid) -> Array:
    """(group, bin): how far clutter may swell round a peak that looks like a line, or else 0.

    The noise in it does not swell.
    """
    heights = _widened(np.maximum, peaks, LINE_BINS)
    heights = heights - np.minimum(_LINE_DB * DB, _LINE_SHARE * _widened(np.maximum, shared, LINE_BINS))
    spread = _widened(np.maximum, shared, _spike_bins(grid) if is_coarse(grid) else 1)
    clutter = np.maximum(np.exp2((spread if is_coarse(grid) else (spread + shared) / 2) / OCTAVE) - _NOISE, 0)
    most = np.log2(1 + clutter * 2 ** (most_swell(grid) / OCTAVE)) * OCTAVE
    return (most - shared) * (swell(heights, grid) / most_swell(grid))


def _spike_bins(grid: WindowGrid) -> int:
    return round(SPIKE_M_S / bin_m_s(grid))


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

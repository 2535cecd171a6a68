"""Clear echoes that cross fine cells too fast for evidence to gather in any one of them.

Such a target leaves a trail: in each look it has arrived in a new cell, with the Doppler that it had in the
last. A spike of the sea stays in its cell, and a flash has no forerunner.
"""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore.dwell import X_BAND_DWELL_S, new_share
from edgerad_sea.trackbefore.neighbourhoods import LATELY_S, cell_m, step_s, windows_in

_FASTEST_M_S = 48.0
_CLEAR_LOG_RATIO = 6.0  # a line that is this likely in one look is a clear echo
_SECTORS = 16  # of the spectrum, each a bit. Echoes in one sector, or in neighbours, have a like Doppler
_TRAIL_LOOKS = 4  # a trail is sought as far off as the fastest target runs in this many looks


def trails_s(log_ratios: Array, grid: WindowGrid, state: State) -> Array:
    """(window, cell): where an echo has just arrived, for how long lately such echoes did so nearby; else 0.

    An echo has arrived if, one look earlier, one of like Doppler was within reach but not in its cell.
    """
    lag = max(windows_in(X_BAND_DWELL_S, grid), round(1 / new_share(grid)))
    reach = int(_FASTEST_M_S * lag * grid.hop_s / cell_m(grid))
    if not reach or "levels" not in grid.measured:
        return np.zeros(grid.faults.shape)
    marks = _clear_sectors(log_ratios, grid)
    series = np.concatenate([state.get("marks", np.zeros((lag, grid.cell_count), np.uint16)), marks])
    state["marks"], earlier = series[-lag:].copy(), series[:-lag]
    earlier = earlier | earlier << 1 | earlier >> 1 | earlier << _SECTORS - 1 | earlier >> _SECTORS - 1
    arrived = marks & _within(earlier, reach) & ~earlier > 0
    nearby = _within(arrived, _TRAIL_LOOKS * reach).astype(np.int16)
    return recent_sum(nearby, windows_in(LATELY_S, grid), state, "arrivals") * arrived * step_s(grid)


def _clear_sectors(log_ratios: Array, grid: WindowGrid) -> Array:
    """(window, cell): a bit for each sector of the spectrum that holds a clear echo."""
    sure, marks = grid.measured["sure_db"] > 0, np.zeros(grid.faults.shape, np.uint16)
    bins = grid.measured["strongest_bin"][sure].astype(np.intp)
    marks[sure] = 1 << bins * _SECTORS // grid.measured["levels"].shape[-1]
    places, states = np.divmod(np.flatnonzero(log_ratios > _CLEAR_LOG_RATIO), log_ratios.shape[2])
    np.bitwise_or.at(marks.reshape(-1), places, (1 << states * _SECTORS // log_ratios.shape[2]).astype("u2"))
    return marks


def _within(marks: Array, reach: int) -> Array:
    """(window, cell): the bits of all cells within `reach` of each."""
    marks, done = marks.copy(), 0
    while step := min(done + 1, min(reach, marks.shape[1]) - done):
        marks[:, step:] |= marks[:, :-step]
        marks[:, :-step] |= marks[:, step:]
        done += step
    return marks

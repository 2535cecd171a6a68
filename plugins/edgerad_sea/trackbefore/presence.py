"""Where targets are, judged from the scores, so that the threshold does not learn them as clutter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.neighbourhoods import recent_area, windows_in

FAINT_SCORE = 2.0  # log odds that plain clutter seldom passes
_TARGET_EVIDENCE = 0.8
_TARGET_SCORE = 7.0  # however high the bar has gone, or a target once learned would stay learned
_EVIDENCE_S = 4.0
_OCCUPANCY_MEMORY_S, _OCCUPIED_SHARE = 30.0, 0.2
_RECENT_WEIGHT = 0.6  # of the latest stretch alone, so that a newcomer counts at once
_ONSET_MEMORY_S = 48.0
_CROWD_CELLS, _ONSET_SHARE, _FILLED_SHARE = 8, 0.35, 0.75


def begin(grid: WindowGrid, state: State) -> None:
    state["occupancy"] = np.zeros(grid.cell_count)
    state["since_onset_s"] = np.full(grid.cell_count, np.inf)


def lasting_evidence(scores: Array, bar: Array | float, grid: WindowGrid, state: State) -> Array:
    """(window, cell): the area of the score above the bar in the last few seconds, in log odds x seconds."""
    return recent_area(scores - bar, _EVIDENCE_S, grid, state, "evidence_totals")


def lasts(scores: Array, evidence: Array) -> Array:
    return (evidence > _TARGET_EVIDENCE) | (scores > _TARGET_SCORE)


def occupied(faint: Array, lasting: Array, members: Array, seconds: float, state: State) -> Array:
    """(window, group, member): where a target is, given where scores rose at all and where they lasted.

    Targets are few and seldom born. What springs up all over a group, or fills it, is the sea.
    """
    size = members.shape[1]
    above = faint.sum(axis=0) / len(faint)
    state["occupancy"] += (above - state["occupancy"]) * min(seconds / _OCCUPANCY_MEMORY_S, 1)
    occupancy = np.maximum(state["occupancy"], above * _RECENT_WEIGHT)[members]
    # A faint target never gathers lasting evidence, but it keeps coming back to one cell.
    usual = np.sort(occupancy)[:, size // 4, None] if size >= _CROWD_CELLS else 0
    resident = occupancy > _OCCUPIED_SHARE + 3 * usual

    state["since_onset_s"] += seconds
    if not lasting.any():
        return np.broadcast_to(resident, (len(faint), *members.shape))
    near = _with_neighbours(lasting)
    state["since_onset_s"][(lasting[1:] & ~near[:-1]).any(axis=0)] = 0
    onsets = (state["since_onset_s"][members] < _ONSET_MEMORY_S).sum(axis=1, keepdims=True)
    restless = onsets >= max(_ONSET_SHARE * size, _CROWD_CELLS)
    filled = above[members].sum(axis=1, keepdims=True) >= max(_FILLED_SHARE * size, _CROWD_CELLS)
    return resident | (near[:, members] & ~(restless | filled))


def near_targets(scores: Array, grid: WindowGrid, evidence: float) -> Array:
    """Offline, (window, cell): True where `evidence` lasts, and just before, after and beside that."""
    span = windows_in(_EVIDENCE_S, grid)
    lasting = lasting_evidence(scores, FAINT_SCORE, grid, {}) > evidence
    padded = np.pad(_with_neighbours(lasting), ((span, span), (0, 0)))
    return np.asarray(sliding_window_view(padded, 2 * span + 1, axis=0).any(axis=-1))


def _with_neighbours(marked: Array) -> Array:
    widened = marked.copy()
    widened[:, 1:] |= marked[:, :-1]
    widened[:, :-1] |= marked[:, 1:]
    return widened

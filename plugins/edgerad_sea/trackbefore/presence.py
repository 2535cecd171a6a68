"""Where targets are, judged from the scores, so that the threshold does not learn them as clutter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.neighbourhoods import Groups, cells_a_hop, recent_area, windows_in

FAINT_SCORE = 2.0  # log odds that plain clutter seldom passes
_EVIDENCE_S = 4.0  # evidence is the area of the score above a level, over this long
_TARGET_EVIDENCE = 0.8  # log odds times seconds that mark a target
_TARGET_SCORE = 7.0  # marks one whatever the evidence, or a target once learned as clutter would stay so
# A faint target never gathers that evidence, but it keeps coming back to one cell.
_OCCUPANCY_MEMORY_S = 30.0  # of the share of a cell's scores that are above the faint level
_RECENT_WEIGHT = 0.6  # the latest seconds count for this much on their own, so a newcomer is seen at once
_OCCUPIED_SHARE = 0.2  # a target is where that share is this far above...
_USUAL_OCCUPANCIES = 3.0  # ...this many times the lower quartile of its group
# Targets are few and seldom born, so what springs up all over a group of cells, or fills it, is the sea.
_ONSET_MEMORY_S = 48.0  # how long a cell counts as one where something sprang up
_ONSET_SHARE, _FILLED_SHARE = 0.35, 0.75  # of a group's cells
_CROWD_CELLS = 8  # fewer cells than this are never "all over"


def begin(grid: WindowGrid, state: State) -> None:
    state["occupancy"] = np.zeros(grid.cell_count)
    state["since_onset_s"] = np.full(grid.cell_count, np.inf)


def lasting_evidence(scores: Array, level: Array | float, grid: WindowGrid, state: State) -> Array:
    """(window, cell): the area of the score above `level` in the last few seconds, in log odds x seconds."""
    return recent_area(scores - level, _EVIDENCE_S, grid, state, "evidence")


def is_plain(scores: Array, evidence: Array) -> Array:
    """Where a target is beyond doubt, if the cell is taken on its own."""
    return (evidence > _TARGET_EVIDENCE) | (scores > _TARGET_SCORE)


def occupied(
    faint: Array, plain: Array, groups: Groups, seconds: float, grid: WindowGrid, state: State
) -> Array:
    """(window, group, member): where a target is, given the faint scores and the plain ones of `seconds`."""
    members, size = groups.members, groups.members.shape[1]
    above = faint.sum(axis=0) / len(faint)
    state["occupancy"] += (above - state["occupancy"]) * min(seconds / _OCCUPANCY_MEMORY_S, 1)
    occupancy = np.maximum(state["occupancy"], above * _RECENT_WEIGHT)[members]
    usual = np.sort(occupancy)[:, size // 4, None] if size >= _CROWD_CELLS else 0
    resident = occupancy > _OCCUPIED_SHARE + _USUAL_OCCUPANCIES * usual

    state["since_onset_s"] += seconds
    if not plain.any():
        return np.broadcast_to(resident, (len(faint), *members.shape))
    near = _with_neighbours(plain, cells_a_hop(grid))
    state["since_onset_s"][(plain[1:] & ~near[:-1]).any(axis=0)] = 0
    onsets = (state["since_onset_s"][members] < _ONSET_MEMORY_S).sum(axis=1, keepdims=True)
    everywhere = onsets >= max(_ONSET_SHARE * size, _CROWD_CELLS)
    filled = above[members].sum(axis=1, keepdims=True) >= max(_FILLED_SHARE * size, _CROWD_CELLS)
    return resident | (near[:, members] & ~(everywhere | filled))


def near_targets(scores: Array, grid: WindowGrid, evidence: float) -> Array:
    """Offline, (window, cell): True where `evidence` lasts, and just before, after and beside that."""
    span = windows_in(_EVIDENCE_S, grid)
    lasting = lasting_evidence(scores, FAINT_SCORE, grid, {}) > evidence
    padded = np.pad(_with_neighbours(lasting, cells_a_hop(grid)), ((span, span), (0, 0)))
    return np.asarray(sliding_window_view(padded, 2 * span + 1, axis=0).any(axis=-1))


def _with_neighbours(marked: Array, reach: int) -> Array:
    widened = marked.copy()
    for cells in range(1, reach + 1):
        widened[:, cells:] |= marked[:, :-cells]
        widened[:, :-cells] |= marked[:, cells:]
    return widened

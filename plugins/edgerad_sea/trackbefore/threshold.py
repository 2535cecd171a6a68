"""A threshold that follows the sea, learned from cells that hold no target."""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore import tail
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, renewal_s, step_s, stretches, windows_in

GROUP_CELLS = 64
_LEAST_BAR = 2.0  # log odds that plain clutter passes about once in a hundred windows
_BAR_CHANCE = 0.001
_EVIDENCE_S = 4.0
_TARGET_EVIDENCE = 1.5  # log odds times seconds above the bar
_WAIT_S = 2.0  # a score is learned this late, when it is known whether it began a target
_CROWDED_SHARE, _CROWDED_CELLS = 0.75, 8
_OCCUPANCY_MEMORY_S, _OCCUPIED_SHARE = 30.0, 0.2


def adapt(scores: Array, grid: WindowGrid, pfa: float, prior: Array, state: State) -> tuple[Array, Array]:
    """Scores (window, cell) -> the threshold, and the lasting evidence of a target, each of that shape.

    The lasting evidence is the area of the score above a bar over the last few seconds. The bar does not
    depend on `pfa`.
    """
    if "age" not in state:
        _begin(grid, pfa, prior, state)
    age, wait = int(state["age"]), windows_in(_WAIT_S, grid)
    thresholds, evidence = np.empty_like(scores), np.empty(scores.shape)
    for stretch, renews in stretches(age, len(scores), windows_in(renewal_s(grid), grid)):
        if renews and len(state["waiting"]) > wait:
            _learn(wait, step_s(grid), state)
            _set_levels(pfa, prior, state)
        thresholds[stretch] = state["threshold"]
        evidence[stretch] = area = _lasting_evidence(scores[stretch], step_s(grid), state)
        state["most_evidence"] = np.maximum(state["most_evidence"], area.max(axis=0))
        state["waiting"] = np.concatenate([state["waiting"], scores[stretch]])
    state["age"] = np.array(age + len(scores))
    return thresholds, evidence


def near_targets(scores: Array, grid: WindowGrid, evidence: float = _TARGET_EVIDENCE) -> Array:
    """Offline, (window, cell): True where a target lasts, and just before it, after it and beside it."""
    span = windows_in(_EVIDENCE_S, grid)
    state = {"totals": np.zeros((span, grid.cell_count)), "bar": np.array(_LEAST_BAR)}
    lasting = _lasting_evidence(scores, step_s(grid), state) > evidence
    padded = np.pad(_with_neighbours(lasting), ((span, span), (0, 0)))
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * span + 1, axis=0).any(axis=-1)


def _begin(grid: WindowGrid, pfa: float, prior: Array, state: State) -> None:
    cells = grid.cell_count
    state["age"] = np.array(0)
    state["tally"] = np.zeros((2, len(cell_groups(cells, GROUP_CELLS).members), len(prior)))
    state["totals"] = np.zeros((windows_in(_EVIDENCE_S, grid), cells))
    state["waiting"] = np.empty((0, cells), np.float32)
    state["most_evidence"], state["occupancy"] = np.zeros((2, cells))
    _set_levels(pfa, prior, state)


def _lasting_evidence(scores: Array, seconds: float, state: State) -> Array:
    totals = state["totals"]
    span = len(totals)
    totals = np.concatenate([totals, np.fmax(scores - state["bar"], 0)])
    np.cumsum(totals[span - 1 :], axis=0, out=totals[span - 1 :])
    state["totals"] = totals[-span:]
    return (totals[span:] - totals[:-span]) * seconds


def _learn(wait: int, seconds: float, state: State) -> None:
    """Tally the scores that have waited long enough, leaving out cells that hold a target."""
    waiting = state["waiting"]
    scores, state["waiting"] = waiting[:-wait], waiting[-wait:]
    members = cell_groups(scores.shape[1], GROUP_CELLS).members
    clear = ~_target_cells(waiting, len(scores) * seconds, members, state)
    grouped = scores[:, members]
    tail.learn(state["tally"], grouped, clear & ~np.isnan(grouped), len(scores) * seconds)


def _target_cells(scores: Array, seconds: float, members: Array, state: State) -> Array:
    """(group, member): cells with lasting evidence, or with a faint target that keeps coming back."""
    above = (scores > state["bar"]).sum(axis=0) / len(scores)
    faint = (scores > _LEAST_BAR).sum(axis=0) / len(scores)
    state["occupancy"] += (faint - state["occupancy"]) * min(seconds / _OCCUPANCY_MEMORY_S, 1)
    occupancy = state["occupancy"][members]
    lasting = state["most_evidence"] > _TARGET_EVIDENCE
    targets = _with_neighbours(lasting)[members]
    state["most_evidence"] = np.zeros(len(lasting))
    size = members.shape[1]
    if size < _CROWDED_CELLS:
        return targets | (occupancy > _OCCUPIED_SHARE)
    targets |= occupancy > _OCCUPIED_SHARE + 3 * np.sort(occupancy)[:, size // 4, None]
    # What fills a whole group is the sea, whatever it looks like.
    return targets & (above[members].sum(axis=1, keepdims=True) < _CROWDED_SHARE * size)


def _with_neighbours(marked: Array) -> Array:
    widened = marked.copy()
    widened[..., 1:] |= marked[..., :-1]
    widened[..., :-1] |= marked[..., 1:]
    return widened


def _set_levels(pfa: float, prior: Array, state: State) -> None:
    groups = cell_groups(len(state["occupancy"]), GROUP_CELLS)
    threshold, bar = tail.levels_passed_with((pfa, _BAR_CHANCE), state["tally"], prior)[:, groups.of_cell]
    state["threshold"], state["bar"] = threshold, np.maximum(bar, _LEAST_BAR)

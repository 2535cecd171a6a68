"""A threshold that follows the sea, learned from cells that hold neither a target nor land."""

import math

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore import tail
from edgerad_sea.trackbefore.neighbourhoods import (
    GROUP_CELLS,
    LATELY_S,
    OUTVOTING_CELLS,
    groups_of,
    renewal_windows,
    step_s,
    stretches,
    windows_in,
)

_EVIDENCE_S = 4.0  # evidence is the area of the score above the confirming level, over this long
# The confirming level is the one that clutter passes with this chance, and at least this score.
_CONFIRMING_CHANCE, LEAST_CONFIRMING_SCORE = 0.001, 4.5
_SETTLING_SCORES = 1500  # until about this many have been learned, the threshold aims at half of `pfa`
_TARGET_EVIDENCE = 0.8  # log odds times seconds that mark a target
# Targets are seldom born, so what springs up within this time in this share of a group is the sea.
_CROWD_S, _CROWD_SHARE = 48.0, 0.25


def adapt(
    scores: Array, land: Array, grid: WindowGrid, pfa: float, prior: Array, state: State
) -> tuple[Array, Array]:
    """Scores (window, cell) -> the threshold, and the lasting evidence of a target, each of that shape."""
    if "age" not in state:
        state["age"] = np.array(0)
        state["tally"] = np.zeros((2, len(groups_of(grid).members), len(prior)))
        state["unborn_s"] = np.full(grid.cell_count, np.inf)
        state["waiting"], state["targets"] = scores[:0], land[:0]
    age, wait = int(state["age"]), windows_in(LATELY_S, grid)
    thresholds, evidence = np.empty_like(scores), np.empty(scores.shape)
    for rows, renews in stretches(age, len(scores), renewal_windows(grid)):
        if learns := renews and len(state["waiting"]) > wait:
            _learn(wait, grid, state)
        if learns or state.get("pfa") != pfa:
            _set_levels(pfa, prior, age + rows.start - len(state["waiting"]), grid, state)
        thresholds[rows] = state["threshold"]
        evidence[rows] = lasting_evidence(scores[rows], state["confirming_score"], grid, state)
        at_sea = np.where(land[rows], np.float32(np.nan), scores[rows])
        state["waiting"] = np.concatenate([state["waiting"], at_sea])
        state["targets"] = np.concatenate([state["targets"], evidence[rows] > _TARGET_EVIDENCE])
        evidence[rows] *= scores[rows] > state["confirming_score"]  # or a wake would confirm a false alarm
    state["age"] += len(scores)
    return thresholds, evidence


def lasting_evidence(scores: Array, level: Array | float, grid: WindowGrid, state: State) -> Array:
    """(window, cell): the area of the score above `level` in the last few seconds, in log odds x seconds."""
    above = np.fmax(scores - level, 0)
    return recent_sum(above, windows_in(_EVIDENCE_S, grid), state, "evidence") * step_s(grid)


def near_targets(scores: Array, grid: WindowGrid, evidence: float = _TARGET_EVIDENCE) -> Array:
    """Offline, (window, cell): True where `evidence` lasts, and just before and beside that."""
    lasting = _with_neighbours(lasting_evidence(scores, LEAST_CONFIRMING_SCORE, grid, {}) > evidence)
    return recent_sum(lasting[::-1].astype(int), windows_in(_EVIDENCE_S, grid), {}, "later")[::-1] > 0


def _learn(wait: int, grid: WindowGrid, state: State) -> None:
    """Tally the scores that have waited long enough, but none of a target or its neighbours.

    A score waits until it is known whether it began a target.
    """
    waiting, targets, members = state["waiting"], state["targets"], groups_of(grid).members
    state["waiting"], state["targets"] = waiting[-wait:], targets[-wait:]
    scores, near = waiting[:-wait, members], _with_neighbours(targets)
    born = targets[1:] & ~_with_neighbours(_with_neighbours(near))[:-1]
    born[:, 1:] &= ~targets[1:, :-1]
    state["unborn_s"] = np.where(born.any(axis=0), 0, state["unborn_s"] + len(scores) * step_s(grid))
    births = (state["unborn_s"][members] < _CROWD_S).sum(axis=1, keepdims=True)
    near = (near[:-wait] | near[wait:])[:, members] & (
        births < max(_CROWD_SHARE * members.shape[1], 2 * OUTVOTING_CELLS)
    )
    tail.learn(state["tally"], scores, ~(near | np.isnan(scores)), len(scores) * step_s(grid))


def _set_levels(pfa: float, prior: Array, learned: int, grid: WindowGrid, state: State) -> None:
    groups = groups_of(grid)
    # A level set from few scores is passed more often than intended, so begin on the safe side.
    learned *= groups.members.shape[1]
    chances = pfa * max(learned / (learned + _SETTLING_SCORES), 0.5), _CONFIRMING_CHANCE
    threshold, confirming = tail.levels_passed_with(chances, state["tally"], prior)[:, groups.of_cell]
    # More cells raise the least score, so that false tracks come no more often.
    least = LEAST_CONFIRMING_SCORE + math.log(max(grid.cell_count / GROUP_CELLS, 1)) / 2
    # After a quiet spell, any spike would pass a threshold that had followed the scores all the way down.
    lowest = tail.levels_passed_with([math.sqrt(pfa)], 0 * state["tally"][:, :1], prior)
    state["pfa"], state["threshold"] = np.array(pfa), np.maximum(threshold, lowest[0])
    state["confirming_score"] = np.maximum(confirming, least)


def _with_neighbours(marked: Array) -> Array:
    widened = marked.copy()
    widened[:, 1:] |= marked[:, :-1]
    widened[:, :-1] |= marked[:, 1:]
    return widened

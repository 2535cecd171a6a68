"""A threshold that follows the sea, learned from cells that hold no target."""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore import presence, tail
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, renewal_s, step_s, stretches, windows_in

_GROUP_CELLS = 64
_LEAST_BAR, _BAR_CHANCE = 3.5, 0.001
_FAINT_CHANCE = 0.01
_DECADE_CHANCES, _PLAIN_DECADE = (0.003, 0.03), 0.5  # log odds between the two levels, in plain clutter
_MOST_ROUGHNESS = 16.0
_SETTLING_SCORES = 1500
_WAIT_S = 2.0  # a score is learned this late, when it is known whether it began a target


def adapt(scores: Array, grid: WindowGrid, pfa: float, prior: Array, state: State) -> tuple[Array, Array]:
    """Scores (window, cell) -> the threshold, and the lasting evidence of a target, each of that shape.

    Evidence counts above a bar, and for less in a sea with a long tail. Neither depends on `pfa`.
    """
    if "age" not in state:
        _begin(grid, prior, state)
    if state.get("pfa") != pfa:
        _set_levels(pfa, prior, state)
    age, wait, window_s = int(state["age"]), windows_in(_WAIT_S, grid), step_s(grid)
    thresholds, evidence = np.empty_like(scores), np.empty(scores.shape)
    for stretch, renews in stretches(age, len(scores), windows_in(renewal_s(grid), grid)):
        if renews and len(state["waiting"]) > wait:
            _learn(wait, window_s, state)
            _set_levels(pfa, prior, state)
        thresholds[stretch] = state["threshold"]
        area = presence.lasting_evidence(scores[stretch], state["bar"], grid, state)
        evidence[stretch] = area / state["roughness"]
        state["waiting"] = np.concatenate([state["waiting"], scores[stretch]])
        state["lasting"] = np.concatenate([state["lasting"], presence.lasts(scores[stretch], area)])
    state["age"] = np.array(age + len(scores))
    return thresholds, evidence


def _begin(grid: WindowGrid, prior: Array, state: State) -> None:
    cells = grid.cell_count
    presence.begin(grid, state)
    state["age"], state["learned"] = np.array(0), np.array(0)
    state["tally"] = np.zeros((2, len(cell_groups(cells, _GROUP_CELLS).members), len(prior)))
    state["waiting"], state["lasting"] = np.empty((0, cells), np.float32), np.empty((0, cells), bool)


def _learn(wait: int, window_s: float, state: State) -> None:
    """Tally the scores that have waited long enough."""
    waiting, lasting = state["waiting"], state["lasting"]
    state["waiting"], state["lasting"] = waiting[-wait:], lasting[-wait:]
    members = cell_groups(waiting.shape[1], _GROUP_CELLS).members
    scores = waiting[:-wait, members]
    state["learned"] += len(scores)
    seconds = len(scores) * window_s
    occupied = presence.occupied(waiting > state["faint"], lasting, members, seconds, state)
    tail.learn(state["tally"], scores, ~(occupied[:-wait] | occupied[wait:] | np.isnan(scores)), seconds)


def _set_levels(pfa: float, prior: Array, state: State) -> None:
    groups = cell_groups(state["waiting"].shape[1], _GROUP_CELLS)
    # A level set from few scores is passed more often than intended, so begin on the safe side.
    learned = float(state["learned"]) * groups.members.shape[1]
    settled = max(learned / (learned + _SETTLING_SCORES), 0.5)
    chances = (pfa * settled, _BAR_CHANCE, _FAINT_CHANCE, *_DECADE_CHANCES)
    levels = tail.levels_passed_with(chances, state["tally"], prior)
    threshold, bar, faint, rare, common = levels[:, groups.of_cell]
    state["pfa"], state["threshold"] = np.array(pfa), threshold
    state["bar"], state["faint"] = np.maximum(bar, _LEAST_BAR), np.minimum(faint, presence.FAINT_SCORE)
    # Where the tail is longer, clutter's excursions are both higher and longer.
    state["roughness"] = np.minimum(np.maximum((rare - common) / _PLAIN_DECADE, 1) ** 2, _MOST_ROUGHNESS)

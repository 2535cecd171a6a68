"""A threshold that follows the sea, learned from cells that hold neither a target nor land."""

import math

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore import presence, tail
from edgerad_sea.trackbefore.land import is_land
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, renewal_s, step_s, stretches, windows_in

_GROUP_CELLS = 64  # these share one distribution of scores
_WAIT_S = 2.0  # a score is learned this late, when it is known whether it began a target
_SETTLING_SCORES = 1500  # until about this many have been learned, the threshold aims at half of `pfa`
_FAINT_CHANCE = 0.01  # a score that clutter passes with this chance may be a faint target's
# Evidence for a track is counted above the level that clutter passes with this chance, or above this score.
_CONFIRMING_CHANCE, _LEAST_CONFIRMING_SCORE = 0.001, 3.5
_USUAL_CELLS = 64  # n times as many raise that least score by log(n), so false tracks come no more often
# The length of clutter's tail is the step in score between these two chances.
_TAIL_CHANCES = (0.003, 0.03)
_PLAIN_TAIL = 0.5  # that step in plain clutter. Evidence is divided by the square of any excess over it
_MOST_DIVISOR = 16.0  # the most that evidence is divided by, however long the tail


def adapt(scores: Array, grid: WindowGrid, pfa: float, prior: Array, state: State) -> tuple[Array, Array]:
    """Scores (window, cell) -> the threshold, and the lasting evidence of a target, each of that shape.

    The evidence counts for less in a sea with a long tail. It does not depend on `pfa`.
    """
    if "age" not in state:
        _begin(grid, prior, state)
    if state.get("pfa") != pfa:
        _set_levels(pfa, prior, state)
    age, wait = int(state["age"]), windows_in(_WAIT_S, grid)
    thresholds, evidence = np.empty_like(scores), np.empty(scores.shape)
    at_sea = np.where(is_land(grid), np.float32(np.nan), scores)
    for stretch, renews in stretches(age, len(scores), windows_in(renewal_s(grid), grid)):
        if renews and len(state["waiting"]) > wait:
            _learn(wait, grid, state)
            _set_levels(pfa, prior, state)
        thresholds[stretch] = state["threshold"]
        area = presence.lasting_evidence(scores[stretch], state["confirming_score"], grid, state)
        evidence[stretch] = area / state["tail_divisor"]
        state["waiting"] = np.concatenate([state["waiting"], at_sea[stretch]])
        state["plain"] = np.concatenate([state["plain"], presence.is_plain(scores[stretch], area)])
    state["age"] = np.array(age + len(scores))
    return thresholds, evidence


def _begin(grid: WindowGrid, prior: Array, state: State) -> None:
    cells = grid.cell_count
    presence.begin(grid, state)
    state["age"], state["learned"] = np.array(0), np.array(0)
    state["tally"] = np.zeros((2, len(cell_groups(cells, _GROUP_CELLS).members), len(prior)))
    state["waiting"], state["plain"] = np.empty((0, cells), np.float32), np.empty((0, cells), bool)


def _learn(wait: int, grid: WindowGrid, state: State) -> None:
    """Tally the scores that have waited long enough."""
    waiting, plain = state["waiting"], state["plain"]
    state["waiting"], state["plain"] = waiting[-wait:], plain[-wait:]
    groups = cell_groups(grid.cell_count, _GROUP_CELLS)
    scores = waiting[:-wait, groups.members]
    state["learned"] += len(scores)
    seconds = len(scores) * step_s(grid)
    occupied = presence.occupied(waiting > state["faint_score"], plain, groups, seconds, grid, state)
    tail.learn(state["tally"], scores, ~(occupied[:-wait] | occupied[wait:] | np.isnan(scores)), seconds)


def _set_levels(pfa: float, prior: Array, state: State) -> None:
    cells = state["waiting"].shape[1]
    groups = cell_groups(cells, _GROUP_CELLS)
    # A level set from few scores is passed more often than intended, so begin on the safe side.
    learned = float(state["learned"]) * groups.members.shape[1]
    settled = max(learned / (learned + _SETTLING_SCORES), 0.5)
    chances = (pfa * settled, _CONFIRMING_CHANCE, _FAINT_CHANCE, *_TAIL_CHANCES)
    levels = tail.levels_passed_with(chances, state["tally"], prior)
    threshold, confirming, faint, rare, common = levels[:, groups.of_cell]
    state["pfa"], state["threshold"] = np.array(pfa), threshold
    least = _LEAST_CONFIRMING_SCORE + math.log(max(cells / _USUAL_CELLS, 1))
    state["confirming_score"] = np.maximum(confirming, least)
    state["faint_score"] = np.minimum(faint, presence.FAINT_SCORE)
    # Where the tail is longer, clutter's excursions are both higher and longer.
    state["tail_divisor"] = np.clip((rare - common) / _PLAIN_TAIL, 1, math.sqrt(_MOST_DIVISOR)) ** 2

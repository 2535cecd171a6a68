"""The running distribution of clutter's scores, far into its tail.

The chance of passing a level is a product of steps: of the scores that reached one level, the share
that reached the next. A visit is a score that reaches a step, and each step remembers its own
last few hundred. Low steps therefore follow the sea within seconds and move the whole tail with them,
while high steps keep hours of rare events.
"""

from collections.abc import Sequence

import numpy as np

from edgerad import Array

# Levels lie closest where clutter's scores do: level = sinh(position) / 2.
_FIRST_POSITION, _STEP = -1.5, 1 / 24
LEVELS = np.sinh(np.arange(_FIRST_POSITION, 4.2, _STEP)) / 2
_PRIOR_VISITS = 6.0  # the weight of the model's calibration in each step, as a number of scores
_REMEMBERED_VISITS = 500.0  # a step forgets by 1/e when this many scores have reached it...
_SHORTEST_MEMORY_S, _LONGEST_MEMORY_S = 10.0, 7200.0  # ...but neither sooner nor later than this
_CHANCES = (0.5, 0.2, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001)  # at which a model records the levels
_LEAST_EXCEEDANCES = 100  # a level is recorded only if this many scores passed it


def summarise(scores: Array) -> dict[str, list[float]]:
    """Clutter's scores as the levels that they pass with a few chances, as far as the data can tell."""
    chances = [p for n, p in enumerate(_CHANCES) if n < 3 or p * scores.size >= _LEAST_EXCEEDANCES]
    return {"chances": chances, "levels": np.quantile(scores, 1 - np.array(chances)).tolist()}


def prior_steps(chances: Sequence[float], levels: Sequence[float]) -> Array:
    """The steps, (level,), of a summary. Beyond its end the tail is taken to be exponential."""
    logs = np.log(chances)
    knots = np.clip(levels, LEVELS[1], LEVELS[-1] - 1) + 1e-3 * np.arange(len(levels))
    slope = (logs[-1] - logs[-3]) / max(knots[-1] - knots[-3], _STEP)
    last = logs[-1] + slope * (LEVELS[-1] - knots[-1])
    return np.exp(np.diff(np.interp(LEVELS, [LEVELS[0], *knots, LEVELS[-1]], [0, *logs, last])))


def learn(tally: Array, scores: Array, counted: Array, seconds: float) -> None:
    """Add the counted scores, (window, group, member), to the tally, (visits or passes, group, step)."""
    groups = scores.shape[1]
    reached = np.clip((np.arcsinh(2 * scores) - _FIRST_POSITION) / _STEP, 0, len(LEVELS) - 1)
    slots = (reached + np.arange(groups)[:, None] * len(LEVELS))[counted].astype(np.intp)
    counts = np.bincount(slots, minlength=groups * len(LEVELS)).reshape(groups, -1)
    visits = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    forgetting = np.minimum(visits[:, :-1] / _REMEMBERED_VISITS, seconds / _SHORTEST_MEMORY_S)
    tally *= np.exp(-seconds / _LONGEST_MEMORY_S - forgetting)
    tally[0] += visits[:, :-1]
    tally[1] += visits[:, 1:]


def levels_passed_with(chances: Sequence[float], tally: Array, prior: Array) -> Array:
    """(chance, group): the score that clutter passes with each chance."""
    visits, passes = tally
    falls = np.log((visits + _PRIOR_VISITS) / (passes + _PRIOR_VISITS * prior))
    rarity = -np.log(chances)
    return np.transpose([np.interp(rarity, fallen, LEVELS[1:]) for fallen in falls.cumsum(axis=1)])

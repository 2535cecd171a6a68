"""Rates, with intervals that allow for neighbouring frames being alike."""

from collections.abc import Callable, Hashable

import numpy as np

from edgerad.core import Array, Estimate

RESAMPLES = 1000  # of the bootstrap
JACKKNIFE_GROUPS = 100  # the most parts that a jackknife leaves out in turn
LEAST_SKILL = 0.1  # always required, since a useless fit often gets nearly this far by chance
SURE_SKILL = 0.25  # always enough, however few the examples
STANDARD_ERRORS = 1.645  # the usual one-sided test at 5%
NO_SKILL = "it is no better than chance"
_Z = 1.96  # standard deviations that hold 95% of a normal distribution


def block_rate(successes: Array, trials: Array) -> Estimate:
    """A rate from its counts in each block, with a bootstrap interval over whole blocks.

    It is never narrower than Wilson's interval, as a bootstrap of no events would claim certainty.
    """
    plain = rate(successes.sum().item(), int(trials.sum()))
    if plain.low is None or plain.high is None:
        return plain
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(trials), size=len(trials)) for _ in range(RESAMPLES))
    rates = [successes[pick].sum() / total for pick in picks if (total := trials[pick].sum())]
    low, high = np.quantile(rates, (0.025, 0.975)).tolist()
    return Estimate(plain.value, min(low, plain.low), max(high, plain.high))


def rate(successes: float, trials: int) -> Estimate:
    """A rate of independent trials, with Wilson's interval."""
    if not trials:
        return Estimate()
    centre, scale = successes + _Z**2 / 2, trials + _Z**2
    half = _Z * (successes * (trials - successes) / trials + _Z**2 / 4) ** 0.5
    value = successes / trials
    return Estimate(
        value, min(value, max(0, (centre - half) / scale)), max(value, min(1, (centre + half) / scale))
    )


def jackknifed(measure: Callable[[Array], float], count: int) -> dict[Hashable, tuple[float, float]]:
    """Tallies for a measure that is no simple rate: their mean is the measure, and their spread its error.

    `measure` takes a flag for each of `count` inputs. These are Tukey's pseudo-values, for groups of them.
    """
    groups = np.random.default_rng(0).permutation(count) % JACKKNIFE_GROUPS
    without = np.array([measure(groups != group) for group in np.unique(groups)])
    values = measure(groups >= 0) + (len(without) - 1) * (without.mean() - without)
    return {group: (value, 1) for group, value in enumerate(values.tolist())}


def calibration_error(confidence: Array, right: Array, bins: int = 15) -> float:
    """The expected gap between confidence and accuracy, over equal bins of confidence."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(right))


def beats_chance(found: float, chance: float, standard_error: float) -> bool:
    """For a figure that is 1 at best. Skill is the share of the way that it has come from chance to 1."""
    needed = min(max(LEAST_SKILL, STANDARD_ERRORS * standard_error / (1 - chance)), SURE_SKILL)
    return (found - chance) / (1 - chance) >= needed

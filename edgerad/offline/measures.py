"""The sea paper's measures, with intervals that allow for neighbouring windows being alike."""

from collections.abc import Callable

import numpy as np

from edgerad.data.arrays import Array
from edgerad.support.tables import Estimate

RESAMPLES = 1000
_Z = 1.96

# Each measure as (successes, trials), from hits, misses, false alarms and quiet clutter windows.
MEASURES: dict[str, Callable[[Array, Array, Array, Array], tuple[Array, Array]]] = {
    "pd": lambda hit, miss, alarm, quiet: (hit, hit + miss),
    "pf": lambda hit, miss, alarm, quiet: (alarm, alarm + quiet),
    "accuracy": lambda hit, miss, alarm, quiet: (hit + quiet, hit + miss + alarm + quiet),
    "precision": lambda hit, miss, alarm, quiet: (hit, hit + alarm),
    "f1": lambda hit, miss, alarm, quiet: (2 * hit, 2 * hit + miss + alarm),
}


def detection_measures(blocks: Array) -> dict[str, Estimate]:
    """From (block, 4) counts of hits, misses, false alarms and quiet clutter windows."""
    return {name: block_rate(*measure(*blocks.T)) for name, measure in MEASURES.items()}


def block_rate(successes: Array, trials: Array) -> Estimate:
    """A rate from its counts in each block, with a bootstrap interval over whole blocks.

    It is never narrower than Wilson's interval, as a bootstrap of no events would claim certainty.
    """
    plain = rate(int(successes.sum()), int(trials.sum()))
    if plain.low is None or plain.high is None:
        return plain
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(trials), size=len(trials)) for _ in range(RESAMPLES))
    rates = [successes[pick].sum() / total for pick in picks if (total := trials[pick].sum())]
    low, high = np.quantile(rates, (0.025, 0.975)).tolist()
    return Estimate(plain.value, min(low, plain.low), max(high, plain.high))


def rate(successes: int, trials: int) -> Estimate:
    """A rate of independent trials, with Wilson's interval."""
    if not trials:
        return Estimate()
    centre, scale = successes + _Z**2 / 2, trials + _Z**2
    half = _Z * (successes * (trials - successes) / trials + _Z**2 / 4) ** 0.5
    value = successes / trials
    return Estimate(
        value, min(value, max(0, (centre - half) / scale)), max(value, min(1, (centre + half) / scale))
    )


def separability(target: Array, clutter: Array) -> float:
    """G = trace(Sw^-1 Sb), of (row, feature) samples, with the two classes weighted equally."""
    within = sum(np.atleast_2d(np.cov(rows, rowvar=False, bias=True)) for rows in (target, clutter)) / 2
    half_way = (target.mean(0, np.float64) - clutter.mean(0, np.float64)) / 2
    return float(half_way @ np.linalg.pinv(within) @ half_way)


def detection_curve(target: Array, clutter: Array, false_alarm_rates: Array) -> Array:
    """Pd when the threshold is moved to give each false-alarm rate. An unscored target is a miss."""
    thresholds = np.quantile(clutter[np.isfinite(clutter)], 1 - false_alarm_rates, method="higher")
    return np.array([np.mean(target > threshold) for threshold in thresholds])


def calibration_error(confidence: Array, right: Array, bins: int = 15) -> float:
    """The expected gap between confidence and accuracy, over equal bins of confidence."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(right))

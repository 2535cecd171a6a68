"""Rates and leads, with intervals that allow for neighbouring frames being alike."""

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.support.tables import Estimate

RESAMPLES = 1000  # of the bootstrap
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


def paired_lead(ahead: Array, behind: Array) -> Estimate:
    """How far one rate is above another, from (block, 2) successes and trials on the same blocks.

    What makes a block hard for both cancels. The interval is Student's, as blocks may be few.
    """
    from scipy.special import stdtrit

    rates = [blocks[:, 0].sum() / blocks[:, 1].sum() for blocks in (ahead, behind)]
    lead, count = float(rates[0] - rates[1]), len(ahead)
    if count < 2:
        return Estimate(lead, -1.0, 1.0)
    errors = [
        (b[:, 0] - rate * b[:, 1]) / b[:, 1].sum() for b, rate in zip((ahead, behind), rates, strict=True)
    ]
    half = float(stdtrit(count - 1, 0.975) * np.sqrt(count) * np.std(errors[0] - errors[1], ddof=1))
    return Estimate(lead, max(lead - half, -1.0), min(lead + half, 1.0))


def calibration_error(confidence: Array, right: Array, bins: int = 15) -> float:
    """The expected gap between confidence and accuracy, over equal bins of confidence."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(right))

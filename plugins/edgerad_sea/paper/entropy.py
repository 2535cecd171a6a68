"""Entropy in bits, of whole series and in a sliding window. Arrays are float32 (sample, series).

For p = x / sum(x), the entropy -sum(p log p) is log(sum(x)) - sum(x log x) / sum(x). So each x needs only
one logarithm, however many windows it lies in. Callers give it, as `logs`.
"""

import math

import numpy as np

from edgerad import Array
from edgerad_sea.approximate import log2
from edgerad_sea.columns import total


def entropy(values: Array, logs: Array) -> Array:
    """(series,)."""
    return _from_sums(total(values), total(values * logs))


def sliding_entropy(values: Array, logs: Array, width: int, step: int) -> Array:
    """Equations 3 and 10: (window, series), for a window that overhangs both ends.

    At step 1 there are L + width - 1 windows. `width` and `step` are powers of two, and the step shrinks
    until it divides the length.
    """
    step = math.gcd(step, width, len(values))
    return _from_sums(_sliding_sum(values, width, step), _sliding_sum(values * logs, width, step))


def _from_sums(sums: Array, weighted_logs: Array) -> Array:
    return log2(sums) - weighted_logs / sums


def _sliding_sum(values: Array, width: int, step: int) -> Array:
    """Sums of `step` samples, doubled in width until they span the window.

    Differences of a running total would lose a weak bin that follows a strong one.
    """
    sums = total(values.reshape(-1, step, values.shape[1])) if step > 1 else values
    shift = 1
    while shift * step < width:
        wider = np.empty((len(sums) + shift, sums.shape[1]), np.float32)
        wider[:shift], wider[-shift:] = sums[:shift], sums[-shift:]
        np.add(sums[shift:], sums[:-shift], out=wider[shift:-shift])
        sums, shift = wider, 2 * shift
    return sums

"""Entropies down the first axis of float32 (sample, series) arrays, in bits."""

import math
from functools import lru_cache

import numpy as np

from edgerad import Array


def total(values: Array) -> Array:
    """Sum (..., sample, series) over its samples, three times as fast as `np.sum` does."""
    return _ones(values.shape[-2]) @ values


def entropy(sums: Array, weighted_logs: Array) -> Array:
    """-sum(p log p) for p = x / sum(x), given sum(x) and sum(x log x). It overwrites both."""
    weighted_logs /= sums
    np.log2(sums, out=sums)
    sums -= weighted_logs
    return sums


def sliding_sum(values: Array, width: int, step: int) -> Array:
    """Sums of `width` samples, one every `step`, overhanging both ends: L + width - 1 at step 1.

    Both are powers of two. The step shrinks until it divides the width and the length.
    """
    step = math.gcd(step, width, len(values))
    blocks, span = len(values) // step, width // step
    sums = np.zeros((blocks + 2 * (span - 1), values.shape[1]), np.float32)
    inner = sums[span - 1 : span - 1 + blocks]
    if step == 1:
        inner[:] = values
    else:
        np.matmul(_ones(step), values.reshape(blocks, step, -1), out=inner)
    for doubling in range(span.bit_length() - 1):
        sums = sums[1 << doubling :] + sums[: -(1 << doubling)]
    return sums


@lru_cache(maxsize=32)
def _ones(length: int) -> Array:
    return np.ones(length, np.float32)

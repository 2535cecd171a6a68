"""Entropy in bits, of whole series and in a sliding window."""

import math

import numpy as np

from edgerad import Array
from edgerad_sea.columns import total

CACHE_LINE_BYTES = 64


def entropy(sums: Array, weighted_logs: Array) -> Array:
    """-sum(p log p) for p = x / sum(x), given sum(x) and sum(x log x). It overwrites both."""
    weighted_logs /= sums
    np.log2(sums, out=sums)
    sums -= weighted_logs
    return sums


class SlidingEntropy:
    """Equations 3 and 10: the entropy in a window that overhangs both ends, L + width - 1 times at step 1.

    Fill `values` and `logs`, both (sample, series), and call it. It works in three arrays that stay in
    the cache, so a call overwrites these and `scratch`, and filling them overwrites its result.
    `width` and `step` are powers of two. The step shrinks until it divides the width and the length.
    """

    def __init__(self, length: int, series: int, width: int, step: int) -> None:
        self._step = math.gcd(step, width, length)
        self._blocks, self._span = length // self._step, width // self._step
        self._arrays = _aligned(3, self._blocks + 2 * self._span - 1, series)
        self._arrays[:, : self._span] = 0  # what overhangs the start; nothing writes here
        self._inner = self._arrays[:, self._span : self._span + self._blocks]
        self.values, self.logs, self.scratch = self._inner if self._step == 1 else _aligned(3, length, series)

    def __call__(self) -> Array:
        self.logs *= self.values
        if self._step > 1:
            for blocks, samples in zip(self._inner, (self.values, self.logs), strict=False):
                blocks[:] = total(samples.reshape(self._blocks, self._step, -1))
        self._arrays[:2, self._span + self._blocks :] = 0
        values, weighted_logs, spare = self._arrays
        sums, spare = self._sliding_sum(values, spare)
        weighted_sums, _ = self._sliding_sum(weighted_logs, spare)
        return entropy(sums[self._span :], weighted_sums[self._span :])

    def _sliding_sum(self, sums: Array, spare: Array) -> tuple[Array, Array]:
        """Double the width at each pass between the two arrays; return the sums, and the one left free."""
        start = self._span
        for doubling in range(start.bit_length() - 1):
            shift = 1 << doubling
            np.add(sums[start:], sums[start - shift : -shift], out=spare[start:])
            sums, spare = spare, sums
        return sums, spare


def _aligned(*shape: int) -> Array:
    """An empty float32 array that starts a cache line, which NumPy's own do not."""
    size = 4 * math.prod(shape)
    memory = np.empty(size + CACHE_LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE_BYTES :][:size].view(np.float32).reshape(shape)

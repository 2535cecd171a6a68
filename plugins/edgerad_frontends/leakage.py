"""Removes the range sidelobes of the transmitter's leakage, which may be far stronger than any echo."""

import math
from collections.abc import Callable

import numpy as np

from edgerad import Array

_DELAYS = 24  # points across the leakage's span that stand for all of it
# Bins of the main lobe that predict, and cells on each side that are corrected.
_MOST_REFERENCES, _CORRECTED_CELLS = 16, 32
_NEGLIGIBLE = 1e-9  # of the leakage's power: lower sidelobes are left
_RIDGE = 1e-7  # of the leakage's power: what is weaker in the references is taken for other echoes


class Canceller:
    """Predicts each pulse's sidelobes from the leakage's own main lobe, by least squares, and subtracts them.

    It works on one pulse at a time, so it follows leakage that drifts and leaves fixed echoes alone.
    """

    def __init__(
        self, response: Callable[[Array], Array], span: tuple[float, float], guard_bins: float, gate: range
    ) -> None:
        self._corrections: list[tuple[slice, Array]] = []
        if span[1] <= 0:  # the receiver opens after the leakage
            return
        bins = response(np.linspace(*span, _DELAYS))
        count, clear = bins.shape[1], math.ceil(span[1] + guard_bins - 1e-6)
        near = np.linspace(span[0] - guard_bins / 2, span[1] + guard_bins / 3, _MOST_REFERENCES)
        self._references = np.unique(near.round().astype(int)) % count
        self._references = self._references[(self._references < clear) | (self._references >= gate.stop)]
        known = _parts(bins[:, self._references]).astype(np.float64)
        gram = known.T @ known
        solver = np.linalg.solve(gram + _RIDGE * np.trace(gram) * np.eye(len(gram)), known.T)
        # Bins wrap round, so the last cells lie just before the leakage.
        power = (np.abs(bins) ** 2).max(axis=0)
        matter, reach = np.flatnonzero(power > _NEGLIGIBLE * power.max()), _CORRECTED_CELLS * gate.step
        stop = int(matter[matter < min(clear + reach, (clear + count) // 2)].max(initial=0)) + 1
        after = slice(max(clear, gate.start), min(stop, gate.stop))
        start = int(matter[matter >= max(count - reach, stop)].min(initial=count))
        before = slice(max(start, gate.start), gate.stop)
        for cells in (after, before):
            if cells.start < cells.stop:
                self._corrections.append((cells, solver @ _parts(bins[:, cells])))

    def subtract(self, bins: Array) -> None:
        """Correct complex64 (pulse, bin) in place.

        In single precision, a matrix product's rounding would depend on a pulse's place in the batch.
        """
        if self._corrections:
            known = _parts(bins.take(self._references, axis=1)).astype(np.float64)
            for cells, weights in self._corrections:
                corrected = bins[:, cells].view(np.float32)
                corrected -= (known @ weights).astype(np.float32)


def _parts(values: Array) -> Array:
    return np.ascontiguousarray(values).view(np.float32)

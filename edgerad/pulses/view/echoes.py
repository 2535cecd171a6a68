"""The latest pulses, as the page shows them: echo power by range, and one cell's Doppler spectrum."""

from collections import deque
from typing import Any

import numpy as np

from edgerad.core import Array
from edgerad.pulses.data.pulses import Pulses

KEPT_PULSES = 512
SPECTRUM_PULSES = 128
_POWER_PULSES, _POWER_STEP = 128, 8
_LEAST_POWER = 1e-30


class Echoes:
    """One thread adds blocks and asks for power; any may ask for a spectrum."""

    def __init__(self) -> None:
        self._blocks: deque[Pulses] = deque()
        self._offset = np.complex64(0)  # the receiver's, which all cells share

    def add(self, block: Pulses) -> None:
        kept = max(KEPT_PULSES, block.radar.burst_pulses or 0)
        while self._blocks and self._blocks[0].stop_pulse <= block.first_pulse - kept:
            self._blocks.popleft()
        self._blocks.append(block)

    def power_db(self, stop_pulse: int) -> Array | None:
        """(cell,), from a few of the pulses just before `stop_pulse`; None if none of them arrived."""
        samples = self._samples(stop_pulse - _POWER_PULSES, stop_pulse, _POWER_STEP, slice(None))
        if not (known := np.isfinite(samples)).any():
            return None
        counts = known.sum(0)
        means = np.where(known, samples, 0).sum(0)[counts > 0] / counts[counts > 0]
        # The median leaves ships and land aside.
        self._offset = np.complex64(np.median(means.real) + 1j * np.median(means.imag))
        return _decibels(np.square(np.abs(np.where(known, samples - self._offset, 0))).mean(0))

    def spectrum(self, cell: int) -> dict[str, Any] | None:
        """Welch's estimate over the latest pulses, from -PRF/2 upwards."""
        last = self._blocks[-1]
        if last.radar.burst_pulses:
            return self._burst_spectrum(cell, last.radar.burst_pulses, last.stop_pulse)
        first_pulse = last.stop_pulse - KEPT_PULSES
        series = self._samples(first_pulse, last.stop_pulse, 1, slice(cell, cell + 1)).ravel()
        if len(series) < SPECTRUM_PULSES:
            return None
        series = np.where(np.isfinite(series), series - self._offset, 0)
        parts = np.lib.stride_tricks.sliding_window_view(series, SPECTRUM_PULSES)[:: -SPECTRUM_PULSES // 2]
        return _spectrum(cell, parts)

    def _burst_spectrum(self, cell: int, length: int, stop_pulse: int) -> dict[str, Any] | None:
        """From the start of each whole burst, since phase does not carry over a pause."""
        used = min(length, SPECTRUM_PULSES)
        starts = range((stop_pulse - used) // length * length, stop_pulse - KEPT_PULSES - length, -length)
        parts = [self._samples(start, start + used, 1, slice(cell, cell + 1)).ravel() for start in starts]
        whole = [np.nan_to_num(part - self._offset) for part in parts if len(part) == used]
        return _spectrum(cell, np.array(whole)) if whole else None

    def _samples(self, first_pulse: int, stop_pulse: int, step: int, cells: slice) -> Array:
        """Complex (pulse, cell) of the pulses whose numbers are multiples of `step`, NaN where lost."""
        parts = []
        for block in self._blocks.copy():
            start = -(-max(first_pulse, block.first_pulse) // step) * step
            if start < min(stop_pulse, block.stop_pulse):
                rows = slice(start - block.first_pulse, stop_pulse - block.first_pulse, step)
                part = block.iq[rows, cells]
                parts.append(
                    part if block.lost is None else np.where(block.lost[rows, cells, None], np.nan, part)
                )
        if not parts:
            return np.empty((0, 0), np.complex64)
        return np.concatenate(parts, dtype=np.float32).view(np.complex64)[..., 0]


def _spectrum(cell: int, parts: Array) -> dict[str, Any]:
    power = np.square(np.abs(np.fft.fft(parts * np.hanning(parts.shape[1]), norm="ortho"))).mean(0)
    return {"cell": cell, "db": _decibels(np.fft.fftshift(power)).round(1).tolist()}


def _decibels(power: Array) -> Array:
    return 10 * np.log10(np.nan_to_num(power).clip(_LEAST_POWER, 1 / _LEAST_POWER))

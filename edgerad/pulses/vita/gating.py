"""Places the packets of a receiver that keeps only part of each pulse, or that pauses between bursts."""

from typing import NamedTuple, Self

import numpy as np

from edgerad.core import Array
from edgerad.pulses.raw.preprocessor import Preprocessor

LEARNING_PERIODS = 3  # of pulses or bursts, so that a lost packet is not taken for the pause
SLACK_SAMPLES = 2  # how far a timestamp may be off


class Gate(NamedTuple):
    """Times are in samples at the converter's rate. A pulse, and a burst, begins at `origin`."""

    origin: int
    radar: Preprocessor | None = None  # None where the samples follow each other with no pause

    @classmethod
    def learnt(cls, radar: Preprocessor, times: Array, counts: Array) -> Self | None:
        """From packets' times and sample counts: pulses begin after the longest pause. None asks for more."""
        if radar.is_continuous:
            return cls(int(times[0]))
        period = _periods(radar)[0]
        if np.ptp(times) < LEARNING_PERIODS * period:
            return None
        phases = (times - times[0] + SLACK_SAMPLES) % period
        order = np.argsort(phases)
        ends = np.maximum.accumulate((phases + counts)[order])
        pauses = phases[order] - np.append(ends[-1] - period, ends[:-1])
        if pauses.max() <= SLACK_SAMPLES:
            # Either the sender stamps what it stores as if it were continuous, or a packet holds many pulses.
            touch = np.median(np.diff(np.sort(times))) <= counts.max() + SLACK_SAMPLES
            return cls(int(times[0]), None if touch else radar)
        return cls(int(times[order[pauses.argmax()]]), radar)

    def stored(self, times: Array, counts: Array) -> tuple[Array, Array]:
        """Each packet's place among the stored samples, and whether it lies within a pulse."""
        if (radar := self.radar) is None:
            return times - self.origin, np.ones(len(times), bool)
        burst_period, pulse_period = _periods(radar)
        bursts, rest = np.divmod(times - self.origin + SLACK_SAMPLES, burst_period)
        pulses, rest = np.divmod(rest, pulse_period)
        within = np.maximum(np.rint(rest).astype(np.int64) - SLACK_SAMPLES, 0)
        length, burst_pulses = radar.samples_per_pulse, radar.burst_pulses or 1
        fits = (within + np.minimum(counts, length) <= length + SLACK_SAMPLES) & (pulses < burst_pulses)
        within[within <= SLACK_SAMPLES] = 0
        return (bursts * burst_pulses + pulses).astype(np.int64) * length + within, fits


def _periods(radar: Preprocessor) -> tuple[float, float]:
    """Of bursts, or of pulses where there are none, and of pulses."""
    pulse = radar.sample_rate_hz / radar.prf_hz
    return radar.burst_period_s * radar.sample_rate_hz if radar.burst_period_s else pulse, pulse

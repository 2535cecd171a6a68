"""Synthetic targets, added to recorded pulses so that clutter alone is enough to train on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edgerad import Array, Radar
from edgerad_sea.trackbefore.dwell import BINS_PER_STATE, Dwell, wavelength_m

_VISIT_S = 0.5  # how long each synthetic target stays
_SLOW_SHARE, _SLOW_M_S = 0.6, 1.2  # this share has about this rms speed, as it is hardest in the clutter
_MOST_SWAY_M_S = 0.5  # the amplitude of a target's rocking
_SWAY_PERIODS_S = (1.5, 4.0)  # the shortest and the longest period of that rocking
# Power against the clutter's: most are faint, and this share is strong.
_USUAL_DB, _STRONG_DB, _STRONG_SHARE = (-28.0, -1.0), (-1.0, 30.0), 0.1


def usual_rms(samples: Array, pulses: int) -> Array:
    """(pulse, cell) -> (cell,): the median over stretches of `pulses`, which sea spikes do not sway."""
    whole = samples[: len(samples) // pulses * pulses or None]
    stretches = whole.reshape(-1, min(pulses, len(samples)), samples.shape[1])
    return np.median(np.nan_to_num(stretches, posinf=0, neginf=0).std(axis=1), axis=0)


@dataclass(frozen=True)
class Visits:
    """In each of some cells, a run of short-lived targets, each with its own speed, rocking and strength."""

    cycles_per_pulse: Array  # (pulse, cell): Doppler over PRF
    amplitude: Array  # (pulse, cell), against the clutter's rms
    pulses_per_visit: int

    @classmethod
    def draw(cls, pulses: int, cells: int, dwell: Dwell, radar: Radar, rng: np.random.Generator) -> Self:
        length = dwell.pulses * max(round(_VISIT_S * radar.pulses_per_s / dwell.pulses), 3)
        shape = (-(-pulses // length), 1, cells)
        per_m_s = 2 / wavelength_m(radar) / radar.prf_hz
        slow = rng.random(shape) < _SLOW_SHARE
        anywhere = rng.uniform(-0.5, 0.5, shape) / dwell.presummed
        steady = np.where(slow, rng.normal(0, _SLOW_M_S * per_m_s, shape), anywhere)
        turns = np.arange(length)[:, None] / radar.pulses_per_s / rng.uniform(*_SWAY_PERIODS_S, shape)
        sway = np.sin(2 * np.pi * (turns + rng.random(shape)), dtype=np.float32)
        doppler = steady + sway * rng.uniform(0, _MOST_SWAY_M_S * per_m_s, shape)

        strong = rng.random(shape) < _STRONG_SHARE
        level_db = np.where(strong, rng.uniform(*_STRONG_DB, shape), rng.uniform(*_USUAL_DB, shape))
        first, last = rng.rayleigh(0.5**0.5, (2, *shape)) * 10 ** (level_db / 20)
        amplitude = first + (last - first) * np.linspace(0, 1, length)[:, None]
        return cls(doppler.reshape(-1, cells)[:pulses], amplitude.reshape(-1, cells)[:pulses], length)

    def echo(self) -> Array:
        """Complex (pulse, cell)."""
        phase_rad = (2 * np.pi * (self.cycles_per_pulse.cumsum(axis=0) % 1)).astype(np.float32)
        return self.amplitude * (np.cos(phase_rad) + 1j * np.sin(phase_rad))

    def states(self, first_pulses: Array, dwell: Dwell) -> Array:
        """(window, cell): the Doppler state at each window's middle; -1 if it straddles two visits."""
        window, state_count = dwell.pulses, dwell.bins // BINS_PER_STATE
        cycles = self.cycles_per_pulse[np.maximum(first_pulses + window // 2, 0)] * dwell.presummed
        states = np.rint(cycles * dwell.bins).astype(np.intp) // BINS_PER_STATE
        whole = first_pulses % self.pulses_per_visit + window <= self.pulses_per_visit
        return np.where((whole & (first_pulses >= 0))[:, None], states % state_count, -1)

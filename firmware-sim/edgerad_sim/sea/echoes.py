"""Signals that touch few cells: targets, and pulses from another radar."""

import math

import numpy as np

from edgerad import SPEED_OF_LIGHT_M_S, Array
from edgerad_sim.noise import Complexes, SmoothNoise
from edgerad_sim.sea.clutter import log_normal_amplitude
from edgerad_sim.sea.scene import Interference, Scene, Target


class TargetEcho:
    """One target: a spectral line that swings about its Doppler, fades, and moves from cell to cell."""

    def __init__(self, rng: np.random.Generator, scene: Scene, target: Target) -> None:
        self._scene, self._target = scene, target
        self._parts = scene.parts(target)
        self._fading = SmoothNoise.lasting(rng, 1 + len(self._parts), target.fade_s * scene.prf_hz)
        self._rocking = SmoothNoise.lasting(rng, 1, target.sway_period_s * scene.prf_hz)
        self._cycles = rng.uniform()
        self._lobes = [(0, 1.0)]  # each one's distance in cells, and its share of the amplitude
        if (level_db := scene.receiver.sidelobe_db) is not None:
            distances = range(2, scene.receiver.sidelobe_cells + 1, 2)
            self._lobes += [(side * cells, 10 ** (level_db / 20)) for cells in distances for side in (-1, 1)]

    def add_to(self, samples: Complexes, pulses: Array) -> None:
        """Add the echo to `samples`, (pulse, cell), whose rows are these pulses."""
        scene, target = self._scene, self._target
        position = scene.position(target, pulses)
        rows = np.flatnonzero(~np.isnan(position))
        if not len(rows):
            return
        position = position[rows]
        power = scene.clutter_to_noise(position) * 10 ** (target.signal_to_clutter_db / 10)
        echoes = (self._fade(len(pulses)) * self._turn(pulses))[:, rows] * np.sqrt(power)
        present = samples[rows[0] : rows[-1] + 1]
        for part, echo in zip(self._parts, echoes, strict=True):
            for lobe, share in self._lobes:
                self._add_point(present, position + part + lobe, echo * share)

    def _add_point(self, samples: Complexes, position: Array, echo: Array) -> None:
        scene, target = self._scene, self._target
        first = max(math.floor(position.min() - target.reach_cells) + 1, 0)
        stop = min(math.ceil(position.max() + target.reach_cells), scene.cells)
        offset = (np.arange(first, stop) - position[:, None]) / target.reach_cells
        # The cosine of a rounded right angle is not quite 0, and would leak into cells out of reach.
        response = np.cos(offset.astype(np.float32) * (math.pi / 2)) * (np.abs(offset) < 1)
        samples[:, first : max(first, stop)] += echo[:, None] * response

    def _fade(self, count: int) -> Array:
        """(part, pulse): Rician scintillation under log-normal shadowing, with unit mean power."""
        target = self._target
        fading = self._fading.read(count).T
        glints, shadow = fading[:-1], fading[-1]
        rician = math.sqrt(target.steady_share) + math.sqrt(1 - target.steady_share) * glints
        return rician * log_normal_amplitude(shadow.real * math.sqrt(2), target.fade_db)

    def _turn(self, pulses: Array) -> Array:
        """The Doppler phasor of the target's range rate and rocking."""
        scene, target = self._scene, self._target
        beat = np.exp(2j * math.pi / (target.sway_period_s * scene.prf_hz) * pulses)
        sway = (self._rocking.read(len(pulses))[:, 0] * beat).real * math.sqrt(2)
        closing_m_s = target.sway_m_s * sway - target.range_rate_m_s
        cycles = self._cycles + np.cumsum(closing_m_s) * scene.hz_per_m_s / scene.prf_hz
        self._cycles = cycles[-1] % 1
        return np.exp(2j * math.pi * cycles)


class InterferenceEcho:
    """Pulses on another clock, each with its own phase: spikes that fill every Doppler bin."""

    def __init__(self, rng: np.random.Generator, scene: Scene, other: Interference) -> None:
        self._rng, self._scene, self._other = rng, scene, other
        self._lag_s = rng.uniform() / other.prf_hz

    def add_to(self, samples: Complexes, pulses: Array) -> None:
        scene, other = self._scene, self._other
        delay_s = 2 * scene.range_m(np.arange(scene.cells)) / SPEED_OF_LIGHT_M_S
        period_s = 1 / other.prf_hz
        since_s = (pulses / scene.prf_hz + self._lag_s + delay_s[0]) % period_s
        swath_s = delay_s[-1] - delay_s[0]
        rows = np.flatnonzero((since_s < other.pulse_s) | (since_s + swath_s >= period_s))
        struck = (since_s[rows, None] + delay_s - delay_s[0]) % period_s < other.pulse_s
        phase = np.exp(2j * math.pi * self._rng.random((len(rows), 1)))
        samples[rows] += struck * phase * 10 ** (other.interference_to_noise_db / 20)

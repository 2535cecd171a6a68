"""The receiver: from echoes and noise to counts, with the faults that real ones have."""

import math

import numpy as np

from edgerad import Array
from edgerad_sim.noise import Complexes, white_noise
from edgerad_sim.sea.scene import Scene


class Digitiser:
    def __init__(self, rng: np.random.Generator, scene: Scene) -> None:
        self._receiver, self._prf_hz = scene.receiver, scene.prf_hz
        self._cell_offsets = white_noise(rng, 1, scene.cells) * scene.receiver.cell_offset_counts
        self._spur_phases = np.exp(2j * math.pi * rng.random(scene.cells)).astype(np.complex64)

    def counts(self, samples: Complexes, pulses: Array) -> Complexes:
        """Turn (pulse, cell) into whole counts, in place."""
        receiver, time_s = self._receiver, pulses[:, None] / self._prf_hz
        steps = (time_s // receiver.step_s).astype(int)
        if tremor := receiver.tremor:
            swing = np.sin(2 * math.pi * time_s / tremor.swing_period_s) * tremor.swing_period_s
            angle_rad = 2 * math.pi * tremor.hertz * time_s + tremor.swing_hz * swing
            samples *= np.exp(1j * tremor.phase_rad * np.sin(angle_rad))
        if spur := receiver.spur:
            age_s = time_s - spur.start_s
            tone = np.exp(2j * math.pi * age_s * (spur.hertz + spur.drift_hz_s * age_s / 2))
            samples += (10 ** (spur.spur_to_noise_db / 20) * (age_s >= 0) * tone) * self._spur_phases
        if any(receiver.gain_steps_db):
            samples *= 10 ** (np.take(receiver.gain_steps_db, steps % len(receiver.gain_steps_db)) / 20)
        self._unbalance(samples)
        samples += receiver.offset_counts
        if receiver.cell_offset_counts:
            samples += self._cell_offsets
        if any(receiver.offset_steps_counts):
            samples += np.take(receiver.offset_steps_counts, steps % len(receiver.offset_steps_counts))
        counts, full_scale = samples.view(np.float32), 2 ** (receiver.bits - 1)
        np.clip(np.rint(counts, out=counts), -full_scale, full_scale - 1, out=counts)
        return samples

    def _unbalance(self, samples: Complexes) -> None:
        """Scale to counts. Q' = g (Q cos e + I sin e), with I unchanged, adds a little of the mirror."""
        receiver = self._receiver
        skew = 10 ** (receiver.gain_error_db / 20) * np.exp(1j * math.radians(receiver.phase_error_deg))
        mirror = samples.conj()
        mirror *= complex(receiver.noise_counts * (1 - skew.conjugate()) / 2)
        samples *= complex(receiver.noise_counts * (1 + skew) / 2)
        samples += mirror

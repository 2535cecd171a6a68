"""Each front-end turns a scene's range cells back into what its converter would have seen."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgerad import SPEED_OF_LIGHT_M_S, Array, UsageError, replacing
from edgerad_sim.noise import generator, white_noise
from edgerad_sim.sea.scene import Receiver, Scene
from edgerad_sim.sea.simulator import SeaSimulator

_IDEAL = Receiver(noise_counts=64, offset_counts=0, phase_error_deg=0, gain_error_db=0, bits=24)
_NOISE_COUNTS = 8.0  # rms of the converter's complex noise
_LEAKAGE_COUNTS = 1200.0  # the amplitude of the transmitter's leakage into the receiver
_BLOCK_SAMPLES = 2**15
_BARKER = np.array([1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1], np.complex64)


class FrontEnd(ABC):
    """It stores `length` samples of each pulse, of which the scene fills a part."""

    usual_scene: ClassVar[dict[str, Any]] = {}  # where its radar differs from a scene's default
    datatype: ClassVar[str] = "ci16_le"
    burst: ClassVar[tuple[int, int] | None] = None  # (pulses sent, pulse intervals) in each frame
    leakage_bins: ClassVar[float] = 0.0
    spare_bins: ClassVar[int] = 8  # beyond the scene

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.scene, self.seed = scene, seed
        self.delays = scene.range_m(np.arange(scene.cells)) / scene.range_step_m
        self.length = 2 ** math.ceil(math.log2(self.delays[-1] + self.spare_bins))
        if self.length * scene.cells > 2**24:
            raise UsageError(f"{scene.cells} cells are too many to simulate as raw samples; give fewer")

    @abstractmethod
    def echoes(self, delays: Array) -> Array:
        """(delay, sample): the complex samples of a point at each delay, in range cells."""

    @abstractmethod
    def describe(self, folder: Path) -> Path:
        """Write the file for `--radar`."""

    @property
    def sample_rate_hz(self) -> float:
        return self.length * self.scene.prf_hz

    def blocks(self, seconds: float) -> Iterator[tuple[float, Array]]:
        """The time of each block's first pulse, and its stored counts as (pulse, value)."""
        simulator = SeaSimulator(replace(self.scene, receiver=_IDEAL), self.seed)
        rng = generator(self.seed, 99)
        total, size = round(seconds * self.scene.prf_hz), max(_BLOCK_SAMPLES // self.length, 1)
        kept, step = self.burst or (size, size)
        for first in range(0, total - (kept - 1 if self.burst else 0), step):
            cells = simulator.read(step)[: min(kept, total - first)]
            samples = self.modulated(cells) @ self._responses + self._leakage
            yield first / self.scene.prf_hz, self.stored(samples, rng)

    def modulated(self, cells: Array) -> Array:
        return cells

    def stored(self, samples: Array, rng: np.random.Generator) -> Array:
        return self.counts(samples, rng).reshape(len(samples), -1)

    def counts(self, samples: Array, rng: np.random.Generator) -> Array:
        """int16 (..., I/Q), with the converter's noise."""
        noisy = samples + np.float32(_NOISE_COUNTS) * white_noise(rng, *samples.shape)
        return np.clip(np.rint(noisy[..., None].view(np.float32)), -(2**15), 2**15 - 1).astype("<i2")

    def write(self, folder: Path, seconds: float) -> Path:
        """Write the samples as a software radio does: SigMF with one channel, at the converter's rate."""
        self.write_bare(folder / "raw.sigmf-data", seconds)
        header = {
            "core:datatype": self.datatype,
            "core:version": "1.2.5",
            "core:sample_rate": self.sample_rate_hz,
        }
        document = {"global": header, "captures": [{"core:sample_start": 0}], "annotations": []}
        return write_text(folder / "raw.sigmf-meta", json.dumps(document, indent=2))

    def write_bare(self, path: Path, seconds: float) -> Path:
        with replacing(path) as file:
            for _, counts in self.blocks(seconds):
                file.write(counts.tobytes())
        return path

    def toml(self, folder: Path, **keys: Any) -> Path:
        """A description whose gate is the scene's cells."""
        near_m, far_m = self.scene.range_m([-0.5, self.scene.cells - 0.501]).round(3).tolist()
        keys |= {"carrier_hz": self.scene.carrier_hz, "prf_hz": self.scene.prf_hz, "datatype": self.datatype}
        keys |= {"sample_rate_hz": self.sample_rate_hz, "samples_per_pulse": self.length}
        keys |= {"range_min_m": near_m, "range_max_m": far_m}
        return write_text(folder / "radar.toml", "\n".join(f"{k} = {json.dumps(v)}" for k, v in keys.items()))

    @cached_property
    def _responses(self) -> Array:
        """Scaled so that, once compressed, the scene's own noise is twice the converter's."""
        echoes = self.echoes(self.delays)
        scaled = echoes * 2 * _NOISE_COUNTS / _IDEAL.noise_counts / np.linalg.norm(echoes[0])
        return scaled.astype(np.complex64)

    @cached_property
    def _leakage(self) -> Array:
        return (_LEAKAGE_COUNTS * self.echoes(np.array([self.leakage_bins]))).astype(np.complex64)


class Fmcw(FrontEnd):
    """Sweeps that follow each other without a pause, as beat samples."""

    leakage_bins = 0.6

    def echoes(self, delays: Array) -> Array:
        return np.exp(2j * np.pi * delays[:, None] * (np.arange(self.length) / self.length - 0.5))

    def modulated(self, cells: Array) -> Array:
        """A beat's phase grows with range, where a pulse's falls."""
        return cells.conj()

    @property
    def bandwidth_hz(self) -> float:
        return SPEED_OF_LIGHT_M_S / (2 * self.scene.range_step_m)

    def describe(self, folder: Path) -> Path:
        return self.toml(
            folder, waveform="fmcw", bandwidth_hz=self.bandwidth_hz, duration_s=1 / self.scene.prf_hz
        )


class RealFmcw(Fmcw):
    """FMCW with one mixer and real samples, so that only half of the bins are of use."""

    datatype = "ri16_le"

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        super().__init__(scene, seed)
        self.length *= 2

    def stored(self, samples: Array, rng: np.random.Generator) -> Array:
        return np.ascontiguousarray(self.counts(samples, rng)[..., 0])


class Chirp(FrontEnd):
    """A chirp of 40 samples over 0.8 of the band, and the first samples after it leaves."""

    spare_bins, _share = 48, 0.8
    pulse = np.exp(1j * np.pi * _share / 40 * (np.arange(40) - 20) ** 2)

    @property
    def sample_rate_hz(self) -> float:
        return SPEED_OF_LIGHT_M_S / (2 * self.scene.range_step_m)

    def echoes(self, delays: Array) -> Array:
        turns = delays[:, None] * np.fft.fftfreq(self.length)
        return np.fft.ifft(np.fft.fft(self.pulse, self.length) * np.exp(-2j * np.pi * turns))

    def describe(self, folder: Path) -> Path:
        rate_hz = self.sample_rate_hz
        return self.toml(
            folder, waveform="chirp", bandwidth_hz=self._share * rate_hz, duration_s=40 / rate_hz
        )


class Code(Chirp):
    """Barker's code of 13."""

    pulse = _BARKER

    def describe(self, folder: Path) -> Path:
        with replacing(folder / "pulse.npy") as file:
            np.save(file, self.pulse)
        return self.toml(folder, waveform="replica", replica="pulse.npy")


class Sdr(Chirp):
    """A software radio that stores every sample as floats, and does not know where its pulses begin."""

    usual_scene = {"range_step_m": SPEED_OF_LIGHT_M_S / 2e6, "range_start_m": 1500.0}  # noqa: RUF012
    datatype, _late_samples = "cf32_le", 317

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        super().__init__(scene, seed)
        self.length = round(self.sample_rate_hz / scene.prf_hz)
        if self.length < self.delays[-1] + self.spare_bins:
            raise UsageError(f"{scene.cells} cells do not fit between two pulses; give fewer")

    def stored(self, samples: Array, rng: np.random.Generator) -> Array:
        """The end of a pulse holds only noise, so that it may stand for the end of the one before."""
        return super().stored(np.roll(samples, self._late_samples, axis=1), rng) / np.float32(2**15)

    def toml(self, folder: Path, **keys: Any) -> Path:
        return super().toml(folder, **keys, range_zero="leakage")


def write_text(path: Path, text: str) -> Path:
    with replacing(path) as file:
        file.write(f"{text}\n".encode())
    return path

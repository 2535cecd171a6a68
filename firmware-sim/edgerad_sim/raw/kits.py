"""Vendors' 60 GHz kits, which send bursts of chirps and have files of their own."""

import json
import math
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgerad import Array, replacing
from edgerad_sim.raw.front_ends import Fmcw, RealFmcw, write_text

_HARBOUR = {
    "carrier_hz": 60.25e9,
    "prf_hz": 10_000.0,
    "range_start_m": 4.0,
    "range_step_m": 0.75,
    "cells": 48,
}
_RECEIVER_PHASE = 0.3  # from one receiver to the next, in radians
_SLOPE_STEP_HZ_S = 2.7e15 * 900 / 2**26  # of a 60 GHz TI chip


class MmWave(Fmcw):
    """A two-lane TI chip with two transmitters and four receivers, as a DCA1000 stores it."""

    usual_scene = _HARBOUR | {"prf_hz": 5000.0}
    burst = (128, 250)
    receivers: ClassVar[int] = 4
    transmitters: ClassVar[int] = 2

    def echoes(self, delays: Array) -> Array:
        """The chip sweeps at a whole number of its steps, which is a little less than it is told."""
        steps = self.bandwidth_hz * self.sample_rate_hz / self.length / _SLOPE_STEP_HZ_S
        return super().echoes(delays * math.trunc(steps) / steps)

    def stored(self, samples: Array, rng: np.random.Generator) -> Array:
        channels = np.arange(self.transmitters * self.receivers)
        turns = np.exp(1j * _RECEIVER_PHASE * channels).astype(np.complex64)
        counts = self.counts((samples[:, None] * turns[:, None]).reshape(len(samples), -1), rng)
        return self.in_lanes(counts.reshape(-1, self.receivers, self.length, 2)).reshape(len(samples), -1)

    def in_lanes(self, counts: Array) -> Array:
        """(chirp, receiver, sample, I/Q) as I I Q Q."""
        return counts.reshape(-1, 2, 2).transpose(0, 2, 1)

    @property
    def sample_rate_hz(self) -> float:
        """Half of each chirp's time is sampled."""
        return 2 * self.length * self.transmitters * self.scene.prf_hz

    def describe(self, folder: Path) -> Path:
        sampled_us, (loops, period) = 1e6 * self.length / self.sample_rate_hz, self.burst
        slope_mhz_us = self.bandwidth_hz / 1e6 / sampled_us
        start_ghz = (self.scene.carrier_hz - self.bandwidth_hz / 2) / 1e9
        ramp = f"{start_ghz:.6f} {sampled_us:g} 0 {sampled_us:g} 0 0 {slope_mhz_us:.6f}"
        lines = [
            "% Simulated by edgerad",
            "dfeDataOutputMode 1",
            f"channelCfg {2**self.receivers - 1} {2**self.transmitters - 1} 0",
            "adcCfg 2 1",
            f"profileCfg 0 {ramp} 1 {self.length} {self.sample_rate_hz / 1e3:g} 0 0 30",
            *(f"chirpCfg {turn} {turn} 0 0 0 0 0 {2**turn}" for turn in range(self.transmitters)),
            f"frameCfg 0 {self.transmitters - 1} {loops} 0 {1e3 * period / self.scene.prf_hz:g} 1 0",
        ]
        return write_text(folder / "profile.cfg", "\n".join(lines))

    def write(self, folder: Path, seconds: float) -> Path:
        return self.write_bare(folder / "adc_data.bin", seconds)


class FourLaneMmWave(MmWave):
    def in_lanes(self, counts: Array) -> Array:
        """For each sample, every receiver's I and then every receiver's Q."""
        return counts.transpose(0, 2, 3, 1)


class Infineon(RealFmcw):
    """A BGT60 with one receiver. It records 12-bit counts from zero, and gives floats live."""

    usual_scene = _HARBOUR | {"prf_hz": 5000.0}
    burst = (128, 250)
    datatype = "rf32_le"

    def stored(self, samples: Array, rng: np.random.Generator) -> Array:
        return np.clip(super().stored(samples, rng), -2048, 2047) / np.float32(2048)

    def describe(self, folder: Path) -> Path:
        scene, (chirps, period) = self.scene, self.burst
        shape = {
            "start_frequency_Hz": round(scene.carrier_hz - self.bandwidth_hz / 2),
            "end_frequency_Hz": round(scene.carrier_hz + self.bandwidth_hz / 2),
            "sample_rate_Hz": 2 * self.sample_rate_hz,
            "num_samples_per_chirp": self.length,
            "num_chirps_per_frame": chirps,
            "chirp_repetition_time_s": 1 / scene.prf_hz,
            "frame_repetition_time_s": period / scene.prf_hz,
            "rx_antennas": [1],
            "tx_antennas": [1],
        }
        document = {"device_config": {"fmcw_single_shape": shape}}
        return write_text(folder / "config.json", json.dumps(document, indent=4))

    def write(self, folder: Path, seconds: float) -> Path:
        chirps, period = self.burst
        frames = len(range(0, round(seconds * self.scene.prf_hz) - chirps + 1, period))
        with replacing(folder / "radar.npy") as file:
            header = {"descr": "<u2", "fortran_order": False, "shape": (frames, 1, chirps, self.length)}
            np.lib.format.write_array_header_1_0(file, header)
            for _, values in self.blocks(seconds):
                file.write((2048 * (values + 1)).astype("<u2").tobytes())
        return folder / "radar.npy"

"""Pulse compression: the matched or the mismatched filter, for a chirp or for any replica."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from edgerad import SPEED_OF_LIGHT_M_S, Array, Finding, InputError, UsageError, naming, option
from edgerad_frontends import checks
from edgerad_frontends.compression import Compression
from edgerad_frontends.tapers import weights

_FLOOR = 1e-4  # of the pulse's mean power in its band: weaker parts of its spectrum are not inverted
_BAND_EDGE, _BAND_BINS = 0.25, 1024  # a replica's band ends where its power is this share of the mean
_MARGIN_SAMPLES = 64  # kept past the gate, for the tails of the mismatched filter
# Leakage keeps this share of its power from pulse to pulse, and outdoes echoes so much.
_STEADY_SHARE, _DOMINANT = 0.98, 100.0
_QUIET = 2.0  # before the leakage, bins vary by at most this much more than the quietest fifth
_SHARPER = 1.5  # how much sharper the mirrored profile must be to show a swap
_SLOPE_RATIOS = 2 ** (np.r_[-8:0, 1:9] / 4)  # other chirps, with which the steady echoes are compressed
_BETTER_FOCUS, _CLEAR_PEAK = 2.0, 100.0  # their peak's power against the described chirp's, and the median


@dataclass(kw_only=True)
class Pulsed(Compression):
    """The mismatched filter divides by the pulse's spectrum, so that the taper alone sets the sidelobes."""

    filter: Literal["mismatched", "matched"] = option("mismatched", "The compression filter")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("bandwidth_hz", "duration_s")
        if not self.is_complex:
            raise UsageError(
                f"pulse compression needs I and Q, but the samples are {self.datatype}; store both"
            )

    @property
    @abstractmethod
    def pulse(self) -> Array:
        """The complex samples that are sent."""

    @property
    @abstractmethod
    def band(self) -> tuple[float, float]:
        """The pulse's middle frequency and its bandwidth, as shares of the sample rate."""

    @property
    def bin_m(self) -> float:
        return SPEED_OF_LIGHT_M_S / (2 * self.sample_rate_hz)

    @property
    def resolution_bins(self) -> float:
        return 1 / self.band[1]

    @property
    def usable_bins(self) -> int:
        """A code that is sent without a break wraps round, so its echoes are whole at any delay."""
        if len(self.pulse) == self.samples_per_pulse and self.is_continuous:
            return self.samples_per_pulse - math.ceil(self.guard_bins) - 2
        return self.samples_per_pulse - max(len(self.pulse) - 1, math.ceil(self.guard_bins) + 2)

    @cached_property
    def used_samples(self) -> int:
        needed = self.gate.stop + len(self.pulse) + _MARGIN_SAMPLES
        quick = min(factor << max(math.ceil(math.log2(needed / factor)), 0) for factor in (1, 3, 5))
        return min(quick, self.samples_per_pulse)

    def transform(self, samples: Array) -> Array:
        if self.swap_iq:  # (Q, I) is j times the conjugate
            np.conjugate(samples, out=samples)
        # NumPy keeps single precision only with norm="ortho".
        np.fft.fft(samples, norm="ortho", out=samples)
        samples *= self._responses[samples.shape[1]]
        return np.fft.ifft(samples, norm="ortho", out=samples)

    def echoes(self, delays: Array) -> Array:
        turns = delays[:, None] * np.fft.fftfreq(self.used_samples)
        return np.fft.ifft(np.fft.fft(self.pulse, self.used_samples) * np.exp(-2j * np.pi * turns))

    def leakage(self, pulses: Array) -> Array:
        return np.abs(self.transform(self._centred(self.samples(pulses).mean(0, keepdims=True)))[0]) ** 2

    def waveform_findings(self, samples: Array) -> list[Finding]:
        samples = self._centred(samples)
        mirrored = np.abs(self.transform(samples.conj())) ** 2
        bins = self.transform(samples)
        power = (np.abs(bins) ** 2).mean(0)
        if _sharpness(mirrored.mean(0)) > _SHARPER * _sharpness(power):
            return [checks.swapped("echoes are sharper with the pulse's mirror image", self)]
        return self._late_leakage(bins, power) if self.range_zero is None else []

    def _late_leakage(self, bins: Array, power: Array) -> list[Finding]:
        """A receiver that stores only a part of each period may be blanked while it sends, and hear none."""
        peak, guard = int(power.argmax()), math.ceil(self.guard_bins)
        others = np.roll(power, -peak)[guard + 1 : -guard]
        steady = np.abs(bins[:, peak].mean()) ** 2 > _STEADY_SHARE * power[peak]
        expected = -1 <= peak <= self.leakage_bins[1] or peak == len(power) - 1
        if expected or not (steady and power[peak] > _DOMINANT * others.max(initial=0)):
            return []
        sign = "what looks like the transmitter's leakage is"
        if self.is_continuous:
            return [checks.misplaced(sign, peak, self)]
        varying = bins.var(axis=0)
        has_sea_before = varying[: max(peak - guard, 1)].mean() > _QUIET * np.quantile(varying, 0.2)
        if self.range_start_m > 0 or has_sea_before:
            return []
        text = (
            f"{sign} at sample {peak} of the pulse; set range_start_m = {-peak * self.bin_m:.1f} in the "
            'radar\'s description, or set range_zero = "first" if that is an echo'
        )
        return [Finding("early", text, only_if_constant=True)]

    def _centred(self, samples: Array) -> Array:
        """Without the receiver's offset, which would raise every bin."""
        values = samples.view(np.float32).reshape(-1, 2)[:: max(samples.size // 1024, 1) | 1]
        return samples - np.complex64(complex(*np.median(values, axis=0)))

    @cached_property
    def _responses(self) -> dict[int, Array]:
        """For the samples that the gate needs, and for the whole pulses that are checked."""
        return {length: self._response_of(length) for length in {self.used_samples, self.samples_per_pulse}}

    def _response_of(self, length: int) -> Array:
        """The filter's spectrum, scaled to leave the noise's power as it is."""
        (middle, width), spectrum = self.band, np.fft.fft(self.pulse, length)
        places = ((np.fft.fftfreq(length) - middle + 0.5) % 1 - 0.5) / width
        response, power = spectrum.conj(), np.abs(spectrum) ** 2
        if self.filter == "mismatched":
            response /= power + _FLOOR * power.mean() / width
        if self.filter == "mismatched" or self.taper != "none":
            response *= weights(self.taper, places)
        return (response / np.sqrt(np.mean(np.abs(response) ** 2))).astype(np.complex64)


@dataclass(kw_only=True)
class Chirp(Pulsed):
    """A linear chirp that is centred on 0 Hz."""

    name = "chirp"

    bandwidth_hz: float
    duration_s: float
    sweep: Literal["up", "down"] = option("up", "Whether the frequency rises or falls")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 / self.duration_s <= self.bandwidth_hz <= self.sample_rate_hz * 1.001:
            raise UsageError("bandwidth_hz must lie between 1 / duration_s and sample_rate_hz; correct one")
        if self.duration_s * self.sample_rate_hz > self.samples_per_pulse + 0.5:
            raise UsageError(
                "the chirp is longer than what is stored; correct duration_s or samples_per_pulse"
            )

    @cached_property
    def pulse(self) -> Array:
        length = self.duration_s * self.sample_rate_hz
        rate = self.band[1] / length * (1 if self.sweep == "up" else -1)
        return np.exp(1j * np.pi * rate * (np.arange(round(length)) - length / 2) ** 2)

    @property
    def band(self) -> tuple[float, float]:
        return 0.0, min(self.bandwidth_hz / self.sample_rate_hz, 1.0)

    def waveform_findings(self, samples: Array) -> list[Finding]:
        steady = self._centred(samples.mean(0, keepdims=True))
        return super().waveform_findings(samples) or self._wrong_slope(self.transform(steady)[0])

    def _wrong_slope(self, bins: Array) -> list[Finding]:
        """A chirp of slope k has the spectral phase -pi f^2 / k, so a wrong slope leaves one of that form."""
        slope = self.band[1] / len(self.pulse) * (1 if self.sweep == "up" else -1)
        phases = np.pi / slope * np.outer(1 / _SLOPE_RATIOS - 1, np.fft.fftfreq(len(bins)) ** 2)
        peaks = (np.abs(np.fft.ifft(np.fft.fft(bins) * np.exp(1j * phases))) ** 2).max(axis=1)
        power = np.abs(bins) ** 2
        if not peaks.max() > max(_BETTER_FOCUS * power.max(), _CLEAR_PEAK * np.median(power)):
            return []
        sign = f"echoes are sharper with a chirp about {_SLOPE_RATIOS[peaks.argmax()]:.2g} times as steep"
        return [checks.unlike("slope", sign, "correct bandwidth_hz or duration_s")]


@dataclass(kw_only=True)
class Replica(Pulsed):
    """Any pulse, such as a phase code, given as its samples."""

    name = "replica"

    replica: Path
    bandwidth_hz: float | None = option(None, "The band about 0 Hz to use; else the replica's own")
    duration_s: float | None = option(None, "How much of the replica to use; else all")

    @cached_property
    def pulse(self) -> Array:
        with naming(self.replica):
            try:
                stored = np.lib.format.open_memmap(self.replica, "r").squeeze()
            except ValueError as error:
                raise InputError("it is no NumPy array of numbers; save it with numpy.save") from error
            if stored.ndim > 1 or stored.dtype.kind not in "iufc":
                raise InputError(f"it is {stored.dtype} of shape {stored.shape}; save one row of samples")
            stop = None if self.duration_s is None else round(self.duration_s * self.sample_rate_hz)
            pulse = np.trim_zeros(np.atleast_1d(stored)[:stop][: 2 * self.samples_per_pulse], "b")
            if not 0 < len(pulse) <= self.samples_per_pulse or not np.isfinite(pulse).all():
                raise InputError(f"a replica is 1 to {self.samples_per_pulse} finite samples; correct it")
        return np.array(pulse, np.complex128) / np.abs(pulse).max()

    @cached_property
    def band(self) -> tuple[float, float]:
        if self.bandwidth_hz is not None:
            return 0.0, min(self.bandwidth_hz / self.sample_rate_hz, 1.0)
        length = max(_BAND_BINS, 2 * len(self.pulse))
        power, frequencies = np.abs(np.fft.fft(self.pulse, length)) ** 2, np.fft.fftfreq(length)
        smooth = np.convolve(np.tile(power, 3), np.ones(length // 128), "same")[length:-length]
        strong = frequencies[smooth > _BAND_EDGE * (smooth**2).sum() / smooth.sum()]
        middle, width = (strong.max() + strong.min()) / 2, np.ptp(strong) + 1 / length
        return (0.0, 1.0) if width > 0.9 else (float(middle), float(width))


def _sharpness(power: Array) -> float:
    """1 for an even profile, and more the fewer bins hold its power."""
    power = power.astype(np.float64)
    return float((power**2).mean() / (power.mean() ** 2 + 1e-300))

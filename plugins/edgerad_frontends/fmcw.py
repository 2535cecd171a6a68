"""The range FFT, for the beat samples of an FMCW radar."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from edgerad import SPEED_OF_LIGHT_M_S, Array, Finding, UsageError, option
from edgerad_frontends import checks
from edgerad_frontends.compression import Compression
from edgerad_frontends.tapers import weights

_WHITENING_BINS = 8  # the spectrum is flattened over this many, which makes a jump sharp
_CLEAR_JUMP, _ELSEWHERE = 40.0, 10.0  # a sweep's start against the median, and against the first sample
_CLEAR_LEAKAGE = 100.0  # in power, against the median of the steady echoes
# How much stronger negative ranges must be to show a swap: in leakage, and in all echoes.
_MIRRORED_LEAKAGE, _MIRRORED_DB = 4.0, 5.0
_LONE_ECHO = 36.0  # an echo's power against the median of a range-Doppler map
_FAINTER = 100.0  # what is this much weaker than the strongest echo may be its image or its sidelobe
_OFFSET_BINS, _ONE_SIDED = 4, 10.0  # this near to range 0, an echo is so much stronger than its mirror


@dataclass(kw_only=True)
class Fmcw(Compression):
    """A target at range R beats at 2 R slope / c, with the phase +4 pi R / wavelength.

    That phase is a pulse radar's reversed, so the cells are the conjugate of the FFT.
    """

    name = "fmcw"

    bandwidth_hz: float
    duration_s: float
    sweep: Literal["up", "down"] = option("up", "Whether the frequency rises or falls")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("bandwidth_hz", "duration_s")
        if self.samples_per_pulse > self.duration_s * self.sample_rate_hz + 0.5 and not self.is_continuous:
            raise UsageError(
                f"{self.samples_per_pulse} samples at {self.sample_rate_hz:g} Hz outlast a sweep of "
                f"{self.duration_s:g} s; correct samples_per_pulse, sample_rate_hz or duration_s"
            )
        if self.duration_s * self.prf_hz > 1.001:
            raise UsageError(
                "a sweep lasts longer than the time between sweeps; correct duration_s or prf_hz"
            )
        if self.bandwidth_hz * self.duration_s < 1:
            raise UsageError("bandwidth_hz is below 1 / duration_s; give it in Hz")
        if self.used_samples < 16:
            raise UsageError(
                f"a sweep has {self.used_samples} samples; correct duration_s, or store 16 or more"
            )

    @property
    def used_samples(self) -> int:
        """A continuous stream also holds the time between sweeps."""
        return min(self.samples_per_pulse, round(self.duration_s * self.sample_rate_hz))

    @property
    def bin_m(self) -> float:
        return (
            SPEED_OF_LIGHT_M_S
            * self.sample_rate_hz
            * self.duration_s
            / (2 * self.bandwidth_hz * self.used_samples)
        )

    @property
    def usable_bins(self) -> int:
        """The last bins hold the leakage's other side or, of real samples, their own mirror images."""
        bins = self.used_samples - 2 if self.is_complex else self.used_samples // 2 + 1
        return bins - int(self.guard_bins)

    def transform(self, samples: Array) -> Array:
        values = samples.view(np.float32)
        values *= self._weights
        # NumPy keeps single precision only with norm="ortho".
        if not self.is_complex:
            bins = np.fft.rfft(samples, norm="ortho")
            return np.conjugate(bins, out=bins) if self.sweep == "up" else bins
        return (np.fft.ifft if self.sweep == "up" else np.fft.fft)(samples, norm="ortho", out=samples)

    def echoes(self, delays: Array) -> Array:
        turns = delays[:, None] * np.arange(self.used_samples) / self.used_samples
        return np.exp((2j if self.sweep == "up" else -2j) * np.pi * turns)

    def leakage(self, pulses: Array) -> Array:
        return _jumps(self.samples(pulses))

    def waveform_findings(self, samples: Array) -> list[Finding]:
        if self.range_zero is None:
            jumps, settling = _jumps(samples), 2 + samples.shape[1] // 32
            ends = np.array([0, self.used_samples])[:, None] + np.arange(-settling, settling)
            if jumps.max() > max(_CLEAR_JUMP * np.median(jumps), _ELSEWHERE * jumps[ends % len(jumps)].max()):
                return [checks.misplaced("each sweep seems to begin", int(jumps.argmax()), self)]
        return self._mirrored(samples) or checks.taking_turns(samples)

    def _mirrored(self, samples: Array) -> list[Finding]:
        """Leakage lies just past range 0, and echoes weaken with range."""
        if not self.is_complex:
            return []
        swapped = [checks.swapped("echoes lie at negative ranges", self)]
        samples = samples[:, : self.used_samples]
        samples = samples.conj() if bool(self.swap_iq) != (self.sweep == "down") else samples
        steady = np.abs(np.fft.fft(samples.mean(0))) ** 2
        after, before = steady[1:4].sum(), steady[-3:].sum()
        least = max(_CLEAR_LEAKAGE * np.median(steady), _MIRRORED_LEAKAGE * min(after, before))
        if max(after, before) > least:
            return swapped if before > after else []
        bins = np.fft.fft(samples * np.hanning(samples.shape[1]).astype(np.float32), norm="ortho")
        decibels, quarter = 10 * np.log10((np.abs(bins) ** 2).mean(0) + 1e-30), bins.shape[1] // 4
        if decibels[-quarter:].mean() > decibels[:quarter].mean() + _MIRRORED_DB:
            return swapped
        return self._only_far_echoes(bins) if self.swap_iq is None else []

    def _only_far_echoes(self, bins: Array) -> list[Finding]:
        """With no leakage and no clutter, a far echo is just what a near one gives with I and Q swapped."""
        power = np.abs(np.fft.fft(bins, axis=0, norm="ortho")) ** 2
        peaks, count = power.max(axis=0), bins.shape[1]
        least = max(_LONE_ECHO * np.median(power), peaks[_OFFSET_BINS:-_OFFSET_BINS].max() / _FAINTER)
        # A receiver's offset, and its skirts, are as strong at the mirrored range.
        is_offset = np.abs(np.fft.fftfreq(count, 1 / count)) < _OFFSET_BINS
        is_one_sided = peaks > _ONE_SIDED * np.roll(peaks[::-1], 1)
        echoes = np.flatnonzero((peaks > least) & (~is_offset | is_one_sided))
        if not len(echoes) or echoes[0] < count // 2:
            return []
        strongest = echoes[peaks[echoes].argmax()]
        far_m, near_m = self.range_start_m + self.bin_m * np.array([strongest, count - strongest])
        text = (
            f"its only echoes are far, at {far_m:.4g} m, or at {near_m:.4g} m if I and Q are swapped, and no "
            "leakage shows which; set swap_iq = true or swap_iq = false in the radar's description"
        )
        return [Finding("swap", text)]

    @cached_property
    def _weights(self) -> Array:
        """The taper for each value. Its sign for Q conjugates the samples, unless the swap did already."""
        taper = weights(self.taper, np.arange(self.used_samples) / self.used_samples - 0.5)
        signs = [1, 1 if self.swap_iq else -1] if self.is_complex else [1]
        return np.outer(taper, signs).ravel().astype(np.float32)


def _jumps(samples: Array) -> Array:
    """(sample,): the power of a break in the steady beat just before each sample, as at a sweep's start."""
    spectrum = np.fft.fft(samples.mean(0))
    spectrum[0] = 0
    sharpened = np.abs(np.fft.ifft(checks.whitened(spectrum, _WHITENING_BINS))) ** 2
    return np.sqrt(sharpened * np.roll(sharpened, 1))

"""What all range compression shares: the choice of receiver, the gate of ranges, and removing leakage."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from edgerad import Array, Finding, Preprocessor, UsageError, option
from edgerad_frontends import checks
from edgerad_frontends.leakage import Canceller
from edgerad_frontends.tapers import Taper, half_width

_TILE_SAMPLES = 2**15  # what stays in the cache from conversion to gate
_LEAST_GUARD_CELLS = 3  # between the leakage and the gate, whatever the taper
_ROW_MULTIPLE = 16  # whole vectors of pulses, so that a result does not depend on how many came together


@dataclass(kw_only=True)
class Compression(Preprocessor):
    """A transform turns each pulse into delay bins, and the gate keeps some of them as range cells."""

    taper: Taper = option("hann", "The taper that keeps range sidelobes down")  # noqa: RUF009
    receiver: int | Literal["sum"] = option(0, "Which receiver to use, from 0, or their sum", minimum=0)
    swap_iq: bool | None = option(None, "Q is stored before I; else it is not, unless the samples doubt it")
    range_start_m: float = option(
        0.0, "The range of zero delay: above 0 for a late gate, below for cables", minimum=-1e6, maximum=1e7
    )
    range_min_m: float | None = option(
        None, "The nearest range kept; else just past the leakage", minimum=0, maximum=1e7
    )
    range_max_m: float | None = option(None, "The farthest range kept", minimum=0, maximum=1e7)
    leakage_m: float | None = option(
        None, "How far leakage reaches; else one resolution cell", minimum=0, maximum=1e5
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.receiver, int) and self.receiver >= self.receivers:
            raise UsageError(f'receiver is {self.receiver}; give 0 to {self.receivers - 1}, or "sum"')

    @property
    @abstractmethod
    def bin_m(self) -> float:
        """The range between delay bins."""

    @property
    @abstractmethod
    def usable_bins(self) -> int:
        """How many bins, from zero delay, hold whole echoes."""

    @property
    def resolution_bins(self) -> float:
        return 1.0

    @property
    def zero_count(self) -> float:
        """What no signal is stored as: offset binary's middle, or 127.5 in the bytes of a software radio."""
        bits = 8 * self.dtype.itemsize
        return 0.0 if self.dtype.kind != "u" else 2.0 ** (bits - 1) - (bits == 8) / 2

    @property
    def used_samples(self) -> int:
        """How many of each pulse's samples the gate needs."""
        return self.samples_per_pulse

    @abstractmethod
    def transform(self, samples: Array) -> Array:
        """Real or complex (pulse, sample), which may be overwritten, to complex64 (pulse, bin)."""

    @abstractmethod
    def echoes(self, delays: Array) -> Array:
        """(delay, sample): the complex samples of a point at each delay, in bins."""

    @abstractmethod
    def waveform_findings(self, samples: Array) -> list[Finding]:
        """What looks wrong in (pulse, sample), given that the pulses have the right length."""

    @property
    def ranges_m(self) -> tuple[float, float, int]:
        gate = self.gate
        return self.range_start_m + gate.start * self.bin_m, gate.step * self.bin_m, len(gate)

    @property
    def leakage_bins(self) -> tuple[float, float]:
        """The least and the greatest delay of the leakage."""
        zero, reach = -self.range_start_m / self.bin_m, self.resolution_bins
        return zero - reach / 2, zero + (reach if self.leakage_m is None else self.leakage_m / self.bin_m)

    @property
    def guard_bins(self) -> float:
        """How far past the leakage the gate begins. Any nearer, echoes would go with its sidelobes."""
        return max(half_width(self.taper), _LEAST_GUARD_CELLS) * self.resolution_bins

    @cached_property
    def gate(self) -> range:
        """The bins that become cells. An oversampled radar keeps about one for each resolution cell."""
        nearest = self.leakage_bins[1] + self.guard_bins
        if self.range_min_m is not None:
            nearest = (self.range_min_m - self.range_start_m) / self.bin_m
        stop = self.usable_bins
        if self.range_max_m is not None:
            stop = min(stop, math.floor((self.range_max_m - self.range_start_m) / self.bin_m + 1e-6) + 1)
        gate = range(max(math.ceil(nearest - 1e-6), 0), stop, max(int(self.resolution_bins + 0.1), 1))
        if not gate:
            reach_m = self.range_start_m + self.usable_bins * self.bin_m
            raise UsageError(
                f"no range cell is left, as whole echoes reach only to {reach_m:.4g} m; "
                "correct range_min_m, range_max_m or samples_per_pulse"
            )
        return gate

    def compress(self, pulses: Array) -> Array:
        gate, length = self.gate, self.used_samples
        cells = np.empty((len(pulses), len(gate)), np.complex64)
        rows = _whole_vectors(min(len(pulses), _TILE_SAMPLES // length))
        tile = np.zeros((rows, length), np.complex64 if self.is_complex else np.float32)
        with np.errstate(all="ignore"):  # what is not finite is screened later, by window
            for first in range(0, len(pulses), rows):
                part, out = pulses[first : first + rows], cells[first : first + rows]
                self._choose_receiver(part, tile[: len(part)])
                bins = self.transform(tile[: _whole_vectors(len(part))])
                self._canceller.subtract(bins)
                out[:] = bins[: len(part), gate.start : gate.stop : gate.step]
        return cells[..., None].view(np.float32)

    def unpack(self, pulses: Array, receiver: int, out: Array) -> None:
        """Copy a receiver's first samples into float32 `out`, (pulse, value), with I and Q alternating."""
        parts = 1 + self.is_complex
        if self.interleaved and self.receivers > 1:
            by_sample = pulses.reshape(len(pulses), -1, self.receivers, parts)
            values = by_sample[:, : out.shape[1] // parts, receiver]
            for part in range(parts):
                out[:, part::parts] = values[..., part]
        else:
            out[:] = pulses.reshape(len(pulses), self.receivers, -1)[:, receiver, : out.shape[1]]

    def samples(self, pulses: Array, receiver: int | None = None) -> Array:
        """Whole real or complex pulses, (pulse, sample), from the usual receiver or this one."""
        dtype = np.complex64 if self.is_complex else np.float32
        samples = np.empty((len(pulses), self.samples_per_pulse), dtype)
        with np.errstate(all="ignore"):
            if receiver is None:
                self._choose_receiver(pulses, samples)
            else:
                self.unpack(pulses, receiver, samples.view(np.float32))
        return samples

    def findings(self, pulses: Array) -> list[Finding]:
        by_receiver = np.stack([self.samples(pulses, receiver) for receiver in range(self.receivers)], axis=1)
        if found := checks.not_numbers(by_receiver):
            return found
        in_time = by_receiver[:, :1] if self.interleaved else by_receiver
        found = checks.wrong_length(in_time) or self.waveform_findings(self.samples(pulses))
        return (found or checks.repeated_receivers(by_receiver)) + checks.clipping(by_receiver)

    def _choose_receiver(self, pulses: Array, samples: Array) -> None:
        values = samples.view(np.float32)
        self.unpack(pulses, 0 if self.receiver == "sum" else self.receiver, values)
        if self.receiver == "sum":
            other = np.empty_like(values)
            for receiver in range(1, self.receivers):
                self.unpack(pulses, receiver, other)
                values += other
        # Real counts may be of fewer bits than their type, and their mean is range 0.
        if self.dtype.kind == "u" and self.is_complex:
            values -= self.zero_count * (self.receivers if self.receiver == "sum" else 1)
        elif self.dtype.kind == "u":
            values -= values.mean(axis=1, keepdims=True)

    @cached_property
    def _canceller(self) -> Canceller:
        def response(delays: Array) -> Array:
            """To leakage of any phase, which real samples and swapped I and Q do not treat alike."""
            echoes = np.concatenate([self.echoes(delays), 1j * self.echoes(delays)])
            echoes = echoes.conj() if self.swap_iq else echoes
            return self.transform(
                echoes.astype(np.complex64) if self.is_complex else echoes.real.astype(np.float32)
            )

        return Canceller(response, self.leakage_bins, self.guard_bins, self.gate)


def _whole_vectors(rows: int) -> int:
    return max(math.ceil(rows / _ROW_MULTIPLE), 1) * _ROW_MULTIPLE

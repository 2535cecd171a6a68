"""Blocks of pulses, and the radar that they come from."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.frames import Frame
from edgerad.errors import InputError

MAX_CELLS = 16_384
MAX_CARRIER_HZ = 1e13
LONGEST_GAP_PULSES = 10_000  # a longer gap begins a new stream
AZIMUTH_JITTER_DEG = 0.5  # how far a staring antenna's bearing may wander; under half of a narrow beam
SPEED_OF_LIGHT_M_S = 299_792_458.0


@dataclass(frozen=True)
class Radar:
    """What a source knows of a staring coherent radar. None stands for unknown.

    A radar may send bursts with pauses between them. Then `prf_hz` is the rate within a burst, and the
    pauses take no numbers: burst k begins with pulse k * `burst_pulses`.
    """

    prf_hz: float
    carrier_hz: float | None = None
    polarisation: str | None = None
    range_start_m: float | None = None
    range_step_m: float | None = None
    azimuth_deg: float | None = None
    start_utc_s: float | None = None  # POSIX time of pulse 0
    burst_pulses: int | None = None
    burst_period_s: float | None = None  # from the start of one burst to the start of the next

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name == "polarisation" or (value is None and name != "prf_hz"):
                continue
            if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
                raise InputError(f"{name} is {value!r}; give a finite number")
            if value <= 0 and name in ("prf_hz", "carrier_hz", "range_step_m", "burst_pulses"):
                raise InputError(f"{name} is {value}; give a number above zero")
            if name == "carrier_hz" and value > MAX_CARRIER_HZ:
                raise InputError(f"{name} is {value:g}, which no radar has; give it in Hz")
        if (self.burst_pulses is None) != (self.burst_period_s is None):
            raise InputError("burst_pulses and burst_period_s go together; give both")
        if self.burst_pulses is not None and self.burst_period_s is not None:
            if not isinstance(self.burst_pulses, int):
                raise InputError(f"burst_pulses is {self.burst_pulses}; give a whole number")
            if self.burst_period_s * self.prf_hz < self.burst_pulses - 0.5:
                raise InputError(
                    f"{self.burst_pulses} pulses at {self.prf_hz:g} Hz last longer than burst_period_s, "
                    f"{self.burst_period_s:g} s; correct one of the three"
                )

    @property
    def pulses_per_s(self) -> float:
        """The mean rate, pauses included, which turns pulse numbers into time. Doppler uses `prf_hz`."""
        if self.burst_pulses is None or self.burst_period_s is None:
            return self.prf_hz
        return self.burst_pulses / self.burst_period_s

    @property
    def max_speed_m_s(self) -> float | None:
        """The fastest range rate, either way, whose Doppler does not alias."""
        return None if self.wavelength_m is None else self.wavelength_m * self.prf_hz / 4

    @property
    def wavelength_m(self) -> float | None:
        return None if self.carrier_hz is None else SPEED_OF_LIGHT_M_S / self.carrier_hz

    def points_like(self, other: "Radar") -> bool:
        """Whether the two bearings differ by no more than jitter."""
        if self.azimuth_deg is None or other.azimuth_deg is None:
            return self.azimuth_deg == other.azimuth_deg
        return abs(math.remainder(self.azimuth_deg - other.azimuth_deg, 360)) <= AZIMUTH_JITTER_DEG

    def range_m(self, cells: Array) -> Array:
        """The range of each cell, which may be fractional; NaN where the geometry is unknown."""
        if self.range_step_m is None:
            return np.full(np.shape(cells), np.nan)
        return (self.range_start_m or 0.0) + self.range_step_m * np.asarray(cells, np.float64)


@dataclass(frozen=True)
class Pulses(Frame):
    """Consecutive pulses as the receiver gave them. A jump in `first_pulse` between blocks is a gap."""

    iq: Array  # (pulse, cell, I/Q) of any real type, with the receiver's gain and offset; or complex
    first_pulse: int
    radar: Radar
    lost: Array | None = None  # (pulse, cell), True where a sample never arrived

    def __post_init__(self) -> None:
        iq = np.asarray(self.iq)
        if iq.ndim == 2 and iq.dtype.kind == "c":
            iq = np.ascontiguousarray(iq)[..., None].view(iq.real.dtype)
        if iq.ndim != 3 or iq.dtype.kind not in "iuf":
            raise InputError(
                f"the samples are {iq.dtype} of the shape {iq.shape}; "
                "give complex (pulse, cell) or real (pulse, cell, I/Q)"
            )
        if not isinstance(self.first_pulse, int | np.integer):
            raise InputError(
                f"first_pulse is {self.first_pulse!r}; give the whole number of pulses before it"
            )
        object.__setattr__(self, "iq", iq)

    @property
    def stop_pulse(self) -> int:
        return self.first_pulse + len(self.iq)

    @property
    def cell_count(self) -> int:
        return self.iq.shape[1]

    def following(self, earlier: "Pulses | None") -> Self | None:
        """This block if it goes on with the stream that `earlier` ends, and None if it begins another.

        It is given the stream's own bearing, so that a slow turn cannot pass as jitter.
        """
        if earlier is None or self.cell_count != earlier.cell_count:
            return None
        if not 0 <= self.first_pulse - earlier.stop_pulse <= max(LONGEST_GAP_PULSES, self.radar.prf_hz):
            return None
        if self.radar == earlier.radar:
            return self
        alike = replace(self.radar, azimuth_deg=earlier.radar.azimuth_deg) == earlier.radar
        return replace(self, radar=earlier.radar) if alike and self.radar.points_like(earlier.radar) else None

    def counts(self) -> dict[str, int]:
        return {"pulses": len(self.iq)}

    def gauges(self) -> dict[str, int]:
        return {"cells": self.cell_count}

    def between(self, first_pulse: int, stop_pulse: int) -> Self:
        """The part of the block with pulse numbers from `first_pulse` up to `stop_pulse`."""
        first = max(first_pulse, self.first_pulse)
        rows = slice(first - self.first_pulse, max(stop_pulse, first) - self.first_pulse)
        lost = None if self.lost is None else self.lost[rows]
        return type(self)(self.iq[rows], first, self.radar, lost)

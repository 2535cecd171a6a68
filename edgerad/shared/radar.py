"""The radar that pulses come from, as a file or the options for reading state it."""

import math
from dataclasses import dataclass

import numpy as np

from edgerad.core import Array, InputError

MAX_CARRIER_HZ = 1e13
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

"""What travels through the pipeline: blocks of pulses, the windows cut from them, and SAR chips."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from edgerad.errors import InputError

Array = NDArray[Any]
Task = Literal["sea", "sar"]

MAX_CELLS = 16_384
MAX_WINDOW = 8_192
MAX_CHIP_SIDE = 4_096
MAX_CARRIER_HZ = 1e13
SPEED_OF_LIGHT_M_S = 299_792_458.0


@dataclass(frozen=True)
class Radar:
    """What a source knows of a staring coherent radar. None stands for unknown."""

    prf_hz: float
    carrier_hz: float | None = None
    polarisation: str | None = None
    range_start_m: float | None = None
    range_step_m: float | None = None
    azimuth_deg: float | None = None
    start_utc_s: float | None = None  # POSIX time of pulse 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name == "polarisation" or (value is None and name != "prf_hz"):
                continue
            if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
                raise InputError(f"{name} is {value!r}; give a finite number")
            if value <= 0 and name in ("prf_hz", "carrier_hz", "range_step_m"):
                raise InputError(f"{name} is {value}; give a number above zero")
            if name == "carrier_hz" and value > MAX_CARRIER_HZ:
                raise InputError(f"{name} is {value:g}, which no radar has; give it in Hz")

    @property
    def wavelength_m(self) -> float | None:
        return None if self.carrier_hz is None else SPEED_OF_LIGHT_M_S / self.carrier_hz

    def range_m(self, cells: Array) -> Array:
        """The range of each cell, which may be fractional; NaN where the geometry is unknown."""
        if self.range_step_m is None:
            return np.full(np.shape(cells), np.nan)
        return (self.range_start_m or 0.0) + self.range_step_m * np.asarray(cells, np.float64)


@dataclass(frozen=True)
class Pulses:
    """Consecutive pulses as the receiver gave them. A jump in `first_pulse` between blocks is a gap."""

    iq: Array  # (pulse, cell, I/Q) of any real type, with the receiver's gain and offset
    first_pulse: int
    radar: Radar
    lost: Array | None = None  # (pulse, cell), True where a sample never arrived

    @property
    def stop_pulse(self) -> int:
        return self.first_pulse + len(self.iq)

    @property
    def cell_count(self) -> int:
        return self.iq.shape[1]

    def between(self, first_pulse: int, stop_pulse: int) -> Self:
        """The part of the block with pulse numbers from `first_pulse` up to `stop_pulse`."""
        first = max(first_pulse, self.first_pulse)
        rows = slice(first - self.first_pulse, max(stop_pulse, first) - self.first_pulse)
        lost = None if self.lost is None else self.lost[rows]
        return type(self)(self.iq[rows], first, self.radar, lost)


class Fault(IntEnum):
    """Why a window of one cell has no score."""

    NONE = 0
    NOT_FINITE = 1
    DEAD = 2
    SATURATED = 3
    LOST_PULSES = 4
    NO_REFERENCE = 5  # the samples are sound, but the stages have nothing to compare them with yet


@dataclass(frozen=True)
class WindowGrid:
    """Where a run of evenly spaced windows lies, and which of them can be trusted."""

    radar: Radar
    first_pulse: int
    length: int
    hop: int
    faults: Array  # (window, cell) of Fault
    lost_share: Array  # (window, cell): the share of pulses that never arrived and were filled in

    @property
    def count(self) -> int:
        return len(self.faults)

    @property
    def cell_count(self) -> int:
        return self.faults.shape[1]

    @property
    def valid(self) -> Array:
        """(window, cell). A stage keeps what is not valid out of its references and its memory."""
        return self.faults == 0

    @property
    def first_pulses(self) -> Array:
        return self.first_pulse + self.hop * np.arange(self.count)

    @property
    def hop_s(self) -> float:
        return self.hop / self.radar.prf_hz


@dataclass(frozen=True)
class Windows(WindowGrid):
    """A run of windows with their samples, which are all finite."""

    iq: Array  # (pulse, cell, I/Q), C-ordered: the one span that covers every window

    @cached_property
    def samples(self) -> Array:
        """The span as complex64 (pulse, cell). It may share the source's memory, so do not write to it."""
        return np.ascontiguousarray(self.iq, np.float32).view(np.complex64)[..., 0]

    @property
    def grid(self) -> WindowGrid:
        return WindowGrid(self.radar, self.first_pulse, self.length, self.hop, self.faults, self.lost_share)

    def cut(self, span: Array) -> Array:
        """View an array over the span, (pulse, ...), as (window, pulse, ...) without copying."""
        if self.hop == self.length:
            return span.reshape(self.count, self.length, *span.shape[1:])
        shape, strides = (
            (self.count, self.length, *span.shape[1:]),
            (span.strides[0] * self.hop, *span.strides),
        )
        return np.lib.stride_tricks.as_strided(span, shape, strides, writeable=False)

    def part(self, start: int, stop: int) -> Self:
        """Windows `start` up to `stop` of this run."""
        return replace(
            self,
            first_pulse=self.first_pulse + start * self.hop,
            faults=self.faults[start:stop],
            lost_share=self.lost_share[start:stop],
            iq=self.iq[start * self.hop : (min(stop, self.count) - 1) * self.hop + self.length],
        )


@dataclass(frozen=True)
class Chip:
    """A SAR chip. It carries no file name and no target type, so neither can reach a decision."""

    pixels: Array  # (range, cross-range) magnitudes of any real type and gain; the shadow points up
    pixel_spacing_m: float | None = None
    depression_deg: float | None = None

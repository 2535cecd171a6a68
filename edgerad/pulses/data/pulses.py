"""Blocks of pulses, and the radar that they come from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edgerad.core import Array, Frame, InputError
from edgerad.shared.radar import Radar

MAX_CELLS = 16_384
LONGEST_GAP_PULSES = 10_000  # a longer gap begins a new stream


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

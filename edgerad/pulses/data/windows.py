"""The windows that are cut from pulses, and the faults that leave one without a score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from edgerad.core import Array
from edgerad.shared.radar import Radar

MIN_WINDOW, MAX_WINDOW = 16, 8_192


class Fault(IntEnum):
    """Why a window of one cell has no score."""

    NONE = 0
    NOT_FINITE = 1
    DEAD = 2
    SATURATED = 3
    LOST_PULSES = 4
    NO_REFERENCE = 5  # the samples are sound, but the stages have nothing to compare them with yet
    MASKED = 6


@dataclass(frozen=True)
class WindowGrid:
    """Where a run of evenly spaced windows lies, and which of them can be trusted."""

    radar: Radar
    first_pulse: int
    length: int
    hop: int
    faults: Array  # (window, cell) of Fault
    lost_share: Array  # (window, cell): the share of pulses that never arrived and were filled in
    # What the extractor measured beside the features, for the decision: each (window, cell, ...).
    measured: dict[str, Array] = field(default_factory=dict, kw_only=True)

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
        return self.hop / self.radar.pulses_per_s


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
        where = self.radar, self.first_pulse, self.length, self.hop
        return WindowGrid(*where, self.faults, self.lost_share, measured=self.measured)

    def cut(self, span: Array) -> Array:
        """View an array over the span, (pulse, ...), as (window, pulse, ...) without copying."""
        if self.hop == self.length:
            return span.reshape(self.count, self.length, *span.shape[1:])
        shape = (self.count, self.length, *span.shape[1:])
        strides = (span.strides[0] * self.hop, *span.strides)
        return np.lib.stride_tricks.as_strided(span, shape, strides, writeable=False)

    def part(self, start: int, stop: int) -> Self:
        """Windows `start` up to `stop` of this run."""
        return replace(
            self,
            first_pulse=self.first_pulse + start * self.hop,
            faults=self.faults[start:stop],
            lost_share=self.lost_share[start:stop],
            measured={},
            iq=self.iq[start * self.hop : (min(stop, self.count) - 1) * self.hop + self.length],
        )


def joined_measurements(grids: Sequence[WindowGrid]) -> dict[str, Array]:
    """What was measured in consecutive runs of windows, as one. NaN where a run has no such measurement."""
    if len(grids) == 1:
        return grids[0].measured
    names = dict.fromkeys(name for grid in grids for name in grid.measured)
    return {
        name: np.concatenate([grid.measured.get(name, np.full(grid.faults.shape, np.nan)) for grid in grids])
        for name in names
    }

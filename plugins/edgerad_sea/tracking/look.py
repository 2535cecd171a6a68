"""One window's detections as the tracker sees them: neighbouring cells joined into plots."""

import math
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowVerdicts

ASSUMED_CELL_M = 15.0  # scales the motion model where a source gives no geometry


class Plot(NamedTuple):
    """A run of detected cells, both ends included."""

    first: int
    last: int


class Look:
    """Plots are found on demand, so the cost follows the number of tracks and not of false alarms."""

    def __init__(self, verdicts: WindowVerdicts, window: int, detected: Array, unmasked: Array) -> None:
        self.grid = grid = verdicts.grid
        self.time_s = (grid.first_pulse + window * grid.hop) / grid.radar.prf_hz
        self.cell_m = grid.radar.range_step_m or ASSUMED_CELL_M
        self._columns, self._window, self._unmasked = verdicts.columns, window, unmasked
        self._detected = detected.tobytes()  # a byte for each cell, which `find` can search

    def sees(self, cell: float) -> bool:
        """Whether a target here could have been detected."""
        index = min(max(round(cell), 0), self.grid.cell_count - 1)
        return self._unmasked[index] and not self.grid.faults[self._window, index]

    def plot_at(self, cell: int) -> Plot:
        stop = self._detected.find(0, cell)
        return Plot(self._detected.rfind(0, 0, cell) + 1, (len(self._detected) if stop < 0 else stop) - 1)

    def nearest_plot(self, cell: float, gate_cells: float) -> Plot | None:
        stop = min(math.floor(cell + gate_cells) + 1, len(self._detected))
        hits = [near for near in range(max(math.ceil(cell - gate_cells), 0), stop) if self._detected[near]]
        return self.plot_at(min(hits, key=lambda near: abs(near - cell))) if hits else None

    def measure(self, plot: Plot) -> tuple[float, float]:
        """The plot's centre, with cells weighted by their margin over any threshold, and its best score."""
        cells = (self._window, slice(plot.first, plot.last + 1))
        scores = self._columns["score"][cells]
        centre = (plot.first + plot.last) / 2
        if len(scores) > 1 and "threshold" in self._columns:
            margins = np.fmax(scores - self._columns["threshold"][cells], 1e-9)
            centre = plot.first + float(margins @ np.arange(len(scores)) / margins.sum())
        return centre, float(scores.max())

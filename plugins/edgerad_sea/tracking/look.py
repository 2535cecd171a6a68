"""One window's detections as the tracker sees them: the cells of one echo joined into a plot."""

import math
from typing import NamedTuple

from edgerad import Array, WindowVerdicts

ASSUMED_CELL_M = 15.0  # scales the motion model where a source gives no geometry
LONGEST_GAP_M, LONGEST_GAP_CELLS = 60.0, 8  # between two bright parts of one ship: the shorter of these
SAME_SPEED_M_S = 0.4  # parts whose Dopplers differ by less move as one
UNDER_WAY_M_S = 0.9  # slower echoes all share one Doppler, so it says nothing of what belongs together
BODY_DB = 12.0  # cells this much weaker than a plot's strongest do not count towards its place and length


class Plot(NamedTuple):
    """The detected cells of one echo, both ends included."""

    first: int
    last: int


class Echo(NamedTuple):
    """What is measured of a plot."""

    cell: float
    score: float  # the best of its cells'
    spread: float = 0.0  # the variance of its power along range, in cells squared
    strength_db: float = math.nan  # of all its cells together


class Look:
    """Plots are found on demand, so the cost follows the number of tracks and not of false alarms."""

    def __init__(self, verdicts: WindowVerdicts, window: int, detected: Array) -> None:
        self.grid = grid = verdicts.grid
        self.time_s = (grid.first_pulse + window * grid.hop) / grid.radar.pulses_per_s
        self.cell_m = grid.radar.range_step_m or ASSUMED_CELL_M
        self._columns, self._window = verdicts.columns, window
        self._detected = detected.tobytes()  # a byte for each cell, which `find` can search
        self._gap = min(round(LONGEST_GAP_M / self.cell_m), LONGEST_GAP_CELLS)

    def sees(self, cell: float) -> bool:
        """Whether a target here could have been detected."""
        index = min(max(round(cell), 0), self.grid.cell_count - 1)
        hidden = self._value("mapped", index) > 0 or self._value("land", index) > 0
        return not (hidden or self.grid.faults[self._window, index])

    def plot_at(self, cell: int) -> Plot:
        """The run of detections that holds this cell, with any runs close by that move with it."""
        first, last = self._run_at(cell)
        while (near := self._detected.rfind(1, max(first - 1 - self._gap, 0), first)) >= 0:
            if not self._move_as_one(near, first):
                break
            first = self._run_at(near).first
        while (far := self._detected.find(1, last + 1, last + 2 + self._gap)) >= 0:
            if not self._move_as_one(last, far):
                break
            last = self._run_at(far).last
        return Plot(first, last)

    def nearest_plot(self, cell: float, gate_cells: float) -> Plot | None:
        """An echo that shows in this very window comes before a detection that rests on memory alone."""
        stop = min(math.floor(cell + gate_cells) + 1, len(self._detected))
        hits = [near for near in range(max(math.ceil(cell - gate_cells), 0), stop) if self._detected[near]]
        hits = [near for near in hits if not math.isnan(self._value("strength_db", near))] or hits
        return self.plot_at(min(hits, key=lambda near: abs(near - cell))) if hits else None

    def measure(self, plot: Plot) -> Echo:
        """The centre is weighted by power where that is measured, or else by the margin over a threshold."""
        cells = range(plot.first, plot.last + 1)
        cells_detected = [cell for cell in cells if self._detected[cell]]
        score = max(self._value("score", cell) for cell in cells_detected)
        levels = {
            cell: db for cell in cells_detected if not math.isnan(db := self._value("strength_db", cell))
        }
        if levels:
            top_db = max(levels.values())
            powers = {
                cell: 10 ** ((db - top_db) / 10) for cell, db in levels.items() if db > top_db - BODY_DB
            }
            centre, spread = _moments(powers)
            return Echo(centre, score, spread, top_db + 10 * math.log10(sum(powers.values())))
        margins = {
            cell: self._value("score", cell) - self._value("threshold", cell) for cell in cells_detected
        }
        return Echo(_moments({cell: m if m > 0 else 1e-9 for cell, m in margins.items()})[0], score)

    def _run_at(self, cell: int) -> Plot:
        stop = self._detected.find(0, cell)
        return Plot(self._detected.rfind(0, 0, cell) + 1, (len(self._detected) if stop < 0 else stop) - 1)

    def _move_as_one(self, cell: int, other: int) -> bool:
        speed_m_s = self._value("doppler_m_s", cell)
        return (
            abs(speed_m_s) > UNDER_WAY_M_S
            and abs(self._value("doppler_m_s", other) - speed_m_s) < SAME_SPEED_M_S
        )

    def _value(self, column: str, cell: int) -> float:
        """NaN if the model gives no such column."""
        return self._columns[column].item(self._window, cell) if column in self._columns else math.nan


def _moments(weights: dict[int, float]) -> tuple[float, float]:
    """The weighted mean and variance of some cell numbers."""
    total = sum(weights.values())
    mean = sum(cell * weight for cell, weight in weights.items()) / total
    return mean, sum((cell - mean) ** 2 * weight for cell, weight in weights.items()) / total

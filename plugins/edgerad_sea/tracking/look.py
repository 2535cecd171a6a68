"""One window's detections as the tracker sees them: the cells of one echo joined into a plot."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowVerdicts

ASSUMED_CELL_M = 15.0  # scales the motion model where a source gives no geometry
NO_WRAP_M_S = 1000.0  # where it gives no carrier, a Doppler is taken as it is
FARTHEST_PART_M, FARTHEST_PART_CELLS = 50.0, 5  # from one bright part of a ship to the next: the shorter
SAME_SPEED_M_S = 0.5  # parts whose Dopplers differ by less, beyond the radar's resolution, move as one
UNDER_WAY_M_S = 0.9  # slower echoes all share one Doppler, so it says nothing of what belongs together
LIKE_DB = 12.0  # echoes with a gap between them are one target's only if their strengths differ by less
BODY_DB = 18.0  # cells this much weaker than a plot's strongest do not count towards its place and length
HIGHEST_SIDELOBE_DB = 17.0  # on a poor radar, a range sidelobe is only this far below its target
IN_STEP_M_S = 0.06  # a sidelobe's Doppler stays this near its target's, while another boat rocks by itself
POINT_CELLS = 1.9  # how many cells a point echo lights within BODY_DB, on average


class Detection(NamedTuple):
    """One detected cell. What the model does not give is NaN."""

    cell: int
    doppler_m_s: float
    strength_db: float
    score: float
    margin: float  # of the score over its threshold
    fresh: bool  # it shows in this very window, and does not rest on the detector's memory alone


class Plot(NamedTuple):
    """What is measured of one echo."""

    cell: float
    reach: float  # in cells, from its centre to either end; 0 for a point
    doppler_m_s: float
    strength_db: float  # of all its cells together
    score: float  # the best of its cells'
    fresh: bool
    detections: Sequence[Detection]


class Looks:
    """The detections of a batch of windows, and the scales of the radar that made them."""

    def __init__(self, verdicts: WindowVerdicts, detected: Array) -> None:
        self.grid, self._columns = grid, columns = verdicts.grid, verdicts.columns
        self.hop_s, self.cell_m = grid.hop_s, grid.radar.range_step_m or ASSUMED_CELL_M
        self.span_m_s = 2 * (grid.radar.max_speed_m_s or NO_WRAP_M_S)  # Doppler repeats at this interval
        # A burst limits the dwell, and so the resolution. Without bursts it is finer than a target rocks.
        self.resolution_m_s = self.span_m_s / (grid.radar.burst_pulses or math.inf)
        self.part_cells = max(min(int(FARTHEST_PART_M / self.cell_m), FARTHEST_PART_CELLS), 1)
        flat = np.flatnonzero(detected)
        names, unknown = ("doppler_m_s", "strength_db", "score", "threshold"), flat * np.nan
        values = np.array([columns[name].take(flat) if name in columns else unknown for name in names], float)
        doppler_m_s, strength_db, score, threshold = np.where(np.isfinite(values), values, np.nan)
        fresh = ~np.isnan(strength_db) | ("strength_db" not in columns)
        fields = flat % grid.cell_count, doppler_m_s, strength_db, score, score - threshold, fresh
        self._detections = list(map(Detection, *(field.tolist() for field in fields)))
        self._firsts = flat.searchsorted(np.arange(grid.count + 1) * grid.cell_count).tolist()

    def sees(self, window: int, cell: float) -> bool:
        """Whether a target here could have been detected."""
        at = window, min(max(round(cell), 0), self.grid.cell_count - 1)
        hidden = any(self._columns[name][at] for name in ("mapped", "land") if name in self._columns)
        return not (hidden or self.grid.faults[at])

    def plots(
        self, window: int, gates: list[tuple[float, float]], borders: list[float]
    ) -> tuple[list[Plot], list[list[int]]]:
        """The plots that have a cell in any of these stretches of range, and the numbers of each one's.

        Only these are measured, so that false alarms elsewhere cost little. No plot spans a gap with a
        border in it.
        """
        detections = self._detections[self._firsts[window] : self._firsts[window + 1]]
        cells, groups = [one.cell for one in detections], self._groups(detections, borders)
        numbers: dict[int, int] = {}
        plots: list[Plot] = []
        gated: list[list[int]] = [[] for _ in gates]
        for (near, far), found in zip(gates, gated, strict=True):
            for group in groups[bisect_left(cells, near) : bisect_right(cells, far)]:
                if (number := numbers.setdefault(group[0].cell, len(plots))) == len(plots):
                    plots.append(self.measure(group))
                if number not in found:
                    found.append(number)
        return plots, gated

    def measure(self, detections: Sequence[Detection]) -> Plot:
        """A short echo's centre is weighted by power, or else by margin. A long one's is between its ends."""
        top = max(detections, key=lambda one: one.score if math.isnan(one.strength_db) else one.strength_db)
        measured = not math.isnan(top.strength_db)
        body = [one for one in detections if not one.strength_db < top.strength_db - BODY_DB]
        total = cell = doppler_m_s = 0.0
        for one in body:
            weight = 10 ** ((one.strength_db - top.strength_db) / 10) if measured else max(1e-9, one.margin)
            total += weight
            cell += weight * one.cell
            doppler_m_s += weight * math.remainder(one.doppler_m_s - top.doppler_m_s, self.span_m_s)
        near, far = min(body).cell, max(body).cell
        reach = max(far - near + 1 - POINT_CELLS, 0) / 2 if measured or not top.fresh else 0.0
        return Plot(
            (near + far) / 2 if reach > 1 else cell / total,
            reach,
            top.doppler_m_s + doppler_m_s / total,
            top.strength_db + 10 * math.log10(total),
            max([one.score for one in detections]),
            top.fresh,
            detections,
        )

    def move_as_one(self, one: Detection | Plot, other: Detection | Plot) -> bool:
        """Whether two echoes may be parts of one hull. Without Doppler, any may."""
        apart_m_s = abs(math.remainder(one.doppler_m_s - other.doppler_m_s, self.span_m_s))
        return one.fresh == other.fresh and not apart_m_s > SAME_SPEED_M_S + self.resolution_m_s

    def is_copy(self, plot: Plot, plots: Sequence[Plot]) -> bool:
        """Whether a plot has the very Doppler of a much stronger one, as a range sidelobe has."""
        return any(
            abs(math.remainder(plot.doppler_m_s - other.doppler_m_s, self.span_m_s)) < IN_STEP_M_S
            for other in plots
            if other.strength_db > plot.strength_db + HIGHEST_SIDELOBE_DB
        )

    def _groups(self, detections: list[Detection], borders: list[float]) -> list[list[Detection]]:
        """For each of one window's detections, all that are in its plot."""
        groups: list[list[Detection]] = []
        for one in detections:
            group, earlier = [], len(groups) - 1
            while earlier >= 0 and one.cell - detections[earlier].cell <= self.part_cells:
                if self._belong_together(detections, earlier, len(groups), borders):
                    group = groups[earlier]
                    break
                earlier -= 1
            group.append(one)
            groups.append(group)
        return groups

    def _belong_together(self, row: list[Detection], first: int, second: int, borders: list[float]) -> bool:
        """Neighbours do unless their Dopplers differ. Cells farther apart must be alike in every way."""
        near, far = row[first], row[second]
        if not self.move_as_one(near, far):
            return False
        if far.cell - near.cell <= 2 - math.isnan(far.doppler_m_s - near.doppler_m_s):
            return True
        unlike = abs(_peak_db(row, first) - _peak_db(row, second)) > LIKE_DB
        parted = any(near.cell < border < far.cell for border in borders)
        return abs(far.doppler_m_s) > UNDER_WAY_M_S and not (unlike or parted)


def _peak_db(row: list[Detection], index: int) -> float:
    """The strength of the echo that a detection is in, or on the edge of."""
    own, beside = row[index], row[max(index - 1, 0) : index + 2]
    return max([own.strength_db, *(one.strength_db for one in beside if abs(one.cell - own.cell) == 1)])

"""One target's track: Kalman filters of its Doppler and of its range.

    range rate = Doppler + drift

The Doppler is followed through its wrap, and carries the range forward. The drift is the motion that the
range shows beyond that. It should be a whole number of Doppler spans, and tells which alias is the true
speed. Where it is not, or the model gives no Doppler, the drift is a plain constant-velocity filter's rate.
"""

import math
from dataclasses import dataclass

from edgerad_sea.tracking.look import FARTHEST_PART_M, HIGHEST_SIDELOBE_DB, UNDER_WAY_M_S, Looks, Plot

PLOT_VARIANCE = 0.3**2  # cells squared: rounding to a cell
WEIGHED_VARIANCE = 0.2**2  # the same, for a centre that is weighted by power
GLINT_M = 0.4  # however fine the cells, a target's echo wanders over it by this much
WANDER_M = 0.6  # and its middle may move by this much in a second, whatever the Doppler says
POSITION_ERROR = 0.1  # of an echo's length: how far fading moves its centre
PLOT_CORRELATION_S = 0.5  # plots closer in time than this repeat one error, so they share its weight
DOPPLER_ERROR_M_S = 0.3  # of one plot's Doppler: a target rocks
ROCKING_M_S = 0.4  # how far that moves its Doppler in a second, beside any manoeuvre
DOPPLER_CORRELATION_S = 0.1  # as PLOT_CORRELATION_S, for Doppler
STALE_BINS = 4  # a detector's memory rounds a Doppler to this many times the resolution
DOPPLER_GATE = 3.5  # standard deviations by which a plot's Doppler may differ from its track's
WIDEST_DOPPLER_M_S = 0.7  # bounds that deviation, or a hidden track would come to fit any plot
CROSSING_M_S = 1.0  # two tracks in one place are two targets if their Dopplers differ by this much
FADING_DB, FLARING_DB = 7.0, 15.0  # how far a plot's strength usually lies below its track's, and above
ACCELERATION_S = 1.0  # the Doppler's corrections are averaged over this long, and taken to go on
TURN_DOUBT_S = 0.5  # a turn may stop at any time: its variance grows by acceleration squared times this
FIRST_DRIFT_M_S = 10.0  # the standard deviation of a new track's drift
DRIFT_SHARE = 0.1  # of a manoeuvre's variance: what is left to the drift while Doppler measures the rest
USUAL_SPEED_M_S = 3.5  # each step of this size makes a speed e times less likely beforehand
SURE_LOG_ODDS = 3.9  # an alias is reported once it is 50 times as likely as the next
TRUSTED_DRIFT_M_S = 1.0  # a drift this far from every alias, beyond its own error, overrules the Doppler
KNOWN_RATE_M_S = 2.0  # a rate that is less certain than this is reported as unknown
WIDEST_GATE_CELLS, WIDEST_GATE_M = 6.0, 10.0  # a plot is looked for within the larger of these
WAKE_S = 5.0  # a detector with memory goes on detecting where a target has just been
FADED_WEIGHT = 0.08  # an end that draws in has probably only faded, so it counts for this much
LONGEST_SHIP_M, LONGEST_SHIP_CELLS = 400.0, 32  # the shorter of these
SIDELOBE_DB, SIDELOBE_CELLS = 30.0, 16  # near sidelobes are this far below a target, and may reach this far
SHOWING_S = 1.0  # all of a ship is detected within this long of its first part
SIZE_MEMORY_S = 3.0  # length and strength are averaged over about this long


@dataclass
class Track:
    """Every field is a number, so that a stage can keep its tracks as the rows of one array."""

    time_s: float
    life_s: float  # how much longer it may go without a detection
    cell: float
    cell_m: float
    span_m_s: float  # Doppler repeats at this interval
    number: float = 0  # 0 while it is tentative
    born_s: float = 0.0
    reported_s: float = 0.0
    shown_s: float = 0.0  # how long it has had a fresh plot of its own
    seen_s: float = 0.0  # when it last had one
    score: float = 0.0
    doppler_m_s: float = 0.0  # unwrapped; positive going away
    doppler_variance: float = math.inf
    acceleration_m_s2: float = 0.0
    drift_m_s: float = 0.0
    drift_variance: float = FIRST_DRIFT_M_S**2
    cell_variance: float = 4 * PLOT_VARIANCE
    covariance: float = 0.0  # of the cell and the drift
    reach: float = 0.0  # in cells, from its centre to either end
    strength_db: float = math.nan
    measurements: float = 0.0  # how many plots those two are the mean of

    @property
    def gate_cells(self) -> float:
        """How far from the track's centre a plot's nearest cell may be."""
        widest = max(WIDEST_GATE_CELLS, WIDEST_GATE_M / self.cell_m)
        return min(1 + GLINT_M / self.cell_m + 2 * math.sqrt(self.cell_variance), widest) + self.reach

    @property
    def rate_m_s(self) -> float | None:
        """The likeliest alias of the Doppler, or else the range's own motion. None while in doubt."""
        drift_error = math.sqrt(self.drift_variance)
        if self.doppler_variance < KNOWN_RATE_M_S**2:
            nearest = round(self.drift_m_s / self.span_m_s)
            (cost, alias), (next_cost, _), _ = sorted(
                (self._alias_cost(turns * self.span_m_s), turns * self.span_m_s)
                for turns in (nearest - 1, nearest, nearest + 1)
            )
            glint_m_s = self.reach * self.cell_m / max(self.shown_s, 1)  # an echo may wander along its hull
            agrees = abs(alias - self.drift_m_s) < TRUSTED_DRIFT_M_S + 3 * drift_error + glint_m_s
            if agrees and next_cost - cost > SURE_LOG_ODDS:
                return self.doppler_m_s + alias
        return self.doppler_m_s + self.drift_m_s if drift_error <= KNOWN_RATE_M_S else None

    def explains(self, plot: "Track | Plot", margin_cells: float) -> bool:
        """Whether a plot is so near this target, or its wake, that it may be the target's own."""
        behind = self.cell - (self.doppler_m_s + self.drift_m_s) * WAKE_S / self.cell_m
        margin = self.gate_cells + margin_cells + plot.reach
        return min(self.cell, behind) - margin <= plot.cell <= max(self.cell, behind) + margin

    def may_extend_to(self, plot: Plot) -> bool:
        """Whether a plot may be the far end of a ship that has only begun to show."""
        near = abs(plot.cell - self.cell) < min(LONGEST_SHIP_M / self.cell_m, LONGEST_SHIP_CELLS)
        return self.shown_s < SHOWING_S and near and abs(self._doppler_miss(plot)) < CROSSING_M_S

    def may_leak_into(self, plot: Plot) -> bool:
        """Whether a plot is faint and like this target in speed, as a range sidelobe would be.

        A long pulse has sidelobes far away too, but there only a mover's very speed is a sign of one.
        """
        near = abs(plot.cell - self.cell) - self.reach < SIDELOBE_CELLS
        widest_m_s = CROSSING_M_S if near else DOPPLER_ERROR_M_S * (abs(plot.doppler_m_s) > UNDER_WAY_M_S)
        alike = abs(self._doppler_miss(plot)) < widest_m_s
        return alike and plot.strength_db < self.strength_db - HIGHEST_SIDELOBE_DB

    def leaks_into(self, plot: Plot) -> bool:
        """Whether it is so near and so faint, beside a mover, that no while of watching could tell."""
        near = (abs(plot.cell - self.cell) - self.reach) * self.cell_m < FARTHEST_PART_M
        faint = plot.strength_db < self.strength_db - SIDELOBE_DB
        return near and faint and abs(plot.doppler_m_s) > UNDER_WAY_M_S and self.may_leak_into(plot)

    def touches(self, other: "Track | Plot") -> bool:
        return abs(other.cell - self.cell) <= self.reach + other.reach + 1

    def crosses(self, other: "Track") -> bool:
        """Whether the two speeds differ too much to be one target's."""
        apart_m_s, variance = self.doppler_m_s - other.doppler_m_s, self.drift_variance + other.drift_variance
        if self.doppler_variance + other.doppler_variance < math.inf:
            return abs(math.remainder(apart_m_s, self.span_m_s)) > CROSSING_M_S
        return (apart_m_s + self.drift_m_s - other.drift_m_s) ** 2 > 9 * variance

    def predict(self, time_s: float, manoeuvre_m_s: float) -> None:
        """Move on to `time_s`. The rate's variance grows by the square of `manoeuvre_m_s` each second."""
        step_s, self.time_s = time_s - self.time_s, time_s
        growth, cells = manoeuvre_m_s**2 * step_s, step_s / self.cell_m
        change_m_s = self.acceleration_m_s2 * ACCELERATION_S * -math.expm1(-step_s / ACCELERATION_S)
        self.doppler_m_s += change_m_s
        turning = change_m_s * self.acceleration_m_s2 * TURN_DOUBT_S
        self.doppler_variance += growth + ROCKING_M_S**2 * step_s + turning
        self.acceleration_m_s2 -= change_m_s / ACCELERATION_S
        growth *= max(min(self.doppler_variance / DOPPLER_ERROR_M_S**2 - 1, 1), DRIFT_SHARE)
        self.cell += (self.doppler_m_s + self.drift_m_s) * cells
        self.cell_variance += cells * (2 * self.covariance + cells * (self.drift_variance + growth / 3))
        self.cell_variance += step_s * (WANDER_M / self.cell_m) ** 2
        self.covariance += cells * (self.drift_variance + growth / 2)
        self.drift_variance += growth

    def cost(self, plot: Plot, looks: Looks) -> float:
        """Minus twice the log likelihood that a plot is this target's. Infinite if it cannot be."""
        cost = 0.0
        if self.doppler_variance < math.inf and not math.isnan(miss := self._doppler_miss(plot)):
            variance = min(self.doppler_variance, WIDEST_DOPPLER_M_S**2) + _doppler_noise(plot, looks)
            if (cost := miss**2 / variance) > DOPPLER_GATE**2:
                return math.inf
        apart_db = plot.strength_db - self.strength_db
        if apart_db > FLARING_DB and self.shown_s >= SHOWING_S and not self.touches(plot):
            return math.inf  # or a boat that fades for a moment would move over to a ship nearby
        if not (math.isnan(apart_db) or plot.reach < self.reach - 1):  # a part of a ship may be weak
            cost += (apart_db / (FLARING_DB if apart_db > 0 else FADING_DB)) ** 2
        variance = self.cell_variance + self._range_noise(plot)
        return cost + self._range_miss(plot, looks) ** 2 / variance + math.log(variance)

    def correct(self, plot: Plot, looks: Looks) -> None:
        miss, self.seen_s = self._range_miss(plot, looks), self.time_s
        noise = self._range_noise(plot) * max(1.0, PLOT_CORRELATION_S / looks.hop_s)
        if not math.isnan(plot.strength_db):  # what is not motion is a change of shape
            self._reshape(plot, plot.cell - self.cell - miss, looks.hop_s)
        self._correct_range(miss, noise)
        if not math.isnan(plot.doppler_m_s):
            self._correct_doppler(plot, looks)

    def _correct_range(self, miss: float, noise: float) -> None:
        variance = self.cell_variance + noise
        cell_gain, drift_gain = self.cell_variance / variance, self.covariance / variance
        self.cell += cell_gain * miss
        self.drift_m_s += drift_gain * miss
        self.drift_variance -= drift_gain * self.covariance
        self.covariance *= 1 - cell_gain
        self.cell_variance *= 1 - cell_gain

    def _correct_doppler(self, plot: Plot, looks: Looks) -> None:
        noise = _doppler_noise(plot, looks) * max(1.0, DOPPLER_CORRELATION_S / looks.hop_s)
        gain = 1 / (1 + noise / self.doppler_variance)
        change_m_s = gain * self._doppler_miss(plot)
        if self.doppler_variance < math.inf:
            self.acceleration_m_s2 += change_m_s / ACCELERATION_S
        elif self.number:  # a model with Doppler has been swapped in
            self.drift_m_s -= change_m_s
        self.doppler_m_s += change_m_s
        self.doppler_variance = gain * noise

    def _reshape(self, plot: Plot, shift: float, hop_s: float) -> None:
        before_db = self.strength_db if self.measurements else plot.strength_db
        self.measurements = min(self.measurements + 1, max(SIZE_MEMORY_S / hop_s, 1))
        self.strength_db = before_db + (plot.strength_db - before_db) / self.measurements
        growth = plot.reach - self.reach
        near, far = (
            max(out, FADED_WEIGHT * out) / self.measurements for out in (growth - shift, growth + shift)
        )
        self.cell += (far - near) / 2
        self.reach += (far + near) / 2

    def _range_miss(self, plot: Plot, looks: Looks) -> float:
        """How far both ends of the echo have moved. One end alone may fade, or lie out of view."""
        miss, growth = plot.cell - self.cell, plot.reach - self.reach
        if plot.reach and plot.cell - plot.reach < 1:
            return miss + growth
        if plot.reach and plot.cell + plot.reach > looks.grid.cell_count - 2:
            return miss - growth
        return math.copysign(max(abs(miss) - abs(growth), 0), miss)

    def _range_noise(self, plot: Plot) -> float:
        rounding = PLOT_VARIANCE if math.isnan(plot.strength_db) else WEIGHED_VARIANCE
        fading = (2 * POSITION_ERROR * self.reach) ** 2 + (plot.reach - self.reach) ** 2 / 3
        return rounding + fading + (GLINT_M / self.cell_m) ** 2

    def _doppler_miss(self, plot: Plot) -> float:
        return math.remainder(plot.doppler_m_s - self.doppler_m_s, self.span_m_s)

    def _alias_cost(self, alias_m_s: float) -> float:
        """Minus the log of the chance that the true rate is the Doppler plus this."""
        misfit = (alias_m_s - self.drift_m_s) ** 2 / (2 * self.drift_variance)
        misfit -= alias_m_s**2 / (2 * FIRST_DRIFT_M_S**2)  # the filter's prior, which the speed's replaces
        return misfit + abs(self.doppler_m_s + alias_m_s) / USUAL_SPEED_M_S


def _doppler_noise(plot: Plot, looks: Looks) -> float:
    return DOPPLER_ERROR_M_S**2 + (looks.resolution_m_s * (1 if plot.fresh else STALE_BINS)) ** 2 / 12

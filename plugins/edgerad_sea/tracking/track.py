"""One target's track: a constant-velocity Kalman filter in range cells, and how long it may coast."""

import math
from dataclasses import dataclass

PLOT_VARIANCE = 0.3**2  # cells squared: rounding to a cell
PLOT_CORRELATION_S = 0.5  # plots closer in time than this repeat one error, so they share its weight
WAKE_S = 5.0  # a detector with memory goes on detecting where a target has just been
SIZE_MEMORY_S = 3.0  # length and strength are averaged over about this long
POINT_SPREAD = 1 / 6  # cells squared: the mean spread of a point echo, which is mostly shared by two cells
POSITION_ERROR = 0.1  # of an echo's length: how far fading moves its centre


@dataclass
class Track:
    """Every field is a number, so that a stage can keep its tracks as the rows of one array."""

    number: float
    born_s: float
    time_s: float
    reported_s: float
    life_s: float  # how much longer it may go without a detection
    score: float
    cell: float
    rate_variance: float
    rate: float = 0.0  # cells a second, positive going away
    cell_variance: float = 4 * PLOT_VARIANCE
    covariance: float = 0.0
    widest_gate: float = 6.0  # in cells
    spread: float = 0.0  # the variance of its echo's power along range, in cells squared
    strength_db: float = math.nan
    measurements: float = 0.0  # how many plots those two are the mean of

    @property
    def length_cells(self) -> float:
        """The length of an even echo with this spread. A point's is one cell."""
        return math.sqrt(max(12 * (self.spread - POINT_SPREAD), 0) + 1)

    @property
    def gate_cells(self) -> float:
        """How far from the track a plot's nearest cell may be."""
        return min(1.0 + 2 * math.sqrt(self.cell_variance), self.widest_gate) + (self.length_cells - 1) / 2

    @property
    def explained_cells(self) -> slice:
        """The cells whose detections this target explains, so that no other track may start there."""
        near, far = sorted((self.cell, self.cell - self.rate * WAKE_S))
        margin = self.gate_cells + 1
        return slice(max(math.ceil(near - margin), 0), max(math.floor(far + margin) + 1, 0))

    def predict(self, time_s: float, rate_diffusion: float) -> None:
        """Move on to `time_s`. The rate's variance grows by `rate_diffusion` each second."""
        step_s, self.time_s = time_s - self.time_s, time_s
        self.cell += self.rate * step_s
        self.cell_variance += step_s * (
            2 * self.covariance + step_s * (self.rate_variance + step_s * rate_diffusion / 3)
        )
        self.covariance += step_s * (self.rate_variance + step_s * rate_diffusion / 2)
        self.rate_variance += step_s * rate_diffusion

    def correct(self, cell: float, hop_s: float) -> None:
        plot_variance = PLOT_VARIANCE + (POSITION_ERROR * (self.length_cells - 1)) ** 2
        variance = self.cell_variance + plot_variance * max(1.0, PLOT_CORRELATION_S / hop_s)
        cell_gain, rate_gain = self.cell_variance / variance, self.covariance / variance
        miss = cell - self.cell
        self.cell += cell_gain * miss
        self.rate += rate_gain * miss
        self.rate_variance -= rate_gain * self.covariance
        self.covariance *= 1 - cell_gain
        self.cell_variance *= 1 - cell_gain

    def resize(self, spread: float, strength_db: float, hop_s: float) -> None:
        """Take in one plot's spread and strength, unless the model measured none."""
        if math.isnan(strength_db):
            return
        self.measurements = min(self.measurements + 1, max(SIZE_MEMORY_S / hop_s, 1))
        before_db = strength_db if math.isnan(self.strength_db) else self.strength_db
        self.strength_db = before_db + (strength_db - before_db) / self.measurements
        self.spread += (spread - self.spread) / self.measurements

    def crosses(self, other: "Track") -> bool:
        """Whether the two rates differ too much to be one target's."""
        return (self.rate - other.rate) ** 2 > 9 * (self.rate_variance + other.rate_variance)

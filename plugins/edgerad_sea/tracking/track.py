"""One target's track: a constant-velocity Kalman filter in range cells, and how long it may coast."""

import math
from dataclasses import dataclass

PLOT_VARIANCE = 0.3**2  # cells squared: rounding to a cell
PLOT_CORRELATION_S = 0.5  # plots closer in time than this repeat one error, so they share its weight
MAX_GATE_CELLS = 6.0
WAKE_S = 5.0  # a detector with memory goes on detecting where a target has just been


@dataclass
class Track:
    """Every field is a number, so that a stage can keep its tracks as the rows of one array."""

    number: float
    born_s: float
    time_s: float
    reported_s: float
    life_s: float  # misses spend it and hits earn it back; the track ends at zero
    score: float
    cell: float
    rate_variance: float
    rate: float = 0.0  # cells a second, positive going away
    cell_variance: float = 4 * PLOT_VARIANCE
    covariance: float = 0.0

    @property
    def gate_cells(self) -> float:
        """How far from the track a plot's nearest cell may be."""
        return min(1.0 + 2 * math.sqrt(self.cell_variance), MAX_GATE_CELLS)

    @property
    def ground(self) -> slice:
        """The cells whose detections this target explains, so that no other track may start there."""
        near, far = sorted((self.cell, self.cell - self.rate * min(self.time_s - self.born_s, WAKE_S)))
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
        spread = self.cell_variance + PLOT_VARIANCE * max(1.0, PLOT_CORRELATION_S / hop_s)
        cell_gain, rate_gain = self.cell_variance / spread, self.covariance / spread
        miss = cell - self.cell
        self.cell += cell_gain * miss
        self.rate += rate_gain * miss
        self.rate_variance -= rate_gain * self.covariance
        self.covariance *= 1 - cell_gain
        self.cell_variance *= 1 - cell_gain

    def crosses(self, other: "Track") -> bool:
        """Whether the two rates differ too much to be one target's."""
        return (self.rate - other.rate) ** 2 > 9 * (self.rate_variance + other.rate_variance)

"""What a simulated staring radar looks at. Speeds are in m/s, so a scene suits any carrier."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgerad import SPEED_OF_LIGHT_M_S, Radar, Span
from edgerad_sim.limits import check_within


@dataclass(frozen=True)
class Sea:
    """Compound-Gaussian clutter: ripples that ride the swell, and spikes where crests break."""

    clutter_to_noise_db: float = 18.0  # mean power at the first cell, before any rise
    drift_m_s: float = 0.5  # of the ripples, towards the radar
    spread_m_s: float = 0.33  # rms width of their spectrum at one moment
    orbital_m_s: float = 0.25  # rms speed that the waves add
    wave_period_s: float = 8.0
    swell_share: float = 0.5  # of the texture's variance; the rest is local to a cell
    texture_db: float = 4.5  # standard deviation of the ripples' log-normal power
    texture_s: float = 1.0  # correlation time of the local part
    spike_share: float = 0.4  # of the mean power
    spike_duty: float = 0.07  # share of the time that a cell holds a spike
    spike_s: float = 0.7  # correlation time of the spikes' strength and speed
    spike_speed_m_s: float = 0.2  # added to the ripples' speed
    spike_spread_m_s: float = 0.3
    falloff_exponent: float = 0.0  # power goes as range to minus this: 3 near, 7 at the horizon
    rise_db: float = 0.0  # the sea grows by this much, and quickens, over the first `rise_s`
    rise_s: float = 120.0


@dataclass(frozen=True)
class Land:
    """Fixed echoes with wind-blown cover, on top of the sea in a share of the cells."""

    start: float = 0.8  # as shares of the swath
    end: float = 1.0
    land_to_noise_db: float = 32.0
    moving_share: float = 0.1
    spread_m_s: float = 0.05
    drift_hz: float = 0.0  # of its phase, as when the radar's oscillator wanders


@dataclass(frozen=True)
class Rain:
    """Gusting showers: a broad spectrum at the wind's speed."""

    start: float = 0.2  # as shares of the swath
    end: float = 0.8
    rain_to_noise_db: float = 15.0
    wind_m_s: float = -4.0  # towards the radar
    spread_m_s: float = 1.0
    start_s: float = -math.inf  # it sets in over the 5 s after this


@dataclass(frozen=True)
class Interference:
    """Another radar's pulses, which strike whichever cells are listening when they arrive."""

    prf_hz: float = 1237.3
    pulse_s: float = 1e-6
    interference_to_noise_db: float = 35.0


@dataclass(frozen=True)
class Spur:
    """A tone of the radar's own, in every cell."""

    spur_to_noise_db: float = 5.0
    hertz: float = 300.0  # at `start_s`
    drift_hz_s: float = 2.0
    start_s: float = 20.0


@dataclass(frozen=True)
class Tremor:
    """Phase modulation, as from vibration, which puts a faint copy of every echo on either side of it."""

    phase_rad: float = 0.04  # its amplitude; each copy has half of this as its share of the echo's
    hertz: float = 110.0
    swing_hz: float = 30.0  # its frequency wanders this far either way
    swing_period_s: float = 240.0


@dataclass(frozen=True)
class Receiver:
    """Noise, offset, I/Q imbalance and a clipping converter, in signed counts."""

    noise_counts: float = 4.0  # rms of the complex noise
    offset_counts: complex = 7 - 4j
    phase_error_deg: float = 5.0
    gain_error_db: float = 0.3
    bits: int = 14
    cell_offset_counts: float = 0.0  # rms of a further offset that differs by cell
    offset_steps_counts: tuple[complex, ...] = (0,)  # added to the offset in turn, each for `step_s`
    gain_steps_db: tuple[float, ...] = (0,)  # gains on echoes, noise and spur, each for `step_s` in turn
    step_s: float = 10.0
    sidelobe_db: float | None = None  # a target's range sidelobes, in every second cell as with a Barker code
    sidelobe_cells: int = 12  # how far they reach
    spur: Spur | None = None
    tremor: Tremor | None = None


@dataclass(frozen=True)
class Target:
    """An object that rocks on the waves and fades, floating or under way."""

    cell: float  # where it is at `start_s`; fractions lie between cells
    signal_to_clutter_db: float = 0.0  # mean power against the sea's at its range, before any rise
    range_rate_m_s: float = 0.0  # positive away from the radar, which is negative Doppler
    start_s: float = 0.0
    end_s: float = math.inf
    length_m: float = 0.0  # along the beam. Each cell of it has the whole power, and fades on its own
    sway_m_s: float = 0.22  # rms speed of its rocking
    sway_period_s: float = 2.0
    steady_share: float = 0.5  # of its power; the rest is Rayleigh
    fade_db: float = 4.0  # standard deviation of log-normal shadowing by waves
    fade_s: float = 0.7  # correlation time of both
    reach_cells: float = 1.0  # its echo vanishes this far away; above 1 the range is oversampled

    def __post_init__(self) -> None:
        check_within("a target's power in dB", self.signal_to_clutter_db, -200, 100)
        check_within("a target's range rate in m/s", self.range_rate_m_s, -1000, 1000)
        check_within("a target's last second", self.end_s, self.start_s, math.inf)
        check_within("a target's length in m", self.length_m, 0, 500)


@dataclass(frozen=True)
class Scene:
    """A radar and all that it sees. Vary one with `dataclasses.replace`."""

    sea: Sea = Sea()
    targets: tuple[Target, ...] = ()
    cells: int = 64
    prf_hz: float = 1000.0
    carrier_hz: float = 9.39e9
    range_start_m: float = 2000.0
    range_step_m: float = 15.0
    land: Land | None = None
    rain: Rain | None = None
    interference: Interference | None = None
    receiver: Receiver = Receiver()

    def __post_init__(self) -> None:
        check_within("the number of cells", self.cells, 1, 16_384)
        check_within("the PRF in Hz", self.prf_hz, 50, 50_000)
        check_within("the carrier in Hz", self.carrier_hz, 4e8, 1e11)
        check_within("the range step in m", self.range_step_m, 0.1, 1000)

    @property
    def radar(self) -> Radar:
        return Radar(self.prf_hz, self.carrier_hz, None, self.range_start_m, self.range_step_m)

    @property
    def hz_per_m_s(self) -> float:
        """Doppler shift for each m/s of closing speed."""
        return 2 * self.carrier_hz / SPEED_OF_LIGHT_M_S

    def range_m(self, cells: ArrayLike) -> NDArray[np.float64]:
        return self.range_start_m + self.range_step_m * np.asarray(cells, np.float64)

    def clutter_to_noise(self, cells: ArrayLike) -> NDArray[np.float64]:
        """The sea's mean power over the noise's in these cells, before any rise."""
        nearest_m = max(self.range_start_m, self.range_step_m)
        ratio = np.maximum(self.range_m(cells) / nearest_m, 1)
        return ratio**-self.sea.falloff_exponent * 10 ** (self.sea.clutter_to_noise_db / 10)

    def position(self, target: Target, pulses: ArrayLike) -> NDArray[np.float64]:
        """Where a target is at these pulses, in cells; NaN while it is absent or out of range."""
        time_s = np.asarray(pulses) / self.prf_hz
        cell = target.cell + target.range_rate_m_s * (time_s - target.start_s) / self.range_step_m
        present = (time_s >= target.start_s) & (time_s < target.end_s)
        return np.where(present & (cell >= -0.5) & (cell < self.cells - 0.5), cell, np.nan)

    def parts(self, target: Target) -> NDArray[np.float64]:
        """Where a target's scatterers lie, in cells from its middle: one for each cell of its length."""
        count = max(round(target.length_m / self.range_step_m), 1)
        return np.arange(count, dtype=np.float64) - (count - 1) / 2

    def truth(self, pulses: ArrayLike) -> NDArray[np.int64]:
        """The cell nearest each target at these pulses, (pulse, target); -1 where it is absent."""
        positions = np.array([self.position(target, pulses) for target in self.targets])
        nearest = np.nan_to_num(np.floor(positions + 0.5), nan=-1).astype(np.int64)
        return nearest.reshape(len(self.targets), np.size(pulses)).T

    def spans(self, pulse_count: int) -> list[Span]:
        """Labels for the first pulses: the cells that each target fills, and those that it spills into."""
        spans = []
        for target in self.targets:
            half = self.parts(target)[-1]
            for cell in range(self.cells):
                own = self._pulses_near(target, cell, half + 0.5, pulse_count)
                near = self._pulses_near(target, cell, half + target.reach_cells, pulse_count)
                if own:
                    spans.append(Span("target", cell, own.start, len(own)))
                spill = (range(near.start, own.start), range(own.stop, near.stop)) if own else (near,)
                spans += [Span("affected", cell, part.start, len(part)) for part in spill if part]
        return sorted(spans, key=lambda span: span.first_pulse)

    def _pulses_near(self, target: Target, cell: int, reach_cells: float, pulse_count: int) -> range:
        """The pulses at which a target is present and within reach of a cell."""
        low, high = max(cell - reach_cells, -0.5), min(cell + reach_cells, self.cells - 0.5)
        start_s, end_s = max(target.start_s, 0), min(target.end_s, pulse_count / self.prf_hz)
        if target.range_rate_m_s:
            s_per_cell = self.range_step_m / target.range_rate_m_s
            edges_s = [target.start_s + (edge - target.cell) * s_per_cell for edge in (low, high)]
            start_s, end_s = max(start_s, min(edges_s)), min(end_s, max(edges_s))
        elif not (low < target.cell < high or target.cell == cell - 0.5):
            return range(0)
        return range(math.ceil(start_s * self.prf_hz), min(math.ceil(end_s * self.prf_hz), pulse_count))

    def share_of_swath(self, start: float, end: float) -> slice:
        """The cells between two shares of the swath: at least one."""
        first = min(round(start * self.cells), self.cells - 1)
        return slice(first, max(round(end * self.cells), first + 1))

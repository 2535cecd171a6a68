"""Echoes of the sea, rain and land, in units of the noise's rms amplitude.

Each is speckle times a slow amplitude, shifted by a slow Doppler. The slow parts are worked out
once a step of `STEP_PULSES` and carried smoothly across it.
"""

import math
from statistics import NormalDist

import numpy as np

from edgerad import Array
from edgerad_sim.noise import Complexes, Floats, SmoothNoise, phasor, white_noise
from edgerad_sim.sea.scene import Land, Rain, Scene

STEP_PULSES = 16
_GRAVITY_M_S2 = 9.81
_WAVE_TRAINS = 12
_SETTING_IN_S = 5.0  # the time over which rain grows to its full strength
_NEPERS_PER_DB = math.log(10) / 10
_ROOT_2 = math.sqrt(2)
# Amplitudes are interpolated by their ratio, so none may be zero.
_FAINTEST = 1e-2


class Scatterers:
    """Speckle of a given spectral width, whose strength and speed vary by step and cell."""

    def __init__(self, rng: np.random.Generator, scene: Scene, cells: int, spread_m_s: float) -> None:
        cycles_per_m_s = scene.hz_per_m_s / scene.prf_hz
        self._speckle = SmoothNoise(rng, cells, spread_m_s * cycles_per_m_s)
        self._radians_per_m_s = 2 * math.pi * cycles_per_m_s
        self._phase_rad = np.zeros((1, cells), np.float32)
        self._amplitude: Floats | None = None

    def echo(self, amplitude: Floats, closing_m_s: Floats) -> Complexes:
        """(pulse, cell) from the amplitude at each step's end and the speed during it."""
        steps, cells = amplitude.shape
        before = amplitude[:1] if self._amplitude is None else self._amplitude
        start = np.concatenate([before, amplitude[:-1]])
        turn_rad = closing_m_s * self._radians_per_m_s
        phase_rad = np.cumsum(np.concatenate([self._phase_rad, turn_rad * STEP_PULSES]), axis=0)
        self._amplitude, self._phase_rad = amplitude[-1:], phase_rad[-1:] % (2 * math.pi)

        gain = phasor(start, phase_rad[:-1])
        ratio = phasor(np.exp(np.log(amplitude / start) / STEP_PULSES), turn_rad)
        gains = np.empty((STEP_PULSES, steps, cells), np.complex64)
        gains[0] = gain
        for pulse in range(1, STEP_PULSES):
            np.multiply(gains[pulse - 1], ratio, out=gains[pulse])
        echo = self._speckle.read(steps * STEP_PULSES).reshape(steps, STEP_PULSES, cells)
        echo *= gains.swapaxes(0, 1)
        return echo.reshape(-1, cells)


class Swell:
    """Deep-water wave trains near one period, which roll through the cells towards the radar."""

    def __init__(self, rng: np.random.Generator, scene: Scene) -> None:
        detuning = np.linspace(-0.18, 0.18, _WAVE_TRAINS) + rng.uniform(-0.01, 0.01, _WAVE_TRAINS)
        self._rad_s = 2 * math.pi / scene.sea.wave_period_s * (1 + detuning)
        along_beam = np.cos(rng.uniform(-0.7, 0.7, _WAVE_TRAINS))
        rad_m = self._rad_s**2 / _GRAVITY_M_S2 * along_beam
        phase_rad = np.outer(rad_m, scene.range_m(np.arange(scene.cells)))
        phase_rad += rng.uniform(0, 2 * math.pi, (_WAVE_TRAINS, 1))
        weight = np.exp(-((detuning / 0.14) ** 2))
        weight *= _ROOT_2 / np.linalg.norm(weight)
        self._trains = (weight[:, None] * np.exp(1j * phase_rad)).astype(np.complex64)

    def height(self, time_s: Array) -> Floats:
        """The surface, (time, cell), with unit variance."""
        turned = np.exp(1j * np.outer(time_s, self._rad_s)).astype(np.complex64)
        return np.ascontiguousarray((turned @ self._trains).real)


def log_normal_amplitude(gaussian: Floats, deviation_db: float) -> Floats:
    """An amplitude of unit mean power whose level has this standard deviation."""
    sigma = deviation_db * _NEPERS_PER_DB
    return np.exp(gaussian * (sigma / 2) - sigma**2 / 4)


class SeaClutter:
    """Ripples with log-normal texture, and spikes wherever a crest passes a breaking height."""

    def __init__(self, rng: np.random.Generator, scene: Scene) -> None:
        self.cells = slice(0, scene.cells)
        self._sea = sea = scene.sea
        steps_per_s = scene.prf_hz / STEP_PULSES
        self._swell = Swell(rng, scene)
        self._local = SmoothNoise.lasting(rng, scene.cells, sea.texture_s * steps_per_s)
        self._crests = SmoothNoise.lasting(rng, scene.cells, sea.spike_s * steps_per_s)
        self._ripples = Scatterers(rng, scene, scene.cells, sea.spread_m_s)
        self._spikes = Scatterers(rng, scene, scene.cells, sea.spike_spread_m_s)
        self._level = np.sqrt(scene.clutter_to_noise(np.arange(scene.cells))).astype(np.float32)
        # The mean square of a unit Gaussian's excess over the breaking height.
        self._breaking = height = NormalDist().inv_cdf(1 - sea.spike_duty)
        excess_power = (1 + height**2) * sea.spike_duty - height * NormalDist().pdf(height)
        self._spike_scale = math.sqrt(sea.spike_share / excess_power)

    def echo(self, time_s: Array) -> Complexes:
        """(pulse, cell) for the steps that end at these times."""
        sea = self._sea
        swell = self._swell.height(time_s)
        local, crests = self._local.read(len(time_s)), self._crests.read(len(time_s))
        rise: Array = 10 ** (sea.rise_db / 20 * np.minimum(time_s / sea.rise_s, 1, dtype=np.float32))
        level = rise[:, None] * self._level

        # Water moves fastest towards the radar at a crest. Speeds grow far more slowly than power.
        orbit = _blend(swell, local.imag, sea.swell_share)
        closing_m_s: Array = (sea.drift_m_s + sea.orbital_m_s * orbit) * rise[:, None] ** 0.3
        texture = log_normal_amplitude(_blend(swell, local.real, sea.swell_share), sea.texture_db)
        echo = self._ripples.echo(texture * level * math.sqrt(1 - sea.spike_share), closing_m_s)

        excess = _blend(swell, crests.real, sea.swell_share / 2) - self._breaking
        spikes = np.maximum(excess * self._spike_scale, _FAINTEST) * level
        closing_m_s += sea.spike_speed_m_s + sea.orbital_m_s * crests.imag
        echo += self._spikes.echo(spikes, closing_m_s)
        return echo


def _blend(swell: Floats, local: Floats, swell_share: float) -> Floats:
    """A unit Gaussian from the swell and one component of circular noise."""
    return swell * math.sqrt(swell_share) + local * math.sqrt(2 * (1 - swell_share))


class RainClutter:
    """Showers whose strength and wind wander over several seconds."""

    def __init__(self, rng: np.random.Generator, scene: Scene, rain: Rain) -> None:
        self.cells = scene.share_of_swath(rain.start, rain.end)
        count = self.cells.stop - self.cells.start
        self._rain = rain
        self._gusts = SmoothNoise.lasting(rng, 1, 8 * scene.prf_hz / STEP_PULSES)
        self._drops = Scatterers(rng, scene, count, rain.spread_m_s)
        profile = np.sin(math.pi * (np.arange(count) + 0.5) / count) ** 0.5
        self._level = (10 ** (rain.rain_to_noise_db / 20) * profile).astype(np.float32)

    def echo(self, time_s: Array) -> Complexes:
        gusts = self._gusts.read(len(time_s)) * _ROOT_2
        amplitude = log_normal_amplitude(gusts.real, 3.0) * self._level
        amplitude *= np.clip((time_s[:, None] - self._rain.start_s) / _SETTING_IN_S, _FAINTEST, 1)
        closing_m_s = self._rain.wind_m_s * (1 + 0.15 * gusts.imag)
        return self._drops.echo(amplitude, np.broadcast_to(closing_m_s, amplitude.shape))


class LandClutter:
    """A steady echo in each cell, of uneven strength, with a narrow skirt round 0 Hz."""

    def __init__(self, rng: np.random.Generator, scene: Scene, land: Land) -> None:
        self.cells = scene.share_of_swath(land.start, land.end)
        count = self.cells.stop - self.cells.start
        ground = white_noise(rng, 1, count) * 10 ** (land.land_to_noise_db / 20)
        self._steady = ground * math.sqrt(1 - land.moving_share)
        self._drift_hz = land.drift_hz
        self._moving = ground * math.sqrt(land.moving_share)
        self._cover = SmoothNoise(rng, count, land.spread_m_s * scene.hz_per_m_s / scene.prf_hz)

    def echo(self, time_s: Array) -> Complexes:
        turned = np.exp(2j * math.pi * self._drift_hz * time_s).astype(np.complex64).repeat(STEP_PULSES)
        return (self._cover.read(len(turned)) * self._moving + self._steady) * turned[:, None]

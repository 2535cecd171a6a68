"""Slant-plane SAR chips of a vehicle on rough ground, with layover, shadow and speckle."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgerad import Array, Chip
from edgerad_sim.limits import check_within
from edgerad_sim.noise import generator, white_noise
from edgerad_sim.sar.vehicles import VEHICLES, Body, body_of

# Powers are against the ground's mean.
SHADOW_POWER = 0.04
_FACET_POWER = 6.0  # of a rough facet that faces the radar
_CENTRE_POWER = 350.0  # of a typical scattering centre, at the peak of its lobe
_GROUND_PATCH_M = 1.5  # the size of the patches over which the ground's level varies


@dataclass(frozen=True)
class Sensor:
    depression_deg: float = 17.0
    size: int = 128
    pixel_spacing_m: float = 0.2
    resolution_m: float = 0.3

    def __post_init__(self) -> None:
        check_within("the depression in degrees", self.depression_deg, 5, 80)
        check_within("a chip's side in pixels", self.size, 16, 1024)


class Look(NamedTuple):
    """A simulated chip with its truth."""

    chip: Chip
    label: str
    aspect_deg: float


def sar_looks(
    seed: int = 0, sensor: Sensor | None = None, labels: Sequence[str] = tuple(VEHICLES)
) -> Iterator[Look]:
    """Endless chips of each label in turn. However many are taken, the aspects cover the circle evenly."""
    rng = generator(seed, 6)
    first_deg = rng.uniform(0, 360, len(labels))
    for turn in itertools.count():
        for label, start_deg in zip(labels, first_deg, strict=True):
            aspect_deg = float(start_deg + turn * 137.50776) % 360  # the golden angle
            yield Look(image(label, aspect_deg, sensor or Sensor(), rng), label, aspect_deg)


def sar_chips(
    per_class: int, seed: int = 0, sensor: Sensor | None = None, labels: Sequence[str] = tuple(VEHICLES)
) -> list[Look]:
    """`per_class` chips of each label."""
    return list(itertools.islice(sar_looks(seed, sensor, labels), per_class * len(labels)))


def image(label: str, aspect_deg: float, sensor: Sensor, rng: np.random.Generator) -> Chip:
    """One chip. At aspect 0 the vehicle faces away from the radar, which is up; aspect turns it clockwise."""
    body, view = body_of(label), _View(sensor, aspect_deg, rng.normal(0, 0.35, 2))
    power = _ground_power(body, view, rng) + _facet_power(body, view)
    echoes = white_noise(rng, sensor.size, sensor.size) * np.sqrt(power, dtype=np.float32)
    spectrum = np.fft.fft2(echoes, norm="ortho")
    spectrum += _centre_spectrum(body, view, rng)
    pixels = abs(np.fft.ifft2(spectrum * aperture(sensor, sensor.size), norm="ortho"))
    return Chip(pixels.astype(np.float32), sensor.pixel_spacing_m, sensor.depression_deg)


class _View:
    """The geometry of one look, in the vehicle's axes."""

    def __init__(self, sensor: Sensor, aspect_deg: float, offset_m: Array) -> None:
        self.sensor = sensor
        aspect, self._depression = math.radians(aspect_deg), math.radians(sensor.depression_deg)
        self._away = np.array([math.cos(aspect), math.sin(aspect), 0])
        self._right = np.array([math.sin(aspect), -math.cos(aspect), 0])
        self.to_radar = np.array([0, 0, math.sin(self._depression)]) - self._away * math.cos(self._depression)
        self._middle = (sensor.size - 1) / 2 + offset_m / sensor.pixel_spacing_m

    def pixel(self, position_m: Array) -> Array:
        """(point, row/column). What is higher is nearer the radar, so it lies over downwards."""
        slant_m = position_m @ np.stack([self.to_radar, self._right], axis=1)
        return self._middle + slant_m / self.sensor.pixel_spacing_m

    def ground(self) -> Array:
        """The point of the ground at each pixel, (row, column, 3)."""
        offsets_px = np.arange(self.sensor.size) - self._middle[:, None]
        rows_m, columns_m = offsets_px * self.sensor.pixel_spacing_m
        away_m = rows_m[:, None, None] / math.cos(self._depression)
        return columns_m[:, None] * self._right - away_m * self._away

    def lit(self, position_m: Array, body: Body) -> Array:
        """Whether the ray from each point to the radar misses every box."""
        direction = np.where(abs(self.to_radar) < 1e-9, 1e-9, self.to_radar)
        start = np.ascontiguousarray((position_m.reshape(-1, 3) / direction).T)
        lit = np.ones(start.shape[1], bool)
        for near, far in np.sort(body.corners_m / direction, axis=1):
            enters, leaves = (near[:, None] - start).max(0), (far[:, None] - start).min(0)
            lit &= (enters > leaves) | (leaves < 0)
        return lit.reshape(position_m.shape[:-1])


def _ground_power(body: Body, view: _View, rng: np.random.Generator) -> Array:
    """Patchy ground whose level varies from chip to chip and tells nothing of the class."""
    sensor = view.sensor
    knots_m = np.arange(-1, sensor.size * sensor.pixel_spacing_m / _GROUND_PATCH_M + 1) * _GROUND_PATCH_M
    apart_m = np.arange(sensor.size)[:, None] * sensor.pixel_spacing_m - knots_m
    blur = np.exp(-((apart_m / _GROUND_PATCH_M) ** 2))
    patches = blur @ rng.normal(size=(len(knots_m), len(knots_m))) @ blur.T
    return np.where(view.lit(view.ground(), body), np.exp(0.25 * patches + rng.normal(0, 0.3)), SHADOW_POWER)


def _facet_power(body: Body, view: _View) -> Array:
    """Lambertian return of the lit facets, summed in each pixel."""
    size, (position_m, facing) = view.sensor.size, body.facets
    rows, columns = np.rint(view.pixel(position_m)).astype(int).T
    seen = view.lit(position_m, body) & (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < size)
    power = _FACET_POWER * np.maximum(facing @ view.to_radar, 0)
    return np.bincount((rows * size + columns)[seen], power[seen], size * size).reshape(size, size)


def _centre_spectrum(body: Body, view: _View, rng: np.random.Generator) -> Array:
    """The lit scattering centres, placed between pixels by their phase slopes."""
    size, (position_m, facing) = view.sensor.size, body.centres
    pixel = view.pixel(position_m)
    seen = view.lit(position_m, body) & ((pixel >= 0) & (pixel < size)).all(1)
    lobe = np.exp(body.centre_sharpness * (facing @ view.to_radar - 1) / 2)
    glint = rng.lognormal(0, 0.25, len(lobe)) * np.exp(2j * math.pi * rng.random(len(lobe)))
    echo = (math.sqrt(_CENTRE_POWER) / size * body.centre_amplitude * lobe * glint)[seen]
    rows, columns = np.exp(-2j * math.pi * pixel[seen].T[..., None] * np.fft.fftfreq(size))
    return (rows.T * echo).astype(np.complex64) @ columns.astype(np.complex64)


def aperture(sensor: Sensor, size: int) -> Array:
    """A Hamming-weighted band, 1.3 / resolution wide, that keeps the mean power of speckle."""
    share = np.fft.fftfreq(size, sensor.pixel_spacing_m) * sensor.resolution_m / 1.3
    weight = np.where(abs(share) <= 0.5, 0.54 + 0.46 * np.cos(2 * math.pi * share), 0).astype(np.float32)
    return np.outer(weight, weight) / (weight**2).mean()

"""Whole SAR scenes with their truth: ships off a coast, or vehicles among trees and buildings."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edgerad import Array, UsageError
from edgerad_sim.limits import check_within
from edgerad_sim.noise import generator, white_noise
from edgerad_sim.sar import VEHICLES, Sensor, image
from edgerad_sim.sar.imaging import SHADOW_POWER, aperture
from edgerad_sim.sar.vehicles import body_of

SEA_SPACING_M = 10.0
LAND_POWER, SHIP_POWER = 12.0, (60.0, 400.0)  # against the sea's mean
SHIP_LENGTH_M = (120.0, 380.0)
SHIP_ROOM, OBJECT_ROOM = 64, 96  # pixels a side of the square that each stands in
TREE_POWER, WALL_POWER = (2.0, 8.0), (30.0, 200.0)  # against the ground's mean
TREE_SHARE, BUILDING_SHARE = 0.12, 0.03  # of those squares on land
_LOOKS = 3  # that a sea scene is the mean of


class Truth(NamedTuple):
    label: str
    box: tuple[float, float, float, float]  # left, top, right, bottom in pixels
    length_m: float
    heading_deg: float  # clockwise from up, which is north


class SimulatedScene(NamedTuple):
    pixels: Array  # float32 magnitudes
    spacing_m: float
    targets: list[Truth]
    land: Array | None = None  # (corner, column/row) of its outline


def ship_scene(seed: int = 0, side: int = 1024, ships: int = 8, coast: bool = True) -> SimulatedScene:
    """A sea with wind streaks and swell, and with a built-up coast along its left edge."""
    check_within("a scene's side in pixels", side, 256, 4096)
    rng, rows = generator(seed, 7), np.arange(side)
    power = np.exp(0.3 * _patches(rng, side, 150) + 0.2 * _patches(rng, side, 8))
    shore = side * (0.15 + 0.03 * np.tanh(_patches(rng, side, 90)[0])) * coast
    is_land = rows < shore[:, None]
    buildings = 1 + 40 * (rng.random((side, side)) < 0.01) * rng.lognormal(0, 1, (side, side))
    power = np.where(is_land, LAND_POWER * np.exp(0.6 * _patches(rng, side, 12)) * buildings, power)
    targets = []
    for top, left in _squares(rng, side, SHIP_ROOM, ships, math.ceil(shore.max()) + 24 * coast):
        length_m, heading_deg = rng.uniform(*SHIP_LENGTH_M), rng.uniform(0, 180)
        along, across = _axes(SHIP_ROOM, heading_deg, rng.uniform(-8, 8, 2))
        half = length_m / SEA_SPACING_M / 2
        hull = abs(across) < (half / 6 + 0.7) * np.sqrt(np.maximum(1 - (along / half) ** 6, 0))
        fittings = rng.uniform(*SHIP_POWER) * rng.lognormal(-0.3, 0.8, hull.shape)
        power[top : top + SHIP_ROOM, left : left + SHIP_ROOM] += hull * fittings
        targets.append(Truth("ship", _box(np.add(np.argwhere(hull), (top, left)), 1), length_m, heading_deg))
    looks = [_imaged(power, Sensor(pixel_spacing_m=1, resolution_m=1.4), rng) ** 2 for _ in range(_LOOKS)]
    outline = np.r_[np.c_[shore, rows + 0.5][::8], [(shore[-1], side), (0, side), (0, 0), (shore[0], 0)]]
    return SimulatedScene(np.sqrt(np.mean(looks, 0)), SEA_SPACING_M, targets, outline if coast else None)


def vehicle_scene(seed: int = 0, side: int = 1024, vehicles: int = 8, clutter: bool = True) -> SimulatedScene:
    """Fields seen from below the picture, so that shadows point up. Nothing hides a vehicle."""
    check_within("a scene's side in pixels", side, 256, 4096)
    trees, buildings = (
        round(clutter * share * (side // OBJECT_ROOM) ** 2) for share in (TREE_SHARE, BUILDING_SHARE)
    )
    rng, sensor = generator(seed, 8), Sensor(size=OBJECT_ROOM)
    power = np.exp(0.3 * _patches(rng, side, 200) + 0.25 * _patches(rng, side, 7.5))
    level, squares = np.sqrt(power), list(_squares(rng, side, OBJECT_ROOM, vehicles + trees + buildings))
    for number, (top, left) in enumerate(squares[vehicles:]):
        square = power[top : top + OBJECT_ROOM, left : left + OBJECT_ROOM]
        square *= (_tree if number < trees else _building)(rng, sensor)
    pixels, targets = _imaged(power, sensor, rng), []
    for top, left in squares[:vehicles]:
        label, aspect_deg = str(rng.choice([*VEHICLES])), rng.uniform(0, 360)
        chip = image(label, aspect_deg, sensor, rng).pixels
        window = np.s_[top : top + OBJECT_ROOM, left : left + OBJECT_ROOM]
        pixels[window] = chip * level[window].mean() / np.sqrt(np.mean(chip[-16:] ** 2))
        least_m, most_m = body_of(label).corners_m.min((0, 1)), body_of(label).corners_m.max((0, 1))
        along, across = (axis * sensor.pixel_spacing_m for axis in _axes(OBJECT_ROOM, aspect_deg))
        body = (least_m[0] < along) & (along < most_m[0]) & (abs(across) < most_m[1])
        layover = round(most_m[2] * math.sin(math.radians(sensor.depression_deg)) / sensor.pixel_spacing_m)
        box = _box(np.add(np.argwhere(body | np.roll(body, layover, 0)), (top, left)), 1)
        targets.append(Truth(label, box, float(most_m[0] - least_m[0]), aspect_deg % 180))
    return SimulatedScene(pixels, sensor.pixel_spacing_m, targets)


def _tree(rng: np.random.Generator, sensor: Sensor) -> Array:
    """A factor on the ground's power: a lumpy crown, brighter towards the radar, and its shadow."""
    radius = rng.uniform(1.5, 4.5) / sensor.pixel_spacing_m
    up, across = _axes(OBJECT_ROOM, 0, (OBJECT_ROOM / 2 - radius - 4, rng.uniform(-16, 16)))
    crown = np.hypot(up, across) < radius * (1 + 0.12 * _patches(rng, OBJECT_ROOM, 5))
    brightness, lumps = rng.uniform(*TREE_POWER), _patches(rng, OBJECT_ROOM, 3)
    leaves = brightness * np.exp(0.5 * lumps - 0.6 * up.clip(-radius, radius) / radius)
    return np.where(crown, leaves, np.where(_shadow(crown, int(4 * radius)), SHADOW_POWER, 1))


def _building(rng: np.random.Generator, sensor: Sensor) -> Array:
    """A roof, the bright corner where the near walls meet the ground, a few fittings, and the shadow."""
    length, width = rng.uniform((6, 5), (14, 9)) / sensor.pixel_spacing_m
    along, across = _axes(OBJECT_ROOM, rng.uniform(0, 180), (6, 0))
    plan = (abs(along) < length / 2) & (abs(across) < width / 2)
    factor = np.where(plan, rng.uniform(0.5, 3), np.where(_shadow(plan, 60), SHADOW_POWER, 1))
    walls, fittings = plan & ~np.roll(plan, -2, 0), plan & (rng.random(plan.shape) < 0.004)
    return factor + (walls + 4 * fittings) * rng.uniform(*WALL_POWER) * rng.lognormal(-0.5, 1, plan.shape)


def _shadow(shape: Array, length: int) -> Array:
    """What lies up to `length` pixels above any part of `shape`."""
    below = np.cumsum(shape[::-1], 0)[::-1]
    return below > np.pad(below, [(0, length), (0, 0)])[length:]


def _squares(
    rng: np.random.Generator, side: int, room: int, count: int, left: int = 0
) -> Iterator[tuple[int, int]]:
    """The top left corners of squares that do not overlap."""
    down, across = side // room, (side - left) // room
    if count > down * across:
        raise UsageError(
            f"a side of {side} pixels has room for {down * across} objects, not {count}; raise --size"
        )
    for place in rng.permutation(down * across)[:count].tolist():
        yield place // across * room, left + place % across * room


def _axes(side: int, heading_deg: float, offset: Array | tuple[float, float] = (0, 0)) -> tuple[Array, Array]:
    """Each pixel's distance along a heading and across it, from `offset` below and right of the middle."""
    down, right = np.indices((side, side)) + 0.5 - side / 2 - np.reshape(offset, (2, 1, 1))
    sine, cosine = math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))
    return right * sine - down * cosine, right * cosine + down * sine


def _box(pixels: Array, blur: int) -> tuple[float, float, float, float]:
    (top, left), (bottom, right) = (pixels.min(0) - blur).tolist(), (pixels.max(0) + 1 + blur).tolist()
    return left, top, right, bottom


def _patches(rng: np.random.Generator, side: int, size: float) -> Array:
    """A smooth field with a deviation of about 1, in patches of about `size` pixels."""
    from PIL import Image

    knots = rng.standard_normal((math.ceil(side / size) + 1,) * 2, np.float32)
    return np.asarray(Image.fromarray(knots).resize((side, side), Image.Resampling.BICUBIC))


def _imaged(power: Array, sensor: Sensor, rng: np.random.Generator) -> Array:
    """Speckled magnitudes, at the sensor's resolution."""
    echoes = white_noise(rng, len(power), len(power)) * np.sqrt(power, dtype=np.float32)
    return abs(np.fft.ifft2(np.fft.fft2(echoes) * aperture(sensor, len(power)))).astype(np.float32)

"""Training chips as they might have looked: from another depression, in another field, through noise.

Images are magnitudes (chip, range, cross-range), with far range at the top. Lengths in pixels are for
a window of 96 pixels, 0.2 m apart, and scale with the window.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from edgerad import Array, Chip
from edgerad_sar.locating import CELLS, gaussian_taps, locate, windows

BATCH = 16
SPECKLE_BANK = 256
LIFT_PX = (-3.0, 14.0)  # layover per unit of its factor: from a deck that comes into view to a turret's top


@dataclass(frozen=True, kw_only=True)
class Changes:
    """The chance of each change, or how far it goes."""

    mirror: float = 0.5
    depression: float = 0.35
    depressions_deg: tuple[float, float] = (15.0, 50.0)
    turn_deg: float = 6.0
    fading: float = 0.9  # the most that the log amplitude of a patch of the vehicle spreads
    new_ground: float = 0.4
    no_shadow: float = 0.1  # of the copies on new ground
    noise: float = 0.35
    noise_db: tuple[float, float] = (-6.0, 12.0)  # signal to noise, over the window


class Scenes:
    """Windows of chips, taken apart into vehicle, shadow and ground."""

    def __init__(self, chips: Sequence[Chip], side_px: int, usual_depression_deg: float) -> None:
        self.pixels, self.side_px, self.unit = windows(chips, side_px), side_px, side_px / 96
        self.depression = np.radians(_each([chip.depression_deg or usual_depression_deg for chip in chips]))
        roots = np.sqrt(self.pixels)
        found = locate(roots)
        self.rows = np.arange(side_px, dtype=np.float32)[:, None]
        self.row, self.column, self.ground = _each(found.row), _each(found.column), _each(found.ground**2)
        cells = gaussian_taps((self.rows[:, 0] + 0.5) * CELLS / side_px - 0.5, CELLS, 0.5)
        blur = gaussian_taps(self.rows[:, 0], side_px, 2.5 * self.unit)
        bright = cells @ found.mask @ cells.T
        self.vehicle = np.clip(6 * blur @ bright @ blur.T - 0.3, 0, 1)

        beyond = np.hypot((self.rows - self.row) / 30 + 0.47 * self.unit, (self.rows.T - self.column) / 26)
        darkness = 0.9 - blur @ roots @ blur.T / (_each(found.ground) + 1e-9)
        dark = np.clip(8 * darkness, 0, 1) * np.clip(6 * (1.15 - beyond / self.unit), 0, 1)
        self.shadow = np.clip(2 * blur @ dark @ blur.T, 0, 1)
        self.shadow[:, 0] = 0  # what lies past the window is read from this row

        # In each column the shadow starts a little beyond the middle of what is bright there.
        moment, weight = (np.sum(bright * rows, 1, keepdims=True) @ blur.T for rows in (self.rows, 1))
        self.shadow_start = (moment + 0.3 * self.row) / (weight + 0.3) - 4 * self.unit


class Copier:
    """Makes random copies of scenes."""

    def __init__(self, scenes: Scenes, changes: Changes, rng: np.random.Generator) -> None:
        self.scenes, self.changes, self.rng, self.count = scenes, changes, rng, len(scenes.pixels)

    def copy(self) -> Array:
        scenes, changes = self.scenes, self.changes
        moved = self._chance(changes.depression)
        depression = np.where(moved, np.radians(self._between(*changes.depressions_deg)), scenes.depression)
        depression = np.maximum(depression + np.radians(self._between(-2, 2)), 0.02)
        pixels = self._with_layover(scenes.pixels, depression)
        pixels = self._faded(pixels, np.abs(depression - scenes.depression))
        seen = self._seen_from(depression)
        # Squeezing the old ground would squeeze its speckle too, which no radar does.
        swapped = moved | self._chance(changes.new_ground)
        pixels = np.where(swapped, self._on_new_ground(pixels, seen, depression), pixels.take(seen))
        pixels = self._with_noise(pixels)
        return np.where(self._chance(changes.mirror), pixels[..., ::-1], pixels)

    def _with_layover(self, pixels: Array, depression: Array) -> Array:
        """Slant range is g cos(d) - h sin(d), so a steeper look moves high parts towards the radar.

        Heights are unknown, so a random share of the vehicle's power moves by random heights.
        """
        scenes = self.scenes
        factor = np.sin(depression - scenes.depression) / np.cos(depression)  # in the original's range
        height = np.clip(0.5 + 0.3 * self._field(20), 0, 1)
        lift = (LIFT_PX[0] + np.ptp(LIFT_PX).item() * height) * (factor * scenes.unit * self._between(0.4, 1))
        share = np.minimum(2 * np.abs(factor), 1) * self._between(0.2, 0.9)
        power = pixels**2
        moving = power * scenes.vehicle * share
        return np.sqrt(power - moving + moving.take(_nearest_pixels(scenes.rows - lift, scenes.rows.T)))

    def _faded(self, pixels: Array, depression_change: Array) -> Array:
        """Scatterers wax and wane with the look angle, and from one vehicle of a type to the next."""
        spread = self._between(0, self.changes.fading) + 0.5 * depression_change * self._between(0, 1)
        return pixels * np.exp(spread * self._field(32) * self.scenes.vehicle)

    def _on_new_ground(self, pixels: Array, seen: Array, depression: Array) -> Array:
        """Vehicle and shadow in fresh clutter of another strength. Ground is brighter from a steeper look."""
        scenes = self.scenes
        vehicle, shadow = scenes.vehicle.take(seen), scenes.shadow.take(seen)
        kept = np.maximum(vehicle, shadow * ~self._chance(self.changes.no_shadow))
        steeper = (np.sin(depression) / np.sin(scenes.depression)) ** self._between(0, 0.8)
        gain = np.exp(self._between(-1, 1)) * steeper  # in power
        halo = vehicle * (1 - shadow) * np.maximum(gain - 1, 0)  # the old ground inside the mask is topped up
        return np.sqrt(kept * pixels.take(seen) ** 2 + ((1 - kept) * gain + halo) * self._clutter() ** 2)

    def _seen_from(self, depression: Array) -> Array:
        """The index of the pixel that lands in each place, with the scene turned a little.

        The vehicle's range extent goes with cos(d), and its shadow's with 1 / sin(d).
        """
        scenes = self.scenes
        vehicle_step = np.cos(scenes.depression) / np.cos(depression)
        shadow_step = np.sin(depression) / np.sin(scenes.depression)
        turn = np.radians(self._between(-1, 1) * self.changes.turn_deg)
        down, across = (scenes.rows - scenes.row) * vehicle_step, scenes.rows.T - scenes.column
        rows = scenes.row + down * np.cos(turn) + across * np.sin(turn)
        columns = scenes.column + across * np.cos(turn) - down * np.sin(turn)
        rows += np.minimum(rows - scenes.shadow_start, 0) * (shadow_step / vehicle_step - 1)
        return _nearest_pixels(rows, columns)

    def _with_noise(self, pixels: Array) -> Array:
        """The magnitude after adding complex white noise."""
        power = np.mean(pixels**2, (1, 2), keepdims=True) * self._chance(self.changes.noise)
        spread = np.sqrt(power / 2 / 10 ** (self._between(*self.changes.noise_db) / 10))
        real, imaginary = (spread * _white(self.scenes.side_px)[self._picks()] for _ in range(2))
        return np.sqrt((pixels + real) ** 2 + imaginary**2)

    def _clutter(self) -> Array:
        texture = np.exp(self._between(0, 0.25) * self._field(20))
        return self.scenes.ground * texture * _speckle(self.scenes.side_px)[self._picks()]

    def _field(self, cells: int) -> Array:
        """Smooth Gaussian noise of unit variance, with `cells` independent values on a side."""
        taps = _field_taps(self.scenes.side_px, cells)
        return taps @ self.rng.standard_normal((self.count, cells, cells), np.float32) @ taps.T

    def _between(self, low: float, high: float) -> Array:
        return _each(self.rng.uniform(low, high, self.count))

    def _chance(self, probability: float) -> Array:
        return self._between(0, 1) < probability

    def _picks(self) -> Array:
        return self.rng.integers(SPECKLE_BANK, size=self.count)


def copies(
    chips: Sequence[Chip], count: int, changes: Changes, side_px: int, depression_deg: float, seed: int
) -> Iterator[tuple[Array, list[Chip]]]:
    """`count` copies of each chip, a few at a time, with the indices of their originals.

    `depression_deg` stands in where a chip does not tell its own.
    """
    rng = np.random.default_rng(seed)
    for start in range(0, len(chips), BATCH):
        some = chips[start : start + BATCH]
        copier = Copier(Scenes(some, side_px, depression_deg), changes, rng)
        for _ in range(count):
            yield start + np.arange(len(some)), [Chip(pixels) for pixels in copier.copy()]


def _each(values: Array | Sequence[float]) -> Array:
    return np.asarray(values, np.float32)[:, None, None]


def _nearest_pixels(rows: Array, columns: Array) -> Array:
    """Flat indices into a stack of images. Interpolating would smooth the speckle, and so mark the copies."""
    count, side_px, _ = rows.shape
    rows, columns = (np.rint(places).clip(0, side_px - 1).astype(np.intp) for places in (rows, columns))
    return (np.arange(count)[:, None, None] * side_px + rows) * side_px + columns


@cache
def _field_taps(side_px: int, cells: int) -> Array:
    taps = gaussian_taps(np.linspace(0, cells - 1, side_px), cells, 0.6)
    return taps / np.linalg.norm(taps, axis=1, keepdims=True)


@cache
def _white(side_px: int) -> Array:
    return np.random.default_rng(0).standard_normal((SPECKLE_BANK, side_px, side_px), np.float32)


@cache
def _speckle(side_px: int) -> Array:
    """Rayleigh magnitudes at 1.5 pixels to a resolution cell, whose roots have a mean of one."""
    taps = gaussian_taps(np.arange(side_px), side_px, 0.7)
    blurred = taps @ _white(side_px) @ taps.T
    magnitudes = np.hypot(blurred, blurred[::-1].mT)
    return magnitudes / np.sqrt(magnitudes).mean() ** 2

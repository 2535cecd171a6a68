"""Training chips as they might have looked: from another depression, in another field, through noise.

Axes and lengths are those of `scenes`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from edgerad import Array, Chip
from edgerad_sar.locating import gaussian_taps
from edgerad_sar.training.scenes import Scenes, bare_grounds, each

BATCH = 16
SPECKLE_BANK = 256  # fields of noise that are drawn once, and picked from for each copy
SPECKLE_POWER = 1.49  # the mean square of `_speckle`
OUTLINE = (0.08, 0.35)  # the levels of a scene's `body` between which the vehicle's outline runs
DECK_PX = 8  # how far beyond the bright side a deck may come into view
BLURS_PX = (0.5, 0.7, 0.9)  # as of a coarser radar, or of resampling
GAMMAS = (0.35, 1.5)  # from flatter than quarter power, to half way to power
SPANS_DB = (30, 70)  # of a decibel picture
CLIPPED_AT = (0.1, 0.6)  # of the peak
LIFT_PX = (-3.0, 14.0)  # layover per unit of steepening: from a deck that comes into view to a turret's top


@dataclass(frozen=True, kw_only=True)
class Changes:
    """The chance of each change, or how far it goes. By default nothing changes."""

    mirror: float = 0
    depression: float = 0
    depressions_deg: tuple[float, float] = (15, 50)
    unstated: float = 0  # of the copies from another depression, those that do not state it
    layover: float = 0  # the most of the vehicle's power that a steeper look moves
    hidden_px: float = 0  # the most of what seems shadow that is the vehicle's own far side
    deck: float = 0  # the most power, against the vehicle's, of the deck that a steeper look uncovers
    turn_deg: float = 0
    fading: float = 0  # the most that the log amplitude of a patch of the vehicle spreads
    respeckling: float = 0  # the most of the vehicle's power that is drawn afresh, at its own depression
    stowage: float = 0  # a few bright patches on or beside the vehicle
    attachments: float = 0  # two bright spots on its outline
    new_ground: float = 0  # another chip's ground in place of its own
    ground_db: float = 0  # up or down from the level of the chip that the ground is taken from
    made_ground: float = 0  # of the copies on new ground, those on simulated speckle
    old_patch: float = 0  # of the copies on new ground, those that keep their own near the vehicle
    no_shadow: float = 0  # of the copies on new ground, those without a shadow
    noise: float = 0
    noise_db: tuple[float, float] = (-8, 12)  # signal to noise, over the window
    blur: float = 0
    clipping: float = 0
    gamma: float = 0
    decibels: float = 0


VARIED = Changes(
    depression=0.5,
    unstated=0.2,
    layover=1,
    hidden_px=3,
    deck=0.5,
    turn_deg=8,
    fading=0.75,
    respeckling=0.25,
    stowage=0.5,
    attachments=0.35,
    new_ground=0.75,
    ground_db=5,
    made_ground=0.2,
    old_patch=0.4,
    no_shadow=0.12,
    noise=0.25,
    blur=0.2,
    clipping=0.15,
    gamma=0.17,
    decibels=0.05,
)


class Copier:
    """Makes random copies of scenes. All but the last step works on powers."""

    def __init__(self, scenes: Scenes, grounds: Array, changes: Changes, rng: np.random.Generator) -> None:
        self.scenes, self.grounds, self.changes, self.rng = scenes, grounds, changes, rng
        self.count = len(scenes.vehicle)

    def copy(self) -> list[Chip]:
        scenes, changes = self.scenes, self.changes
        moved = self._chance(changes.depression)
        # Even in the cosine, which is what the image changes with.
        cosines = np.sort(np.cos(np.radians(changes.depressions_deg)))
        depression = np.where(moved, np.arccos(self._between(*cosines)), scenes.depression)
        depression = np.maximum(depression + np.radians(self._between(-2, 2)), 0.02)
        steepening = np.sin(depression - scenes.depression) / np.cos(depression)  # in the original's range
        vehicle = self._faded(self._with_layover(scenes.vehicle, steepening)) + self._new_parts(steepening)
        seen = self._seen_from(depression)
        # Squeezing the old ground would squeeze its speckle too, which no radar does.
        swapped = moved | self._chance(changes.new_ground)
        old = np.where(swapped, self._old_patch(seen), 1)
        ground = old * scenes.rest.take(seen) + (1 - old) * self._new_ground(seen, depression)
        images = self._with_noise(np.sqrt(self._respeckled(vehicle.take(seen), steepening) + ground))
        stated = np.where(moved, depression * ~self._chance(changes.unstated), scenes.depression)
        return [
            Chip(self._as_saved(pixels), depression_deg=angle_deg or None)
            for pixels, angle_deg in zip(images, np.degrees(stated).ravel().tolist(), strict=True)
        ]

    def _with_layover(self, power: Array, steepening: Array) -> Array:
        """Slant range is g cos(d) - h sin(d), so a steeper look moves high parts towards the radar.

        Heights are unknown, so a random share of the vehicle's power moves by random heights.
        """
        scenes = self.scenes
        height = np.clip(0.5 + 0.3 * self._field(32), 0, 1)
        reach = steepening * scenes.unit * self._between(0.4, 1)
        lift = (LIFT_PX[0] + np.ptp(LIFT_PX).item() * height) * reach
        share = np.minimum(2 * np.abs(steepening), 1) * self._between(0.25, 1) * self.changes.layover
        moving = power * share
        return power - moving + moving.take(_nearest_pixels(scenes.rows - lift, scenes.rows.T))

    def _faded(self, power: Array) -> Array:
        """Scatterers wax and wane with the look angle, and from one vehicle of a type to the next."""
        spread = self._between(0, self.changes.fading)
        return power * np.exp(2 * spread * self._field(32) - spread**2 / 2)

    def _respeckled(self, power: Array, steepening: Array) -> Array:
        """In another look, the scatterers of a resolution cell add up with other phases."""
        share = self._between(0, 1) * np.minimum(self.changes.respeckling * (1 + 4 * np.abs(steepening)), 1)
        taps = _blur_taps(self.scenes.side_px, 1.0)
        speckle = _speckle(self.scenes.side_px)[self._picks()] ** 2 / SPECKLE_POWER
        return (1 - share) * power + share * (taps @ power @ taps.T) * speckle

    def _new_parts(self, steepening: Array) -> Array:
        """The deck that a steeper look uncovers, and stowage: a few spots on or beside the vehicle."""
        scenes, changes = self.scenes, self.changes
        further = np.roll(scenes.body, -round(self.rng.uniform(0, DECK_PX) * scenes.unit), 1)
        deck = further * (changes.deck * np.maximum(steepening, 0) * self._between(0, 1) ** 1.5)
        patches = np.maximum(self._field(20) - 1.3, 0) ** 2 * scenes.surroundings
        stowage = patches * (self._between(0, 3) * self._chance(changes.stowage))
        return (deck + stowage + self._attachments()) * _speckle(scenes.side_px)[self._picks()] ** 2

    def _attachments(self) -> Array:
        """Two bright spots close together on the vehicle's outline, like fuel drums or a rack."""
        scenes = self.scenes
        outline = (scenes.body > OUTLINE[0]) & (scenes.body < OUTLINE[1])
        # The farther from the middle the likelier, as things hang on a vehicle's ends.
        chances = outline * ((scenes.rows - scenes.row) ** 2 + (scenes.rows.T - scenes.column) ** 2)
        running = chances.reshape(self.count, -1).cumsum(1)
        place = (running < running[:, -1:] * self.rng.random((self.count, 1))).sum(1)
        middles = np.array(np.divmod(place, scenes.side_px))[..., None]
        places = middles + self.rng.normal(0, 2.5 * scenes.unit, (2, self.count, 2))
        power = self._between(0, 2) ** 2 * self._chance(self.changes.attachments)
        return power * spots(places, scenes.side_px, 1.5 * scenes.unit)

    def _new_ground(self, seen: Array, depression: Array) -> Array:
        """Any class's ground, with the shadow on it. Ground is brighter from a steeper look.

        Most is measured, or the model would learn to tell copies, and so steep looks, by their speckle.
        """
        scenes, changes = self.scenes, self.changes
        measured = self.grounds[self.rng.integers(len(self.grounds), size=self.count)]
        measured = np.roll(measured, self.rng.integers(scenes.side_px, size=2), (1, 2))
        level = np.sqrt(measured).mean((1, 2), keepdims=True) ** 2
        made = level * _speckle(scenes.side_px)[self._picks()]
        steeper = (np.sin(depression) / np.sin(scenes.depression)) ** self._between(0, 1.2)
        gain = 10 ** (self._between(-1, 1) * changes.ground_db / 10) * steeper
        depth = np.minimum(self._between(0.7, 1.15), 1) * ~self._chance(changes.no_shadow)
        lit = 1 - depth * scenes.shade.take(seen)
        return gain * lit * np.where(self._chance(changes.made_ground), made, measured) ** 2

    def _old_patch(self, seen: Array) -> Array:
        """Where the old ground stays, as when a vehicle stands on a patch that differs from its field."""
        near = np.minimum(self._between(2, 12) * self.scenes.body.take(seen), 1)
        shadow = (self.scenes.shade.take(seen) > 0.35) & self._chance(0.5)
        return np.maximum(near, shadow) * self._chance(self.changes.old_patch)

    def _seen_from(self, depression: Array) -> Array:
        """The index of the pixel that lands in each place, with the scene turned a little.

        The vehicle's range extent goes with cos(d), and its shadow's with 1 / sin(d). Where the one ends
        and the other starts is a guess, since a vehicle's far side is as dark as its shadow.
        """
        scenes = self.scenes
        vehicle_step = np.cos(scenes.depression) / np.cos(depression)
        shadow_step = np.sin(depression) / np.sin(scenes.depression)
        turn = np.radians(self._between(-1, 1) * self.changes.turn_deg)
        down, across = (scenes.rows - scenes.row) * vehicle_step, scenes.rows.T - scenes.column
        rows = scenes.row + down * np.cos(turn) + across * np.sin(turn)
        columns = scenes.column + across * np.cos(turn) - down * np.sin(turn)
        shadow_start = scenes.shadow_start - self._between(0, self.changes.hidden_px) * scenes.unit
        rows += np.minimum(rows - shadow_start, 0) * (shadow_step / vehicle_step - 1)
        return _nearest_pixels(rows, columns)

    def _with_noise(self, pixels: Array) -> Array:
        """The magnitude after adding complex white noise."""
        power = np.mean(pixels**2, (1, 2), keepdims=True) * self._chance(self.changes.noise)
        spread = np.sqrt(power / 2 / 10 ** (self._between(*self.changes.noise_db) / 10))
        real, imaginary = (spread * _white(self.scenes.side_px)[self._picks()] for _ in range(2))
        return np.sqrt((pixels + real) ** 2 + imaginary**2)

    def _as_saved(self, pixels: Array) -> Array:
        """One image's magnitudes, after what people do to a picture."""
        changes, rng = self.changes, self.rng
        if rng.random() < changes.blur:
            taps = _blur_taps(len(pixels), rng.choice(BLURS_PX))
            pixels = taps @ pixels @ taps.T
        if rng.random() < changes.clipping:
            pixels = np.minimum(pixels, max(pixels.max() * rng.uniform(*CLIPPED_AT), 3 * pixels.mean()))
        if (draw := rng.random()) < changes.gamma:
            pixels = pixels ** rng.uniform(*GAMMAS)
        elif draw < changes.gamma + changes.decibels:
            pixels = np.log(np.maximum(pixels / pixels.max() * 10 ** (rng.uniform(*SPANS_DB) / 20), 1))
        return pixels[:, ::-1] if rng.random() < changes.mirror else pixels

    def _field(self, cells: int) -> Array:
        """Smooth Gaussian noise of unit variance, with `cells` independent values on a side."""
        taps = field_taps(self.scenes.side_px, cells)
        return taps @ self.rng.standard_normal((self.count, cells, cells), np.float32) @ taps.T

    def _between(self, low: float, high: float) -> Array:
        return each(self.rng.uniform(low, high, self.count))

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
    if not count:
        return
    rng = np.random.default_rng(seed)
    grounds = bare_grounds(chips, side_px, rng)
    for start in range(0, len(chips), BATCH):
        some = chips[start : start + BATCH]
        copier = Copier(Scenes(some, side_px, depression_deg), grounds, changes, rng)
        for _ in range(count):
            yield start + np.arange(len(some)), copier.copy()


def spots(places: Array, side_px: int, radius_px: float) -> Array:
    """(image, row, column) powers of Gaussian spots at `places`, (row/column, image, spot)."""
    distances = (np.arange(side_px) - places[..., None]) / radius_px
    down, across = np.exp(-np.minimum(distances**2, 20), dtype=np.float32)
    return down.mT @ across


def _nearest_pixels(rows: Array, columns: Array) -> Array:
    """Flat indices into a stack of images. Interpolating would smooth the speckle, and so mark the copies."""
    count, side_px, _ = rows.shape
    rows, columns = (np.rint(places).clip(0, side_px - 1).astype(np.intp) for places in (rows, columns))
    return (np.arange(count)[:, None, None] * side_px + rows) * side_px + columns


@cache
def field_taps(side_px: int, cells: int) -> Array:
    """(pixel, cell) weights that smooth white noise along one axis, and keep its variance."""
    taps = gaussian_taps(np.linspace(0, cells - 1, side_px), cells, 0.6)
    return taps / np.linalg.norm(taps, axis=1, keepdims=True)


@cache
def _blur_taps(side_px: int, sigma_px: float) -> Array:
    return gaussian_taps(np.arange(side_px), side_px, sigma_px)


@cache
def _white(side_px: int) -> Array:
    return np.random.default_rng(0).standard_normal((SPECKLE_BANK, side_px, side_px), np.float32)


@cache
def _speckle(side_px: int) -> Array:
    """Rayleigh magnitudes at 1.5 pixels to a resolution cell, whose roots have a mean of one."""
    taps = _blur_taps(side_px, 0.7)
    blurred = taps @ _white(side_px) @ taps.T
    magnitudes = np.hypot(blurred, blurred[::-1].mT)
    return magnitudes / np.sqrt(magnitudes).mean() ** 2

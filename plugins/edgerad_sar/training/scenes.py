"""Takes training chips apart into vehicle, shadow and ground, for `copies` to put together in new ways.

Images are (chip, range, cross-range), with far range at the top, and are scaled so that every vehicle is
equally bright. Lengths in pixels are for a window of 96 pixels, 0.2 m apart, and scale with the window.
"""

import math
from collections.abc import Sequence

import numpy as np

from edgerad import Array, Chip
from edgerad_sar.locating import CELLS, TINY, gaussian_taps, locate, windows

MOST_GROUNDS = 1024  # the most chips that bare ground is taken from
TILE_SHARE = 3 / 16  # of a chip's width, on either side, is taken to be bare


class Scenes:
    """`vehicle` and `rest` are powers that add up to the chip's. `shade` is the share of ground hidden."""

    def __init__(self, chips: Sequence[Chip], side_px: int, usual_depression_deg: float) -> None:
        self.side_px, self.unit = side_px, side_px / 96
        self.depression = np.radians(each([chip.depression_deg or usual_depression_deg for chip in chips]))
        pixels = windows(chips, side_px)
        pixels /= _vehicle_level(pixels)
        roots = np.sqrt(pixels)
        found = locate(roots)
        self.rows = np.arange(side_px, dtype=np.float32)[:, None]
        self.row, self.column, ground = each(found.row), each(found.column), each(found.ground) + 1e-6
        cells = gaussian_taps((self.rows[:, 0] + 0.5) * CELLS / side_px - 0.5, CELLS, 0.5)
        blur, slight = (gaussian_taps(self.rows[:, 0], side_px, sigma * self.unit) for sigma in (2.5, 1.2))
        bright = cells @ found.mask @ cells.T
        self.body = blur @ bright @ blur.T
        self.surroundings = np.clip(10 * self.body - 0.1, 0, 1)

        beyond = np.hypot((self.rows - self.row) / 34 + 0.5 * self.unit, (self.rows.T - self.column) / 28)
        darkness = 0.9 - blur @ roots @ blur.T / ground
        dark = np.clip(8 * darkness, 0, 1) * np.clip(6 * (1.15 - beyond / self.unit), 0, 1)
        shadow = np.maximum(np.clip(2 * blur @ dark @ blur.T, 0, 1), self.surroundings)

        # Power well over the ground's is the vehicle's, as in a Wiener filter, so no old ground goes with it.
        over_ground = (slight @ roots @ slight.T / ground) ** 4 + TINY
        self.vehicle = pixels**2 * self.surroundings * np.maximum(1 - 1.5 / over_ground, 0)
        self.rest = pixels**2 - self.vehicle
        self.shade = shadow * np.maximum(1 - over_ground, 0)
        self.shade[:, 0] = 0  # what lies past the window is read from this row

        # In each column the shadow starts a little beyond the middle of what is bright there.
        moment, weight = (np.sum(bright * rows, 1, keepdims=True) @ blur.T for rows in (self.rows, 1))
        self.shadow_start = (moment + 0.3 * self.row) / (weight + 0.3) - 2 * self.unit


def bare_grounds(chips: Sequence[Chip], side_px: int, rng: np.random.Generator) -> Array:
    """Magnitudes tiled from the left and right of some chips, each at its level against its own vehicle."""
    grounds = []
    for index in rng.permutation(len(chips))[:MOST_GROUNDS].tolist():
        chip = chips[index]
        width_px = min(*chip.pixels.shape, 4 * side_px // 3)
        (wide,) = windows([chip], max(width_px, side_px))
        wide = _middle(wide, width_px) / _vehicle_level(_middle(wide, side_px)[None])[0]
        tile_px = math.ceil(TILE_SHARE * width_px)
        tops = rng.integers(width_px - tile_px + 1, size=(math.ceil(side_px / tile_px),) * 2)
        tiles = [
            [wide[top : top + tile_px, :: rng.choice([-1, 1])][:, :tile_px] for top in row] for row in tops
        ]
        grounds.append(np.block(tiles)[:side_px, :side_px])
    return np.array(grounds)


def each(values: Array | Sequence[float]) -> Array:
    """One value for each image, shaped to broadcast."""
    return np.asarray(values, np.float32)[:, None, None]


def _vehicle_level(pixels: Array) -> Array:
    found = locate(np.sqrt(pixels))
    return each((found.brightness + found.ground) ** 2)


def _middle(square: Array, side_px: int) -> Array:
    margin_px = (len(square) - side_px) // 2
    return square[margin_px : margin_px + side_px, margin_px : margin_px + side_px]

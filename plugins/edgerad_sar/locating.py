"""Finds the vehicle in a chip. All work is on root magnitudes, so that no one glint dominates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from edgerad import Array, Chip

CELLS = 24  # a side of the coarse image in which the vehicle is sought
BRIGHTEST_CELLS = 12  # about the lit part of the smallest vehicle
MASK_FROM, MASK_TO = 0.25, 0.6  # shares of the vehicle's brightness over which the mask rises
TINY = 1e-12


@dataclass(frozen=True)
class Vehicles:
    """What was found in each window. All but `mask` are (chip,)."""

    row: Array
    column: Array
    ground: Array  # the level of clutter and noise
    brightness: Array  # of the vehicle, above the ground
    contrast: Array  # that brightness in standard deviations of the ground
    mask: Array  # (chip, cell, cell), from 0 to 1


def windows(chips: Sequence[Chip], side_px: int) -> Array:
    """The middle of each chip, cropped or padded with its own ground: float32 (chip, range, cross-range)."""
    cut = np.empty((len(chips), side_px, side_px), np.float32)
    for window, chip in zip(cut, chips, strict=True):
        height, width = chip.pixels.shape
        top, left = (height - side_px) // 2, (width - side_px) // 2
        pixels = chip.pixels[max(top, 0) : top + side_px, max(left, 0) : left + side_px]
        if pixels.dtype.kind != "u":
            pixels = _peak_of_one(pixels)
        if top < 0 or left < 0:
            window[:] = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
            window = window[max(-top, 0) :, max(-left, 0) :][:height, :width]
        window[:] = pixels
    return cut


def locate(roots: Array) -> Vehicles:
    """The centroid of a soft mask of what is bright, from root magnitudes (chip, range, cross-range)."""
    count, side_px = roots.shape[:2]
    centres, taps, near_middle = _coarse_grid(side_px)
    coarse = taps @ roots @ taps.T
    upper_half = _highest(coarse.reshape(count, -1), CELLS**2 // 2)
    ground, upper_quartile = upper_half[:, 0], _highest(upper_half, CELLS**2 // 4)[:, 0]
    excess = (coarse - ground[:, None, None]) * near_middle
    brightness = np.sort(_highest(excess.reshape(count, -1), BRIGHTEST_CELLS)).mean(1) + TINY
    mask = excess / brightness[:, None, None]
    mask = (mask.clip(MASK_FROM, MASK_TO) - MASK_FROM) / (MASK_TO - MASK_FROM)
    by_row, by_column = mask @ np.ones(CELLS, np.float32), np.ones(CELLS, np.float32) @ mask
    area = by_row.sum(1) + TINY
    # From the bright side alone, since shadows of trees widen the dark side.
    deviation = (upper_quartile - ground) / 0.6745 + 1e-3 * ground + TINY
    row, column = np.vecdot(by_row, centres) / area, np.vecdot(by_column, centres) / area
    return Vehicles(row, column, ground, brightness, brightness / deviation, mask)


def gaussian_taps(centres: Array, count: int, sigma: float) -> Array:
    """(centre, sample) weights that read `count` samples at `centres`, smoothed. Each row sums to one."""
    distance = (np.arange(count) - centres[:, None]) ** 2
    exponent = (distance.min(1, keepdims=True) - distance) / (2 * sigma**2 + TINY)
    taps = np.where(exponent > -12, np.exp(exponent), 0)  # denormal weights would slow every product
    return (taps / taps.sum(1, keepdims=True)).astype(np.float32)


def cell_centres(side_px: int) -> Array:
    return ((np.arange(CELLS) + 0.5) * side_px / CELLS - 0.5).astype(np.float32)


def _highest(rows: Array, count: int) -> Array:
    """Each row's `count` highest values, the least of them first. On narrow vectors a whole sort is slow."""
    return np.partition(rows, -count)[:, -count:]


@cache
def _coarse_grid(side_px: int) -> tuple[Array, Array, Array]:
    """Cell centres, the taps that average a cell, and a weight that fades out neighbours at the rim."""
    centres = cell_centres(side_px)
    offset = (centres - centres.mean()) / side_px
    near_middle = np.clip((0.44 - np.hypot(offset, offset[:, None])) / 0.1, 0, 1)
    return centres, gaussian_taps(centres, side_px, 0.55 * side_px / CELLS), near_middle


def _peak_of_one(pixels: Array) -> Array:
    """Rescaled before it becomes float32, which not every gain fits. What is not finite counts as dark."""
    magnitudes = np.abs(pixels, dtype=np.result_type(pixels, np.float32))
    if not np.isfinite(peak := magnitudes.max()):
        peak = np.nan_to_num(magnitudes, copy=False, posinf=0).max()
    return magnitudes / (peak or 1)

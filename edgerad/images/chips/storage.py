"""How a chip's pixels were stored: undoing a scale and a turn, and finding a turn that was not stated."""

from dataclasses import replace

import numpy as np

from edgerad.core import Array
from edgerad.images.data.chips import Chip, middle
from edgerad.images.scales import chip_magnitudes, guess_scale, peak_of_one
from edgerad.shared.read_options import Shadow

QUARTER_TURNS: dict[Shadow, int] = {"up": 0, "right": 1, "down": 2, "left": 3}  # anticlockwise, to point up

CELL_PX, CELLS = 4, 24  # the shadow is sought in a coarse image of the chip's middle
SHADOW_CELLS, DARKEST_CELLS = 7, 10  # the side of the patch beside the vehicle, and how much of it counts
CLEARLY_DARKER = 0.05  # of the ground's root magnitude: how much darker than up another side must be


def upright(chip: Chip) -> Chip:
    """The chip as linear magnitudes, with its shadow up."""
    scale = chip.scale or guess_scale(chip.pixels)
    if scale == "magnitude" and chip.shadow in (None, "up"):
        return chip
    pixels = np.rot90(chip_magnitudes(chip.pixels, scale), QUARTER_TURNS[chip.shadow or "up"])
    return replace(chip, pixels=pixels, scale="magnitude", shadow="up")


def likely_shadow(pixels: Array) -> Shadow:
    """The side of the bright part on which the ground is darkest. It is up unless another clearly is."""
    side_px = min(CELLS, min(pixels.shape) // CELL_PX) * CELL_PX
    if side_px <= SHADOW_CELLS * CELL_PX:
        return "up"
    roots = np.sqrt(peak_of_one(middle(pixels, side_px)))
    coarse = roots.reshape(-1, CELL_PX, side_px // CELL_PX, CELL_PX).mean((1, 3))
    ground = np.median(coarse)
    weights = np.maximum(coarse - (ground + coarse.max()) / 2, 0) + 1e-12
    levels = {}
    for shadow, turns in QUARTER_TURNS.items():
        turned = np.rot90(weights, turns)
        row, column = (round(np.average(range(len(coarse)), weights=turned.sum(axis))) for axis in (1, 0))
        reach = SHADOW_CELLS // 2
        beside = np.s_[max(row - SHADOW_CELLS, 0) : row + 1, max(column - reach, 0) : column + reach + 1]
        levels[shadow] = np.sort(np.rot90(coarse, turns)[beside], None)[:DARKEST_CELLS].mean()
    levels["up"] -= CLEARLY_DARKER * ground
    return min(levels, key=levels.__getitem__)

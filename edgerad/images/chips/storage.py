"""How a chip's pixels were stored: undoing a scale and a turn, and finding those that were not stated."""

import math
from dataclasses import replace

import numpy as np

from edgerad.core import Array
from edgerad.images.data.chips import Chip
from edgerad.shared.read_options import Scale, Shadow

QUARTER_TURNS: dict[Shadow, int] = {"up": 0, "right": 1, "down": 2, "left": 3}  # anticlockwise, to point up

RIM = 5  # the outer fifth of a chip, on every side, is taken to be ground
TRUE_DB = (0.4, 2.5)  # floats are true decibels if their speckle gives this many decibels to a unit
SPAN_DB = (20, 100)  # the limits of what a decibel picture is taken to span
MAGNITUDE_EXPONENTS = (0.7, 1.45)  # speckle that looks like magnitudes to such a power is left as it is
CELL_PX, CELLS = 4, 24  # the shadow is sought in a coarse image of the chip's middle
SHADOW_CELLS, DARKEST_CELLS = 7, 10  # the side of the patch beside the vehicle, and how much of it counts
CLEARLY_DARKER = 0.05  # of the ground's root magnitude: how much darker than up another side must be


def upright(chip: Chip) -> Chip:
    """The chip as linear magnitudes, with its shadow up."""
    scale = chip.scale or ("db" if is_mostly_negative(chip.pixels) else "magnitude")
    if scale == "magnitude" and chip.shadow in (None, "up"):
        return chip
    pixels = np.rot90(magnitudes(chip.pixels, scale), QUARTER_TURNS[chip.shadow or "up"])
    return replace(chip, pixels=pixels, scale="magnitude", shadow="up")


def is_mostly_negative(pixels: Array) -> bool:
    """As decibels often are. Added noise may take some magnitudes below zero, but never most."""
    return pixels.dtype.kind in "fi" and bool(np.count_nonzero(pixels < 0) > 0.75 * pixels.size)


def magnitudes(pixels: Array, scale: Scale) -> Array:
    if scale == "magnitude":
        return pixels
    if scale == "db":
        values = np.maximum(np.nan_to_num(pixels.astype(np.float32), nan=-1e30, posinf=-1e30), -1e30)
        gain = db_per_unit(values, whole_numbers=pixels.dtype.kind != "f")
        return np.exp(np.maximum((values - values.max()) * np.float32(gain * math.log(10) / 20), -30))
    values = peak_of_one(pixels)
    return np.sqrt(values) if scale == "power" else np.square(values)


def peak_of_one(pixels: Array) -> Array:
    """As float32, which not every gain fits. What is not finite counts as dark."""
    values = np.abs(pixels, dtype=np.result_type(pixels, np.float32))
    if not np.isfinite(peak := values.max()):
        peak = np.nan_to_num(values, copy=False, posinf=0).max()
    return (values / (peak or 1)).astype(np.float32, copy=False)


def likely_scales(pixels: Array) -> list[Scale]:
    """The scales that the speckle allows. Magnitudes of speckle follow Rayleigh's law at any gain."""
    lowest, median, upper = np.quantile(_ground(np.nan_to_num(pixels.real.astype(float))), [0.2, 0.5, 0.9])
    if lowest < 0:
        return ["db"]
    if not median:  # eight bits leave nothing of the ground's power, nor of decibels below their span
        return ["power", "db"] if upper else ["magnitude"]
    exponent = math.log(upper / median) / math.log(_rayleigh(0.9) / _rayleigh(0.5))
    if exponent < MAGNITUDE_EXPONENTS[0]:
        return ["magnitude", "quarter-power", "db"]  # averaged looks narrow the law too
    return ["magnitude", "power"] if exponent > MAGNITUDE_EXPONENTS[1] else ["magnitude"]


def likely_shadow(pixels: Array) -> Shadow:
    """The side of the bright part on which the ground is darkest. It is up unless another clearly is."""
    side_px = min(CELLS, min(pixels.shape) // CELL_PX) * CELL_PX
    if side_px <= SHADOW_CELLS * CELL_PX:
        return "up"
    top, left = ((length - side_px) // 2 for length in pixels.shape)
    roots = np.sqrt(peak_of_one(pixels[top : top + side_px, left : left + side_px]))
    coarse = roots.reshape(-1, CELL_PX, side_px // CELL_PX, CELL_PX).mean((1, 3))
    ground = np.median(coarse)
    weights = np.maximum(coarse - (ground + coarse.max()) / 2, 0) + 1e-12
    levels = {}
    for shadow, turns in QUARTER_TURNS.items():
        turned = np.rot90(weights, turns)
        row, column = (round(np.average(range(len(coarse)), weights=turned.sum(axis))) for axis in (1, 0))
        reach = SHADOW_CELLS // 2
        patch = np.rot90(coarse, turns)[
            max(row - SHADOW_CELLS, 0) : row + 1, max(column - reach, 0) : column + reach + 1
        ]
        levels[shadow] = np.sort(patch, None)[:DARKEST_CELLS].mean()
    levels["up"] -= CLEARLY_DARKER * ground
    return min(levels, key=levels.__getitem__)


def db_per_unit(values: Array, whole_numbers: bool) -> float:
    """Decibels in one unit of `values`, from the ground's brighter pixels, as a picture clips the dark."""
    ground = np.sort(_ground(values))
    clipped = np.searchsorted(ground, ground[0], "right") / len(ground)
    lower = min(max(0.5, clipped + 0.02), 0.99)
    upper = 1 - (1 - lower) / 5
    spread = float(ground[int(upper * len(ground))] - ground[int(lower * len(ground))])
    span = float(values.max() - ground[len(ground) // 100]) or 1.0
    gain = 20 * math.log10(_rayleigh(upper) / _rayleigh(lower)) / spread if spread else 0
    if not whole_numbers and (TRUE_DB[0] < gain < TRUE_DB[1] or (span > SPAN_DB[0] and not spread)):
        return 1
    return min(max(gain * span, SPAN_DB[0]), SPAN_DB[1]) / span


def _ground(pixels: Array) -> Array:
    rows, columns = (-(-length // RIM) for length in pixels.shape)
    strips = pixels[:rows], pixels[-rows:], pixels[rows:-rows, :columns], pixels[rows:-rows, -columns:]
    return np.concatenate(strips, axis=None)


def _rayleigh(share: float) -> float:
    """The magnitude below which this share of speckle lies, at a mean power of one."""
    return math.sqrt(-math.log(1 - share))

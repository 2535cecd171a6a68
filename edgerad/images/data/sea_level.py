"""The level and spread of the sea round each place, on a logarithmic scale.

A pixel's height, (log(pixel) - level) / spread, is the same whether the file holds amplitude, power or
decibels, at any gain. All is measured within REACH of a place, so no bright port dims a ship far from it.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad.core import Array
from edgerad.images.scales import AMPLITUDE_EXPONENTS, has_data, seem_decibels

BLOCK, SAMPLE_STEP = 32, 4  # a block's median and spread are those of every fourth row and column
CELL = 2 * BLOCK  # pixels a side of the squares that share a level
NEAR_CELLS = 3  # each way, whose blocks are looked through for the sea
REACH = (NEAR_CELLS + 1) * CELL  # pixels beyond a cell that bear on it, since neighbours are then averaged
LEAST_SAMPLES = 8  # with data, for a block to count
SEA_SHARE, DARK_SHARE = 0.15, 0.4  # quantiles of the blocks: the sea's level, and those that give its spread
SPREADS = 0.17, 0.6  # of log amplitude. A sea of over 8 looks gets no more contrast, and a rough one no less
SEA_BRIGHTNESS, CONTRAST = 20 / 255, 0.36  # brightness is SEA_BRIGHTNESS * exp(CONTRAST * height)
SQUARE = 16  # pixels a side of the squares that are empty sea or not
# A mean of 4 x 4 pixels stands out if it is so many of the sea's own deviations high, within these heights.
ROUGHNESSES, FAINTEST = 5.6, (1.55, 2.6)
SMALL_TARGET = 1.2  # a mean of 2 x 2 pixels must be higher than that by this
LOGS_PER_DB = float(np.log(10)) / 20
PICTURE_DB_PER_LEVEL = 45 / 255  # taken for an 8-bit picture of decibels
# Brightness is looked up, as a board takes exponentials one at a time, and processors round them apart.
DIMMING_STEPS = 2048  # in which it falls by a factor of e, from white to black
_BRIGHTNESSES = np.append(np.exp(np.arange(8 * DIMMING_STEPS) / -DIMMING_STEPS), 0).astype(np.float32)


@dataclass(frozen=True)
class SeaLevel:
    """Of the cells of some pixels. Logarithms are of the pixels as they are stored."""

    level: Array  # (row, column) of cells; NaN where no data is near
    spread: Array  # from the sea's median to its 84th percentile
    rise: Array  # over the level, at which a mean of 4 x 4 pixels stands out
    in_db: bool  # the pixels are logarithms already
    is_picture: bool  # they are 8-bit amplitudes, which their maker has scaled for display
    nodata: float | None
    top: int = 0  # where the pixels that its methods are given begin, from the first cell's corner
    left: int = 0

    @classmethod
    def of(cls, pixels: Array, nodata: float | None, scale: str | None) -> Self:
        samples = np.ascontiguousarray(pixels[::SAMPLE_STEP, ::SAMPLE_STEP])
        is_picture = pixels.dtype == np.uint8 and scale in (None, "magnitude")
        side = BLOCK // SAMPLE_STEP
        values = np.full([n + -n % (2 * side) for n in samples.shape], np.float32(np.nan))
        inside = values[: len(samples), : samples.shape[1]]
        inside[:] = _real(samples) + 1 if is_picture else _real(samples)
        inside[~has_data(samples, nodata)] = np.nan
        blocks = values.reshape(len(values) // side, side, -1, side).swapaxes(1, 2)
        low, median, high = _quantiles(blocks, (0.16, 0.5, 0.84), LEAST_SAMPLES)
        # A border that the file does not state is flat. So is the sea of a drawing, if nothing else is near.
        flat = ((low == median) | (median == high)) & (not is_picture)
        in_db = scale == "db"
        if not scale and pixels.dtype.kind in "fi":
            telling = ~flat | flat[np.isfinite(median)].all()
            in_db = seem_decibels(low[telling], median[telling], high[telling])
        if not in_db:
            median, high = (_exact_log(np.where(part > 0, part, np.nan)) for part in (median, high))
        medians = _near(np.where(flat, np.nan, median))
        level, dark = _quantiles(medians, (SEA_SHARE, DARK_SHARE))
        (spread,) = _quantiles(
            np.where(medians <= dark[..., None, None], _near(high - median), np.nan), (0.5,)
        )
        if np.isnan(level).any():
            level = np.where(np.isnan(level), _quantiles(_near(median), (SEA_SHARE,))[0], level)
        per_unit = LOGS_PER_DB if in_db else AMPLITUDE_EXPONENTS[scale or "magnitude"]
        per_unit *= PICTURE_DB_PER_LEVEL if in_db and pixels.dtype == np.uint8 else 1
        least, most = SPREADS[0] / per_unit, SPREADS[1] / per_unit
        if not scale and pixels.dtype.kind in "fi":  # they may be power, or hundredths of a decibel
            most *= (100 if pixels.dtype.kind == "i" else 1) if in_db else 2
        spread = np.minimum(np.fmax(_smoothed(spread), least), most)
        # A picture's white may lie little above a rough sea, so its faintest targets always stand out.
        roughness = _roughness(pixels, level.shape, in_db) * (not is_picture)
        rise = np.clip(np.nan_to_num(ROUGHNESSES * roughness), *(height * spread for height in FAINTEST))
        return cls(_smoothed(level), spread, rise, in_db, is_picture, nodata)

    def brightness(self, pixels: Array) -> Array:
        """float32 from 0 to 1, and 0 for no data."""
        top, left, picture = self.top, self.left, np.empty(pixels.shape, np.float32)
        columns = np.arange(left, left + pixels.shape[1]) // CELL
        gains = np.float32(-CONTRAST * DIMMING_STEPS) / self.spread
        sea = np.float32(0.5 - np.log(SEA_BRIGHTNESS) * DIMMING_STEPS)
        offsets = np.nan_to_num(sea - gains * self.level, nan=np.inf)
        black = np.full(pixels.shape[1], len(_BRIGHTNESSES), np.float32)
        for start in range(-(top % CELL), len(pixels), CELL):  # a row of cells stays in the cache
            rows, cell = slice(max(start, 0), start + CELL), (top + start) // CELL
            part, given = picture[rows], pixels[rows]
            with np.errstate(all="ignore"):  # of fills, which are then set to 0
                if self.is_picture:
                    np.divide(given, np.float32(255), out=part)
                else:
                    np.multiply(
                        _real(given) if self.in_db else _logarithms(given), gains[cell, columns], out=part
                    )
                    part += offsets[cell, columns]
                    steps = np.fmin(part, black, out=part).astype(np.intp)  # NaN too is black
                    _BRIGHTNESSES.take(steps, mode="clip", out=part)
            if given.dtype.kind != "u" or self.nodata or self.in_db:  # otherwise it is 0 already
                np.copyto(part, 0, where=~has_data(given, self.nodata))
        return picture

    def occupied(self, pixels: Array) -> Array:
        """For each square, whether anything in or beside it stands out. `pixels` begin with a cell."""
        rows, columns = (-(-side // CELL) for side in pixels.shape)
        top, left = self.top // CELL, self.left // CELL
        cells = np.s_[top : top + rows, left : left + columns]
        limits = {}
        for side, height in (2, SMALL_TARGET), (4, 0):
            limit = (self.level + self.rise + height * self.spread)[cells]
            limits[side] = (side**2 * (limit if self.in_db else np.exp(limit))).repeat(CELL // side, 1)
        squares = np.zeros((rows * CELL // SQUARE + 2, columns * CELL // SQUARE + 2), bool)
        for row in range(rows):
            sums = pixels[row * CELL : (row + 1) * CELL]
            sums = np.abs(sums) if sums.dtype.kind == "c" else sums
            if sums.shape[0] % 4 or sums.shape[1] % 4:
                sums = np.pad(sums, [(0, -n % 4) for n in sums.shape], "edge")
            own = squares[1 + row * CELL // SQUARE : 1 + (row + 1) * CELL // SQUARE, 1:-1]
            for side, limit in limits.items():
                sums = _halved(sums)
                high = np.zeros((CELL // side, limit.shape[1]), bool)
                np.greater(sums, limit[row, : sums.shape[1]], out=high[: len(sums), : sums.shape[1]])
                across = high.view(f"u{SQUARE // side}")  # a row of a square as one number
                own |= across.reshape(len(own), SQUARE // side, -1).any(1)
        squares = squares[:-2] | squares[1:-1] | squares[2:]
        return squares[:, :-2] | squares[:, 1:-1] | squares[:, 2:]


def _real(pixels: Array) -> Array:
    with np.errstate(over="ignore"):
        return (np.abs(pixels) if pixels.dtype.kind == "c" else pixels).astype(np.float32, copy=False)


def _exact_log(values: Array) -> Array:
    """As float32 that every processor agrees on."""
    with np.errstate(divide="ignore"):
        return np.log(values, dtype=np.float64).astype(np.float32)


@cache
def _logs_of_counts() -> Array:
    return _exact_log(np.arange(2**16))


def _logarithms(pixels: Array) -> Array:
    return _logs_of_counts().take(pixels, mode="wrap") if pixels.dtype == np.uint16 else np.log(_real(pixels))


def _roughness(pixels: Array, shape: tuple[int, ...], in_db: bool) -> Array:
    """For each cell, about the deviation of means of 4 x 4 pixels in the calmer cells near it."""
    rows, columns = (side // CELL for side in pixels.shape)
    pixels = pixels[: rows * CELL, : columns * CELL]
    with np.errstate(all="ignore"):  # of fills
        by_rows = np.asarray(sum(_real(pixels[row::SQUARE]) for row in range(4)))
        sums = np.asarray(sum(by_rows[:, column::SQUARE] for column in range(4)))
        means = sums / 16 if in_db else np.log(sums)
        apart = abs(means[::2, ::2] - means[1::2, 1::2]) + abs(means[1::2, ::2] - means[::2, 1::2])
    apart[np.isinf(apart)] = np.nan
    cells = np.pad(
        _halved(apart) / 9, [(0, shape[0] - rows), (0, shape[1] - columns)], constant_values=np.nan
    )
    return _smoothed(_quantiles(_near(cells, 1), (DARK_SHARE,))[0])


def _halved(values: Array) -> Array:
    """The sums of 2 x 2."""
    with np.errstate(over="ignore", invalid="ignore"):  # of fills
        rows = np.add(values[::2], values[1::2], dtype=np.float32)
        return rows[:, ::2] + rows[:, 1::2]


def _quantiles(groups: Array, shares: tuple[float, ...], least: int = 1) -> list[Array]:
    """Over the last two axes, without NaN, or NaN of too few. It is many times faster than nanquantile."""
    ordered = groups.copy().reshape(*groups.shape[:-2], -1)
    ordered.sort()  # NaN sorts last
    counts = np.where(
        np.isnan(ordered[..., -1:]), np.isnan(ordered).argmax(-1, keepdims=True), ordered.shape[-1]
    )
    ranks = ((counts * share).astype(int) for share in shares)
    return [np.where(counts >= least, np.take_along_axis(ordered, r, -1), np.nan)[..., 0] for r in ranks]


def _near(values: Array, per_cell: int = 2) -> Array:
    """(row, column, row, column): for each cell, the values round it, of blocks or of cells."""
    side, padded = (
        per_cell * (2 * NEAR_CELLS + 1),
        np.pad(values, per_cell * NEAR_CELLS, constant_values=np.nan),
    )
    return sliding_window_view(padded, (side, side))[::per_cell, ::per_cell]


def _smoothed(cells: Array) -> Array:
    """The mean of 3 x 3 cells, without NaN. It is summed in one order, wherever the cells begin."""
    padded, (rows, columns) = np.pad(cells, 1, constant_values=np.nan), cells.shape
    shifted = np.stack([padded[y : y + rows, x : x + columns] for y in range(3) for x in range(3)])
    counts = np.isfinite(shifted).sum(0, np.float32)
    return np.nan_to_num(shifted).cumsum(0)[-1] / np.where(counts, counts, np.nan)

"""Finds what is bright, compact and of a vehicle's size in a tile of a scene."""

from functools import reduce

import numpy as np

from edgerad import Array

CELL_M = 0.8  # the side of the cells that pixels are averaged in; every other length here is in cells
BODY_REACH = 2  # a vehicle's brightness is the mean of the cells within this many each way
PEAK_REACH = 4  # a candidate is the brightest place within this many each way
RING = (9, 12)  # the radii of the circles on which its surroundings are sampled
RING_QUANTILE = 0.7  # of those: above the median, so that the edge of a bright field or a wood is no target
REACH = 18  # each way, of the patch in which its outline is traced
OUTLINE_LEVEL = 0.35  # of the way from the surroundings to its brightness
LONGEST = 17  # anything longer, about 14 m, is no vehicle
LEAST_CONTRAST = 1.15  # of its brightness to its surroundings, in root magnitudes

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.rint(np.multiply.outer([np.sin(_ANGLES), np.cos(_ANGLES)], RING)).astype(int).reshape(2, -1)


def spots(cells: Array) -> list[tuple[tuple[int, int, int, int], float]]:
    """Each candidate's left, top, right and bottom in cells, and the level of its surroundings.

    `cells` are (row, column) mean root magnitudes, which are 0 where there is no data.
    """
    cells = np.pad(cells, REACH)
    brightness, detail = local_mean(cells, BODY_REACH), local_mean(cells, 1)
    is_peak = (brightness == _over_squares(np.maximum, brightness, PEAK_REACH)) & (cells > 0)
    rows, columns = np.nonzero(is_peak)
    around = np.sort(brightness[rows[:, None] + _RING[0], columns[:, None] + _RING[1]])
    from_top = ((1 - RING_QUANTILE) * np.count_nonzero(around, 1)).astype(int)
    grounds = around[np.arange(len(around)), -1 - from_top]
    found = []
    for index in np.flatnonzero((brightness[rows, columns] > LEAST_CONTRAST * grounds) & (grounds > 0)):
        row, column, ground = rows[index], columns[index], grounds[index]
        patch = np.s_[row - REACH : row + REACH + 1, column - REACH : column + REACH + 1]
        peak = brightness[row, column]
        body = _joined_to_middle(detail[patch] > ground + OUTLINE_LEVEL * (peak - ground))
        places = np.argwhere(body)
        # Of a long vehicle's several peaks, only the first of the brightest stands for it.
        own = np.where(body & is_peak[patch], brightness[patch], 0)
        if own.argmax() == own.size // 2 and np.ptp(places, axis=0).max() < LONGEST:
            corner = np.array([row, column]) - 2 * REACH
            top, left = (places.min(0) + corner).tolist()
            bottom, right = (places.max(0) + 1 + corner).tolist()
            found.append(((left, top, right, bottom), float(ground)))
    return found


def local_mean(cells: Array, reach: int) -> Array:
    """Of the cells that hold data, and 0 at those that hold none."""
    counts = _over_squares(np.add, (cells > 0).astype(np.float32), reach)
    return _over_squares(np.add, cells, reach) / np.maximum(counts, 1) * (cells > 0)


def _over_squares(combine: np.ufunc, values: Array, reach: int) -> Array:
    """Each value combined with those within `reach` each way, in an order that no tile's edge changes."""
    for _ in range(2):
        padded = np.pad(values, [(reach, reach), (0, 0)])
        values = reduce(combine, (padded[n : n + len(values)] for n in range(2 * reach + 1))).T
    return values


def _joined_to_middle(bright: Array) -> Array:
    """The bright cells that the middle ones reach by way of other bright cells."""
    body, count = np.zeros_like(bright), 0
    body[REACH, REACH] = True
    bright = bright | body
    while count < (count := int(np.count_nonzero(body))):
        body[1:] |= body[:-1]
        body[:-1] |= body[1:]
        body[:, 1:] |= body[:, :-1]
        body[:, :-1] |= body[:, 1:]
        body &= bright
    return body

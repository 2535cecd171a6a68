"""The reference cells that a cell under test is compared with."""

from functools import lru_cache

import numpy as np

from edgerad import Array

FEWEST_REFERENCES = 3  # the highest and the lowest are dropped
FEWEST_CELLS = FEWEST_REFERENCES + 1


@lru_cache(maxsize=8)
def reference_cells(cell_count: int, references: int, guards: int) -> Array:
    """(reference, cell): the nearest cells beyond `guards` on either side, sliding inwards at the ends.

    Guard cells are given up, outermost first, only where there would be too few references.
    """
    count = min(references, max(cell_count - 1 - 2 * guards, FEWEST_REFERENCES))
    distances = np.r_[guards + 1 : guards + 1 + count, guards:0:-1]
    candidates = np.arange(cell_count) + np.stack([-distances, distances], axis=1).reshape(-1, 1)
    outside = (candidates < 0) | (candidates >= cell_count)
    return np.take_along_axis(candidates, np.argsort(outside, axis=0, kind="stable")[:count], axis=0)


def relative_to_neighbours(logs: Array, valid: Array, references: Array) -> Array:
    """The ratios of equations 1, 5 and 8, as logarithms: (value, window, cell) in and out.

    The reference is the mean over the valid reference cells, without the highest and the lowest, so
    that a target or a spike among them does not move it. It is NaN where fewer than three are valid.
    """
    by_cell = np.ascontiguousarray(np.where(valid, logs, np.float32(np.nan)).transpose(2, 0, 1))
    known = ~np.isnan(by_cell)
    around = by_cell.take(references, axis=0)
    extremes = np.fmax.reduce(around) + np.fmin.reduce(around)
    sums = np.where(known, by_cell, np.float32(0)).take(references, axis=0).sum(axis=0)
    count = known.view(np.uint8).take(references, axis=0).sum(axis=0, dtype=np.uint8).astype(np.float32)
    count[count < FEWEST_REFERENCES] = np.nan
    return (by_cell - (sums - extremes) / (count - 2)).transpose(1, 2, 0)

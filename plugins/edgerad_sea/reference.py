"""The reference cells that a cell under test is compared with."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edgerad import Array, Extractor, Windows, option

FEWEST_REFERENCES = 3  # the highest and the lowest are dropped


@dataclass(kw_only=True)
class NeighbourExtractor(Extractor[Windows]):
    """An extractor that compares each cell with reference cells of the same window."""

    tasks = ("sea",)
    batch_samples = 2**21  # these cut a batch into tiles themselves

    reference_cells: int = option(
        16, "The number of nearby cells that each is compared with", minimum=FEWEST_REFERENCES, maximum=64
    )
    guard_cells: int = option(1, "Cells on either side that are no references", minimum=0, maximum=64)

    @property
    def min_cells(self) -> int:
        return FEWEST_REFERENCES + 1

    def references(self, frames: Windows) -> Array:
        return reference_cells(frames.cell_count, self.reference_cells, self.guard_cells)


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


def relative_to_neighbours(values: Array, valid: Array, references: Array) -> Array:
    """The ratios of equations 1, 5 and 8, as logarithms: (value, window, cell) in and out.

    The reference is the mean over the valid reference cells, without the highest and the lowest, so
    that a target or a spike among them does not move it. It is NaN where fewer than three are valid.
    """
    by_cell = np.ascontiguousarray(np.where(valid, values, np.float32(np.nan)).transpose(2, 0, 1))
    around = by_cell.take(references, axis=0)
    extremes = np.fmax.reduce(around) + np.fmin.reduce(around)
    sums, count = sum_of_neighbours(by_cell, valid.T[:, None], references)
    return (by_cell - (sums - extremes) / (count - 2)).transpose(1, 2, 0)


def over_mean_of_neighbours(values: Array, valid: Array, references: Array) -> Array:
    """The ratios of equations 1, 5 and 8 as printed: (value, window, cell) in and out."""
    by_cell = values.transpose(2, 0, 1)
    sums, count = sum_of_neighbours(by_cell, valid.T[:, None], references)
    return (by_cell / (sums / count)).transpose(1, 2, 0)


def sum_of_neighbours(values: Array, valid: Array, references: Array) -> tuple[Array, Array]:
    """The sum over each cell's valid references, and their count: NaN if they are too few.

    `values` is (cell, ...), and `valid` has the same axes and broadcasts against it.
    """
    known = np.ascontiguousarray(np.where(valid, values, np.float32(0)))
    sums = sum(known.take(cells, axis=0) for cells in references)
    count = valid.take(references, axis=0).sum(axis=0, dtype=np.float32)
    return np.asarray(sums), np.where(count < FEWEST_REFERENCES, np.float32(np.nan), count)

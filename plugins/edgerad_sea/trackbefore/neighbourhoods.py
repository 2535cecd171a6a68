"""Neighbourhoods in range and time: which cells and windows share an estimate, and when it is renewed."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_sum

_RENEWAL_S = 8.0  # between updates of the usual spectrum and of the threshold
_FEW_CELLS = 32  # with fewer, they are updated half as often
_USUAL_CELL_M = 15.0  # where a capture does not say
_FASTEST_M_S = 15.0  # a boat of this speed is followed however small the cells are
_MOST_CELLS_A_HOP = 16  # bounds the cost of that


class Groups(NamedTuple):
    """Runs of adjacent cells, all of one size. They overlap where the size does not divide the swath."""

    members: Array  # (group, member): cell numbers
    of_cell: Array  # (cell,): the group whose middle is nearest
    cells: list[slice]  # for each group, the cells whose group it is


@lru_cache(maxsize=16)
def cell_groups(cell_count: int, size: int) -> Groups:
    size = min(size, cell_count)
    starts = np.linspace(0, cell_count - size, -(-cell_count // size)).round().astype(np.intp)
    borders = (starts[:-1] + starts[1:] + size - 1) / 2
    of_cell = np.searchsorted(borders, np.arange(cell_count))
    edges = np.searchsorted(of_cell, np.arange(len(starts) + 1)).tolist()
    return Groups(starts[:, None] + np.arange(size), of_cell, [slice(*pair) for pair in pairwise(edges)])


def scale_groups(spectra: Array, factors: Array, groups: Groups) -> None:
    """Multiply (window, cell, bin) in place by its group's factors, (window, group, bin)."""
    if groups.members.size == spectra.shape[1]:  # no overlap, so one call does it, in half the time
        spectra.reshape(len(spectra), *groups.members.shape, -1)[...] *= factors[:, :, None]
    else:
        for group, cells in enumerate(groups.cells):
            spectra[:, cells] *= factors[:, group, None]


def higher_neighbour(levels: Array) -> Array:
    """(..., group, bin): the higher of the levels of the groups on either side. A lone group has its own."""
    count = levels.shape[-2]
    before, after = np.abs(np.arange(count) - 1), count - 1 - np.abs(count - 2 - np.arange(count))
    return np.maximum(levels.take(before, -2), levels.take(after, -2)) if count > 1 else levels


def cell_m(grid: WindowGrid) -> float:
    return grid.radar.range_step_m or _USUAL_CELL_M


def cells_a_hop(grid: WindowGrid) -> int:
    """How many cells away a fast boat may be in the next window."""
    return min(math.ceil(_FASTEST_M_S * grid.hop_s / cell_m(grid)), _MOST_CELLS_A_HOP)


def step_s(grid: WindowGrid) -> float:
    """The time that one window counts for: its hop, within limits that keep every memory sensible."""
    return min(max(grid.hop_s, 0.016), 0.256)


def windows_in(seconds: float, grid: WindowGrid) -> int:
    return max(round(seconds / step_s(grid)), 1)


def renewal_s(grid: WindowGrid) -> float:
    """The time between renewals. Few cells gather too few samples to be worth the usual rate."""
    return _RENEWAL_S * (2 if grid.cell_count < _FEW_CELLS else 1)


def recent_area(values: Array, seconds: float, grid: WindowGrid, state: State, key: str) -> Array:
    """(window, cell) -> the area under each cell's positive values in the last `seconds`. NaN counts as 0."""
    return recent_sum(np.fmax(values, 0), windows_in(seconds, grid), state, key) * step_s(grid)


def stretches(age: int, count: int, period: int) -> Iterator[tuple[slice, bool]]:
    """Cut a batch before each renewal, and say whether each stretch begins with one.

    `age` windows came before the batch. Renewals fall at windows 0, 1, 2, 4, 8 and so on, and then
    once a period. They follow the stream and not the batch, so batching cannot change a result.
    """
    start = 0
    while start < count:
        window = age + start
        stop = min(_renewal_after(window, period) - age, count)
        yield slice(start, stop), window == 0 or _renewal_after(window - 1, period) == window
        start = stop


def _renewal_after(window: int, period: int) -> int:
    if window < period:
        return min(1 << window.bit_length(), period)
    return (window // period + 1) * period

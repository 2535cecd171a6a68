"""Neighbourhoods in range and time: which cells and windows share an estimate, and when it is renewed."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid

MOMENT_S = 0.4  # a few looks, in which speckle and anything afloat change, and little else does
LATELY_S = 2.0  # long enough for a target to come out of a fade
OUTVOTING_CELLS = 4  # the median of fewer cells may be a target's. A crowd is twice as many
_RENEWAL_S = 8.0  # between updates of the usual spectrum and of the threshold

_USUAL_CELL_M = 15.0  # where a capture does not say
SAMPLED_CELLS = 16  # these many tell what the whole swath shares
GROUP_CELLS = 64  # these share a usual spectrum and a threshold


class Groups(NamedTuple):
    """Runs of adjacent cells, all of one size. They overlap where the size does not divide the swath."""

    members: Array  # (group, member): cell numbers
    of_cell: Array  # (cell,): the group whose middle is nearest


@lru_cache(maxsize=16)
def cell_groups(cell_count: int, size: int) -> Groups:
    size = min(size, cell_count)
    starts = np.linspace(0, cell_count - size, -(-cell_count // size)).round().astype(np.intp)
    borders = (starts[:-1] + starts[1:] + size - 1) / 2
    return Groups(starts[:, None] + np.arange(size), np.searchsorted(borders, np.arange(cell_count)))


def groups_of(grid: WindowGrid) -> Groups:
    return cell_groups(grid.cell_count, GROUP_CELLS)


@lru_cache(maxsize=8)
def sampled_cells(cell_count: int) -> Array:
    """The cells that tell what the swath shares. They are spread unevenly, as a pattern may be periodic."""
    golden_ratio = (5**0.5 + 1) / 2
    return np.sort(np.arange(SAMPLED_CELLS) * golden_ratio % 1 * cell_count).astype(np.intp)


def cell_m(grid: WindowGrid) -> float:
    return grid.radar.range_step_m or _USUAL_CELL_M


def step_s(grid: WindowGrid) -> float:
    """The time that one window counts for: its hop, within limits that keep every memory sensible."""
    return min(max(grid.hop_s, 0.016), 0.256)


def windows_in(seconds: float, grid: WindowGrid) -> int:
    return max(round(seconds / step_s(grid)), 1)


def renewal_windows(grid: WindowGrid) -> int:
    """The windows between renewals. Less than a group of cells gathers samples slowly, and waits longer."""
    return windows_in(_RENEWAL_S * min(max(GROUP_CELLS / grid.cell_count, 1), 4), grid)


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

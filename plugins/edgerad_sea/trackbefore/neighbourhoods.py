"""Neighbourhoods in range and time: which cells and windows share an estimate, and when it is renewed."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State

_RENEWAL_S = 8.0
_FEW_CELLS = 32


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


def step_s(grid: WindowGrid) -> float:
    """The time that one window counts for: its hop, within limits that keep every memory sensible."""
    return min(max(grid.hop_s, 0.016), 0.256)


def windows_in(seconds: float, grid: WindowGrid) -> int:
    return max(round(seconds / step_s(grid)), 1)


def renewal_s(grid: WindowGrid) -> float:
    """The time between renewals. Few cells gather too little news to be worth the usual rate."""
    return _RENEWAL_S * (2 if grid.cell_count < _FEW_CELLS else 1)


def recent_area(values: Array, seconds: float, grid: WindowGrid, state: State, key: str) -> Array:
    """(window, cell) -> the area under each cell's positive values in the last `seconds`. NaN counts as 0."""
    span = windows_in(seconds, grid)
    if key not in state:
        state[key] = np.zeros((span, values.shape[1]))
    totals = np.concatenate([state[key], np.fmax(values, 0)])
    totals[span - 1 :].cumsum(axis=0, out=totals[span - 1 :])
    state[key] = totals[-span:]
    return (totals[span:] - totals[:-span]) * step_s(grid)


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

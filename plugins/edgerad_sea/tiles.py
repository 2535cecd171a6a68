"""Cut a batch of windows into tiles that fit the processor's cache."""

from collections.abc import Callable

import numpy as np

from edgerad import Array, Windows
from edgerad_sea.receiver import dc_offset, sampled_cells, steady_echoes, window_means

TILE_SAMPLES = 2**16  # what stays in the cache while it is measured
WIDEST_TILE = 560  # the most series in a tile, however short the window
LANES = 16  # BLAS rounds the columns beyond a whole vector differently, so tiles have none
OFFSET_STRIDE = 7  # clutter stays alike for several pulses, so these tell the offset as well as all do
OFFSET_SPAN_WINDOWS = 128  # the offsets are means over this many
OFFSET_SHARE = 0.3  # steady echoes in more of the cells than this are offsets, and in fewer, targets


def measure_in_tiles(
    windows: Windows, state: dict[str, Array], measure: Callable[[Array], Array], value_count: int
) -> Array:
    """Apply `measure` to every window of every cell, and return (value, window, cell).

    `measure` maps complex64 (pulse, series), free of DC offsets and its own to overwrite, to
    (value, series). A series is one window of one cell.
    """
    counts = windows.cut(windows.iq)
    sparse = _as_complex(counts[:, ::OFFSET_STRIDE])
    offsets = _offsets(window_means(sparse), windows, state)
    series = min(max(TILE_SAMPLES // windows.length, LANES), WIDEST_TILE)
    parts = -(-windows.cell_count // series)
    cell_step = -(-windows.cell_count // parts)
    window_step = max(round(series / cell_step), 1)
    values = np.empty((value_count, windows.count, windows.cell_count), np.float32)
    for first_window in range(0, windows.count, window_step):
        rows = slice(first_window, first_window + window_step)
        for first_cell in range(0, windows.cell_count, cell_step):
            cells = slice(first_cell, first_cell + cell_step)
            part = values[:, rows, cells]
            measured = measure(_tile(counts[rows, :, cells], offsets[rows, cells]))
            part[:] = measured[:, : part[0].size].reshape(part.shape)
    return values


def _offsets(means: Array, windows: Windows, state: dict[str, Array]) -> Array:
    """(window, cell): the receiver's offset, and the cell's own where many keep one phase each."""
    some = sampled_cells(windows)
    shared = dc_offset(means[:, some], windows.valid[:, some], OFFSET_SPAN_WINDOWS, state)[:, None]
    steady = steady_echoes(means - shared, windows.valid, -(-windows.length // windows.hop), state)
    many = steady.fixed.sum(axis=1, keepdims=True) > OFFSET_SHARE * windows.valid.sum(axis=1, keepdims=True)
    return shared + (steady.fixed & many) * steady.mean


def _tile(counts: Array, offsets: Array) -> Array:
    """(window, pulse, cell, I/Q) -> (pulse, series), less each series' offset, padded to whole vectors."""
    count, length, cells, _ = counts.shape
    series = count * cells
    pulses = _as_complex(counts)
    with np.errstate():  # restores the buffer size; a larger one would be filled with copies of the offsets
        np.setbufsize(512)
        pulses -= offsets[:, None]
    width = series + -series % LANES
    if width % 512 == 0:  # such rows would all fall on the same cache lines, and slow the transform
        width += LANES
    if count == 1 and width == series:
        return pulses[0]
    tile = np.empty((length, width), np.complex64)
    tile[:, series:] = 1
    row = np.dtype((np.void, cells * tile.itemsize))  # moves a pulse's cells as one item
    tile[:, :series].view(row)[:] = pulses.view(row)[..., 0].T
    return tile


def _as_complex(counts: Array) -> Array:
    return counts.astype(np.float32, order="C").view(np.complex64)[..., 0]

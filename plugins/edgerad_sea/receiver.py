"""Causal estimates of what the receiver adds to every range cell.

Each estimate for a window uses that window and earlier ones only, and comes out the same, bit for
bit, however the windows are batched.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

State = dict[str, NDArray[Any]]


def median_over_cells(values: NDArray[np.float32], valid: NDArray[np.bool_]) -> NDArray[np.float32]:
    """(window, ..., cell) -> (window, ...): the median of the valid cells, NaN if there is none.

    `valid` broadcasts against `values`.
    """
    ordered = np.sort(np.where(valid, values, np.float32(np.nan)), axis=-1)
    if not np.isnan(ordered[..., -1]).any():
        cells = ordered.shape[-1]
        return (ordered[..., (cells - 1) // 2] + ordered[..., cells // 2]) / 2
    count = np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    median: NDArray[np.float32] = np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)
    return median


def recent_mean(values: NDArray[np.float32], span: int, state: State, key: str) -> NDArray[Any]:
    """(window, part) -> the mean of each part over the last `span` windows, skipping NaN.

    It is 0 until a number has been seen. `state[key]` carries the earlier windows between calls.
    """
    earlier = state.get(key, np.full((values.shape[1], span - 1), np.nan))
    series = np.ascontiguousarray(np.concatenate([earlier, values.T], axis=1))
    state[key] = series[:, len(values) :].copy()
    known = np.isfinite(series)
    stacked = np.stack([np.where(known, series, 0), known])
    total, count = sliding_window_view(stacked, span, axis=-1).sum(axis=-1)
    mean: NDArray[Any] = (total / np.maximum(count, 1)).T
    return mean


def dc_offset(
    windows: NDArray[np.complex64], valid: NDArray[np.bool_], span: int, state: State
) -> NDArray[np.complex64]:
    """(window, pulse, cell) -> (window,): the receiver's DC offset, over the last `span` windows.

    A window's own mean would take a floating target with it. The median over cells does not.
    """
    count, length, cells = windows.shape
    with np.errstate(invalid="ignore", over="ignore"):
        means = np.full(length, 1 / length, np.float32) @ windows.view(np.float32)
    in_phase_and_quadrature = means.reshape(count, cells, 2).transpose(0, 2, 1)
    medians = median_over_cells(in_phase_and_quadrature, valid[:, None])
    offset = recent_mean(medians, span, state, "dc_offset")
    return np.ascontiguousarray(offset, np.float32).view(np.complex64)[:, 0]

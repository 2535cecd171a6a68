"""Causal estimates of what the receiver and fixed echoes add to the range cells at 0 Hz.

Each estimate for a window uses that window and earlier ones only, and comes out the same, bit for
bit, however the windows are batched.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgerad import Array, Fault, WindowGrid

State = dict[str, NDArray[Any]]

_SAMPLED_CELLS = 24  # the median of at least this many tells gain and offset as well as that of all
_STEADY_SAMPLES = 40  # a fixed echo is judged on this many values at 0 Hz
_SPARSER = 4  # once there are so many, they are taken this many times less often: over 20 s at X band
# n random phases reach a coherence of sqrt(this / n) with the chance exp(-this). For 40 that is 0.45, the
# coherence of an echo 5 dB below whatever else is at 0 Hz in its cell.
_CHANCE_NEPERS = 8.0


def sampled_cells(grid: WindowGrid) -> Array:
    """The numbers of some cells, spread over those that are not masked."""
    masked = grid.faults[0] == Fault.MASKED
    cells = np.flatnonzero(~masked | masked.all())
    step = max(len(cells) // _SAMPLED_CELLS, 1)
    return cells[step // 2 :: step]


def median_over_cells(values: NDArray[np.float32], valid: NDArray[np.bool_]) -> NDArray[np.float32]:
    """(window, ..., cell) -> (window, ...): the median of the valid cells, NaN if there is none.

    `valid` broadcasts against `values`, and has as many cells.
    """
    cells = values.shape[-1]
    if valid.all():
        ordered = np.sort(values)
        return (ordered[..., (cells - 1) // 2] + ordered[..., cells // 2]) / 2
    ordered = np.where(valid, values, np.float32(np.inf))
    ordered.sort()
    count = np.einsum("...c->...", valid, dtype=np.intp)
    firsts = np.arange(0, ordered.size, cells).reshape(ordered.shape[:-1])
    middles = ordered.take(firsts + np.maximum(count - 1, 0) // 2) + ordered.take(firsts + count // 2)
    return np.where(count > 0, middles / 2, np.float32(np.nan))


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


def window_means(windows: Array) -> Array:
    """Complex64 (window, pulse, cell) -> (window, cell)."""
    length = windows.shape[1]
    with np.errstate(invalid="ignore", over="ignore"):
        return (np.full(length, 1 / length, np.float32) @ windows.view(np.float32)).view(np.complex64)


def dc_offset(means: Array, valid: Array, span: int, state: State) -> NDArray[np.complex64]:
    """Complex means, (window, cell) -> (window,): the receiver's DC offset, over the last `span` windows.

    A window's own mean would take a floating target with it. The median over cells does not.
    """
    medians = median_over_cells(np.stack([means.real, means.imag], axis=1), valid[:, None])
    offset = recent_mean(medians, span, state, "dc_offset")
    return np.ascontiguousarray(offset, np.float32).view(np.complex64)[:, 0]


def recent_sum(values: Array, span: int, state: State, key: str) -> Array:
    """(window, ...) -> the sum of each window and the `span` - 1 before it.

    `state[key]` is a ring of running totals, so the cost does not grow with the span. Floats are summed
    in double precision. Totals of integers wrap round, which leaves their differences right.
    """
    if key not in state:
        dtype = values.dtype if values.dtype.kind == "i" else np.result_type(values, float)
        state[key] = np.zeros((span, *values.shape[1:]), dtype)
        state[f"{key}_next"] = np.array(0)
    ring, first = state[key], int(state[f"{key}_next"])
    totals = values.astype(ring.dtype)
    totals[0] += ring[first - 1]
    totals.cumsum(axis=0, dtype=ring.dtype, out=totals)
    slots = np.arange(first, first + len(values)) % span
    earlier = np.concatenate([ring[slots[:span]], totals[:-span]])
    ring[slots[-span:]], state[f"{key}_next"] = totals[-span:], slots[-1:].reshape(()) + 1
    return totals - earlier


class Steady(NamedTuple):
    """What each cell has held at 0 Hz lately. All are (window, cell)."""

    mean: Array  # complex, of the earlier windows alone, so that subtracting it leaves no hole at 0 Hz
    amplitude: Array  # the mean magnitude, which counts what sways as well
    fixed: Array  # True where the phase has kept still: land, a structure, or the cell's own offset


def steady_echoes(
    zero_hz: Array, valid: Array, every: int, state: State, *, enough_coherence: float = 2.0
) -> Steady:
    """Find what keeps its phase in complex 0 Hz values, (window, cell), of which one in `every` is new.

    The coherence is |mean of z / |z||. Anything afloat moves by many wavelengths, which leaves it near 0.
    While there are few values, it must be too high to be chance, or above `enough_coherence`.
    """
    if "steady_age" not in state:
        state["steady_age"] = np.array(0)
        for name, dtype in zip(Steady._fields, (np.complex64, np.float32, bool), strict=True):
            state[f"steady_{name}"] = np.zeros((1, zero_hz.shape[1]), dtype)
    ages = state["steady_age"] + np.arange(len(zero_hz))
    state["steady_age"] = np.array(ages[-1] + 1)
    sampled = ages % np.where(ages < _STEADY_SAMPLES * every, every, _SPARSER * every) == 0
    found = [state[f"steady_{name}"] for name in Steady._fields]
    if sampled.any():
        new = _steady_so_far(zero_hz[sampled], valid[sampled], enough_coherence, state)
        found = [np.concatenate(pair) for pair in zip(found, new, strict=True)]
        state.update({f"steady_{name}": part[-1:] for name, part in zip(Steady._fields, new, strict=True)})
    mean, amplitude, fixed = (part[sampled.cumsum()] for part in found)
    return Steady(mean, amplitude, fixed & valid)


def _steady_so_far(zero_hz: Array, valid: Array, enough_coherence: float, state: State) -> Steady:
    parts = np.empty((len(zero_hz), 3, zero_hz.shape[1]), np.complex64)
    values, phasors, sizes = parts.swapaxes(0, 1)
    values[:] = np.where(valid, zero_hz, np.complex64(0))
    sizes.real, sizes.imag = np.abs(values), valid
    np.multiply(values, 1 / np.maximum(sizes.real, np.float32(1e-30)), out=phasors)
    totals = recent_sum(parts, _STEADY_SAMPLES, state, "zero_hz").astype(np.complex64)
    sums, phasor_sums, size_sums = totals.swapaxes(0, 1)
    counts = np.maximum(size_sums.imag, 1)
    fixed = np.abs(phasor_sums) > np.minimum(np.sqrt(_CHANCE_NEPERS * counts), enough_coherence * counts)
    return Steady((sums - values) * (1 / np.maximum(counts - 1, 1)), size_sums.real / counts, fixed)

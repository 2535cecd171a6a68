"""Finds the windows that show a broken sensor rather than the sea, and fills in pulses that were lost."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad.core import Array
from edgerad.pulses.data.windows import Fault

LARGEST_SAMPLE = 1e15  # beyond this, a window's power overflows float32
SMALLEST_SAMPLE = 1e-15  # below this it underflows, as when floats are read in the wrong byte order
DEAD_RUN = 16  # identical samples in a row, which receiver noise rules out
SATURATED_SHARE = 0.75  # of a window's I and Q values on its own extremes; a strong target clips fewer
MOST_LOST_SHARE = 0.05  # of a window's pulses may be filled in; with more it gets no score
_PROBE_STEP = 4  # pulses between those that the first, quick look reads


def unusable_samples(iq: Array) -> Array | None:
    """(pulse, cell), True for NaN and the absurdly large; None when there are none, as is usual."""
    if iq.dtype.kind != "f" or -LARGEST_SAMPLE < float(iq.min()) <= float(iq.max()) < LARGEST_SAMPLE:
        return None
    return _pairs(np.abs(iq, dtype=np.float64) < LARGEST_SAMPLE) != 0x0101


def sensor_faults(windows: Array) -> Array:
    """(window, pulse, cell, I/Q) -> (window, cell) of Fault.NONE, DEAD or SATURATED.

    Every fourth pulse is enough to clear nearly all cells; only the suspects are read in full.
    """
    probes = _pulses_first(windows[:, ::_PROBE_STEP])
    suspect = _repeats(probes, DEAD_RUN // _PROBE_STEP) | _on_rails(probes, SATURATED_SHARE / 2)
    suspect |= _vanishes(probes[:1])
    faults = np.zeros(suspect.shape, np.uint8)
    if suspect.any():
        window, cell = np.nonzero(suspect)
        series = _as_items(windows, 1)[window, :, cell].T.copy()[..., None].view(windows.dtype)
        dead, saturated = _repeats(series, DEAD_RUN) | _vanishes(series), _on_rails(series, SATURATED_SHARE)
        dead |= (series.max(0) == series.min(0)).any(1)  # one of I and Q
        if (stuck := np.flatnonzero(dead & saturated)).size:  # saturated only if stuck at the very top
            highest = series.max(0)[stuck].max(1)
            top, bottom = probes.max(0).max((1, 2))[window[stuck]], probes.min(0).min((1, 2))[window[stuck]]
            saturated[stuck] = (highest >= top) & (highest > bottom)
        faults[window, cell] = np.where(saturated, Fault.SATURATED, np.where(dead, Fault.DEAD, Fault.NONE))
    faults[_blanked(windows)] = Fault.DEAD
    return faults


def fill_lost(iq: Array, lost: Array) -> Array:
    """One window (pulse, cell, I/Q) as float32, with each lost sample on the line between its neighbours.

    Zeros would not do: against the receiver's offset they are spikes, which look like targets.
    """
    filled = iq.astype(np.float32)
    cell, pulse = np.nonzero(lost.T)
    if not len(pulse):
        return filled
    starts = np.r_[True, (np.diff(pulse) != 1) | (np.diff(cell) != 0)]
    run = np.cumsum(starts) - 1
    before, after = pulse[starts][run] - 1, pulse[np.r_[starts[1:], True]][run] + 1
    last = len(iq) - 1
    left = filled[np.where(before < 0, after, before).clip(0, last), cell]
    right = filled[np.where(after > last, before, after).clip(0, last), cell]
    filled[pulse, cell] = left + (right - left) * ((pulse - before) / (after - before))[:, None]
    return filled


def _pulses_first(windows: Array) -> Array:
    """A C-ordered copy as (pulse, window, cell, I/Q), over which reductions run fastest."""
    count, pulses, cells, _ = windows.shape
    return _as_items(windows, 2).T.copy().view(windows.dtype).reshape(pulses, count, cells, 2)


def _as_items(values: Array, axes: int) -> Array:
    """View the last `axes` axes as single items, which NumPy copies far faster than short rows."""
    rows = values.reshape(*values.shape[:-axes], -1)
    return rows.view(f"V{rows.shape[-1] * rows.itemsize}")[..., 0]


def _repeats(iq: Array, run: int) -> Array:
    """(pulse, ..., I/Q) -> (...): whether one sample comes `run` times in a row, a power of two."""
    same = _pairs(iq[1:] == iq[:-1]) == 0x0101
    for shift in (1 << bit for bit in range(run.bit_length() - 2)):
        same = same[shift:] & same[:-shift]
    return (same[run // 2 - 1 :] & same[: len(same) - run // 2 + 1]).any(0)


def _blanked(windows: Array) -> Array:
    """(window,): whether zeros fill whole pulses and DEAD_RUN samples, as when a recorder hides a dropout."""
    zero = (windows[:, :, 0, 0] == 0) & (windows[:, :, 0, 1] == 0)
    zero[zero] = ~windows[zero].any((1, 2))
    run = -(-DEAD_RUN // windows.shape[2])
    return np.any(sliding_window_view(zero, run, 1).all(2), axis=1) if zero.any() else zero[:, 0]


def _vanishes(iq: Array) -> Array:
    """(pulse, ..., I/Q) -> (...): whether every value is too small to compute with. Integers never are."""
    if iq.dtype.kind != "f":
        return np.zeros(iq.shape[1:-1], bool)
    return _pairs(np.abs(iq).max(0) < np.float32(SMALLEST_SAMPLE)) == 0x0101


def _on_rails(iq: Array, share: float) -> Array:
    """(pulse, ..., I/Q) -> (...): whether `share` of the values equal their channel's highest or lowest."""
    counts = ((iq == iq.max(0)) | (iq == iq.min(0))).view(np.uint8).sum(0, np.uint16)
    return counts[..., 0] + counts[..., 1] >= 2 * share * len(iq)


def _pairs(flags: Array) -> Array:
    """Each I/Q pair of flags as one number, since reducing an axis of two is slow."""
    return flags.view(np.uint16)[..., 0]

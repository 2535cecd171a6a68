"""Each cell's Doppler spectrum over a dwell, as levels.

A level is the upper half of a float32 power, read as an int16. That is its logarithm to within 0.13 dB, in
steps of 0.024 dB. So ratios are differences, which are exact, and a board's vector holds eight of them.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, Windows
from edgerad_sea.doppler import doppler_transform
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore.dwell import Dwell
from edgerad_sea.trackbefore.neighbourhoods import SAMPLED_CELLS, sampled_cells, windows_in

OCTAVE = 128  # the steps of level in a doubling of power
DB = OCTAVE / (10 * math.log10(2))
_OFFSET_S = 4.0  # a cell's own offset is its mean over this long, ...
_OFFSET_QUARTILES = 5  # ...up to this many times the lower quartile of the cells' offsets
_TILE_SAMPLES = 2**15  # what is transformed at once, so that it stays in the cache
_SLOW_BINS = np.array([0, 1, -1])  # under a Hann taper a constant is in these alone, ...
_CONSTANT = np.array([1, -0.5, -0.5], np.float32)  # ...in these proportions


class Spectra(NamedTuple):
    """Of the windows that have a sound cell. In them each faulty cell holds a copy of a sound one."""

    levels: Array  # (window, cell, bin), with 0 Hz first
    zero_hz: Array  # (window, cell): the complex value at 0 Hz


def steps(decibels: float) -> int:
    return round(decibels * DB)


def at_least(levels: Array, least: int) -> Array:
    """In place. NumPy compares int16 in vectors only with another array."""
    return np.maximum(levels, np.full(levels.shape[1:], least, np.int16), out=levels)


def doppler_spectra(dwells: Windows, dwell: Dwell, state: State) -> Spectra:
    """Transform under a Hann taper, and take out the receiver's DC offset."""
    iq, valid = dwells.cut(dwells.iq), dwells.valid
    if faulty := not valid.all():
        iq, valid = iq[valid.any(axis=1)], valid[valid.any(axis=1)]
    if dwell.presummed > 1:
        iq = iq.reshape(len(iq), -1, dwell.presummed, *iq.shape[2:]).sum(axis=2, dtype=np.float32)
    if "scale" not in state:  # so that the levels' error does not depend on the unit of the samples
        state["scale"] = np.array(1 / (iq[0][:, valid[0]].std(axis=0, dtype=float).mean() or 1))
    levels, slow, beside = _transform(iq, dwell.pooled, float(state["scale"]))
    if faulty:
        stand_ins = _stand_ins(valid)
        levels, slow, beside = levels[stand_ins], slow[stand_ins], beside[stand_ins]
    shared = _shared_offsets(slow[..., 0], state)[:, None]
    own = _own_offsets(slow[..., 0] - shared, windows_in(_OFFSET_S, dwells), state)
    slow -= (shared + own)[..., None] * _CONSTANT
    for fine, pool in enumerate((_SLOW_BINS + dwell.pooled // 2) // dwell.pooled):
        beside[..., pool] += slow.real[..., fine] ** 2 + slow.imag[..., fine] ** 2
    levels[..., _SLOW_BINS] = beside.view(np.int32) >> 16
    return Spectra(levels, slow[..., 0])


def _transform(iq: Array, pooled: int, scale: float) -> tuple[Array, Array, Array]:
    """(window, pulse, cell, I/Q) -> levels, the transform's slow bins, and the spectrum's without them.

    The work is done on tiles (pulse, window and cell), so that rows are long however few the cells.
    """
    count, length, cells, _ = iq.shape
    levels = np.empty((count, cells, length // pooled), np.int16)
    slow, beside = np.empty((count, cells, 3), np.complex64), np.zeros((count, cells, 3), np.float32)
    series = max(_TILE_SAMPLES // length, 16)
    tile_cells, tile_windows = math.ceil(cells / math.ceil(cells / series)), max(series // cells, 1)
    for window in range(0, count, tile_windows):
        for cell in range(0, cells, tile_cells):
            at = slice(window, window + tile_windows), slice(cell, cell + tile_cells)
            part = iq[at[0], :, at[1]].reshape(len(iq[at[0]]), length, -1)
            if len(part) > 1:  # each pulse's cells move as one item
                part = part.view(f"V{part[0, 0].nbytes}").T.copy().view(iq.dtype)
            tile = part.reshape(length, -1).astype(np.float32)
            tile *= _taper(*tile.shape, scale)
            spectra = np.empty((*levels[at].shape[:2], length), np.complex64)
            doppler_transform(tile.view(np.complex64), out=spectra.reshape(-1, length).T)
            slow[at] = spectra.take(_SLOW_BINS, axis=-1)
            squares = np.square(spectra.view(np.float32), out=spectra.view(np.float32))
            power = squares[..., 0::2] + squares[..., 1::2]
            if pooled > 1:
                power[..., _SLOW_BINS] = 0
                centred = np.roll(power, pooled // 2, axis=-1)
                power = np.asarray(sum(centred[..., fine::pooled] for fine in range(pooled)))
                beside[at] = power[..., _SLOW_BINS]
            np.right_shift(power.view(np.int32), 16, out=levels[at], casting="unsafe")
    return levels, slow, beside


def _stand_ins(valid: Array) -> tuple[Array, Array]:
    """An index into (window, cell) that deals each window's sound cells out to its faulty ones."""
    windows, cells = np.arange(len(valid))[:, None], np.arange(valid.shape[1])
    sound_first = np.argsort(~valid, axis=1, kind="stable")
    return windows, np.where(valid, cells, sound_first[windows, cells % valid.sum(axis=1, keepdims=True)])


def _shared_offsets(zero_hz: Array, state: State) -> Array:
    """Complex (window, cell) -> (window,): what the cells share, which a floating target does not move.

    Neighbours are averaged first, so that what differs from cell to cell is left. Few cells are made up for
    by more windows.
    """
    cells = sampled_cells(zero_hz.shape[1])
    pairs = zero_hz.take(cells, axis=1) + zero_hz.take(cells - 1, axis=1)
    ordered = np.sort(pairs[..., None].view(np.float32), axis=1)
    medians = (ordered[:, len(cells) // 2 - 1] + ordered[:, len(cells) // 2]).view(np.complex64) / 4
    if (span := 2 * SAMPLED_CELLS // zero_hz.shape[1]) <= 1:
        return medians[:, 0]
    totals, counts = recent_sum(np.hstack([medians, np.ones_like(medians)]), span, state, "offsets").T
    return (totals / counts).astype(np.complex64)


def _own_offsets(zero_hz: Array, span: int, state: State) -> Array:
    """Complex (window, cell) -> each cell's running mean, up to the size that is usual among the cells.

    What is far greater is land, and is left so that it can be recognised.
    """
    counts = state.get("offset_count", 0) + np.arange(1, len(zero_hz) + 1)[:, None]
    state["offset_count"] = counts[-1, :]
    sums = recent_sum(zero_hz, span, state, "own_offsets").astype(np.complex64)
    means = sums * (1 / counts.clip(span / 4, span)).astype(np.float32)
    sizes = np.abs(means)
    quartiles = np.sort(sizes.take(sampled_cells(sizes.shape[1]), axis=1))[:, SAMPLED_CELLS // 4, None]
    return means * np.fmin(_OFFSET_QUARTILES * quartiles / sizes, 1)


@lru_cache(maxsize=8)
def _taper(length: int, columns: int, scale: float) -> Array:
    """Written out for every column, because NumPy multiplies that twice as fast."""
    return np.repeat((np.hanning(length + 1)[:-1, None] * scale).astype(np.float32), columns, axis=1)

"""Each cell's Doppler spectrum over a dwell."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array
from edgerad_sea.doppler import doppler_transform
from edgerad_sea.trackbefore.dwell import Dwell

_TILE_SAMPLES = 2**15  # what is transformed at once, so that it stays in the cache


class Spectra(NamedTuple):
    """Both are (window, cell, bin), with 0 Hz first."""

    transforms: Array  # complex, with `dwell.pooled` bins for each of the amplitudes'
    amplitudes: Array


def doppler_spectra(iq: Array, offsets: Array, dwell: Dwell) -> Spectra:
    """Transform (window, pulse, cell, I/Q), less each window's complex offset, under a sine taper.

    The work is done on tiles (pulse, window and cell) that fit the cache, so that rows are long however
    few the cells.
    """
    if dwell.presummed > 1:
        runs = iq.reshape(len(iq), -1, dwell.presummed, *iq.shape[2:])
        iq, offsets = runs.sum(axis=2, dtype=np.float32), offsets * dwell.presummed
    count, length, cells, _ = iq.shape
    transforms = np.empty((count, cells, dwell.bins * dwell.pooled), np.complex64)
    amplitudes = np.empty((count, cells, dwell.bins), np.float32)
    series = max(_TILE_SAMPLES // length, 16)
    tile_cells = math.ceil(cells / math.ceil(cells / series))
    tile_windows = max(series // cells, 1)
    tile = None
    for cell in range(0, cells, tile_cells):
        for window in range(0, count, tile_windows):
            at = slice(window, window + tile_windows), slice(cell, cell + tile_cells)
            part = iq[at[0], :, at[1]]
            if tile is None or tile.shape != part.shape:
                tile = _Tile(part, transforms.shape[-1])
            transforms[at] = transformed = tile.transform(part, offsets[at[0]])
            pool_amplitudes(transformed, dwell.pooled, amplitudes[at])
    return Spectra(transforms, amplitudes)


def subtract_constants(spectra: Spectra, rows: Array, zero_hz: Array, dwell: Dwell) -> None:
    """In the marked (window, cell), take out the constant signal whose 0 Hz bin is `zero_hz`."""
    shape = _constant_spectrum(dwell.pulses // dwell.presummed, spectra.transforms.shape[-1])
    cleaned = spectra.transforms[rows]
    cleaned -= zero_hz[rows, None] * shape
    spectra.transforms[rows] = cleaned
    spectra.amplitudes[rows] = pool_amplitudes(cleaned, dwell.pooled)


def pool_amplitudes(transforms: Array, pooled: int, out: Array | None = None) -> Array:
    """The magnitudes of (..., bin), summed in runs of `pooled` of which the first is centred on 0 Hz."""
    if pooled == 1:
        return np.abs(transforms, out=out)
    centred = np.roll(np.abs(transforms), pooled // 2, axis=-1)
    sums = np.add(centred[..., 0::pooled], centred[..., 1::pooled], out=out)
    for fine in range(2, pooled):
        sums += centred[..., fine::pooled]
    return sums


def discount(whitened: Array, expected: Array) -> Array:
    """Divide by what is expected where that is above clutter's 1, but leave no hole below clutter's level."""
    return np.maximum(whitened / np.maximum(expected, 1), np.minimum(whitened, 1))


def line_values(spectra: Spectra, windows: Array, cells: Array, bins: Array) -> Array:
    """(..., value): the complex transform in and beside these bins, which holds nearly all of a line."""
    width = spectra.transforms.shape[-1]
    pooled = width // spectra.amplitudes.shape[-1]
    around = bins[..., None] * pooled + np.arange(-(pooled // 2) - 1, pooled // 2 + 2)
    return spectra.transforms.take(
        ((windows * spectra.transforms.shape[1] + cells) * width)[..., None] + around % width
    )


def power(values: Array) -> Array:
    """The sum of |value|**2 along the last axis."""
    parts = values.view(np.float32)
    return np.einsum("...v,...v->...", parts, parts, dtype=np.float64)


class _Tile:
    """Working memory for parts (window, pulse, cell, I/Q) of one shape."""

    def __init__(self, part: Array, bins: int) -> None:
        self.shape = count, length, cells, _ = part.shape
        self._pulse = np.dtype((np.void, 2 * cells * part.itemsize))  # moves a pulse's cells as one item
        self._counts = np.empty((length, count * cells * 2), part.dtype)
        self._padded = np.zeros((bins, count * cells), np.complex64)
        self._tapered = self._padded[:length].view(np.float32)
        self._taper = _taper(*self._tapered.shape)
        self._transformed = np.empty((count * cells, bins), np.complex64)

    def transform(self, part: Array, offsets: Array) -> Array:
        count, length, cells, _ = self.shape
        pulses, tapered = part.reshape(count, length, -1), self._tapered
        if count > 1:
            self._counts.view(self._pulse)[:] = pulses.view(self._pulse)[..., 0].T
        tapered[:] = self._counts if count > 1 else pulses[0]
        self._padded[:length] -= offsets.repeat(cells) if count > 1 else offsets[0]
        tapered *= self._taper
        doppler_transform(self._padded, axis=0, out=self._transformed.T)
        return self._transformed.reshape(count, cells, -1)


@lru_cache(maxsize=8)
def _taper(length: int, columns: int) -> Array:
    """A sine taper, written out for every column because NumPy multiplies that twice as fast."""
    taper = np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)
    return np.repeat(taper[:, None], columns, axis=1)


@lru_cache(maxsize=8)
def _constant_spectrum(length: int, bins: int) -> Array:
    """The transform of a constant, scaled to 1 at 0 Hz."""
    transform = np.fft.fft(_taper(length, 1)[:, 0], bins)
    return (transform / transform[0]).astype(np.complex64)

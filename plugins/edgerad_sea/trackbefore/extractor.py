"""The extractor of recipe `sea`: each cell's Doppler spectrum against the sea's usual one."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edgerad import Array, Extractor, Windows, option
from edgerad_sea.doppler import doppler_transform
from edgerad_sea.receiver import dc_offset
from edgerad_sea.trackbefore.dwell import Dwell, as_dwells, dwell_of
from edgerad_sea.trackbefore.neighbourhoods import windows_in
from edgerad_sea.trackbefore.whitening import whiten

_OFFSET_MEMORY_S = 8.0
_OFFSET_STRIDE = 7  # clutter stays alike for several pulses, so these tell the offset as well as all do
_TILE_SAMPLES = 2**15


@dataclass(kw_only=True)
class WhitenedSpectrum(Extractor[Windows]):
    """For each Doppler bin, 0 Hz first, log(1 + amplitude / the sea's usual amplitude there)."""

    name = "whitened-spectrum"
    tasks = ("sea",)
    batch_samples = 2**20
    prf_ratio = 4.0

    memory_s: float = option(20.0, "How long the usual spectrum remembers", minimum=1, maximum=3600)

    def extract(self, frames: Windows) -> Array:
        sparse = frames.cut(frames.iq)[:, ::_OFFSET_STRIDE].astype(np.float32).view(np.complex64)[..., 0]
        offsets = dc_offset(sparse, frames.valid, windows_in(_OFFSET_MEMORY_S, frames), self.state)
        dwell = dwell_of(frames)
        dwells = as_dwells(frames, dwell.pulses, self.state)
        spectra = amplitude_spectra(dwells.cut(dwells.iq), offsets, dwell)
        whiten(spectra, dwells, self.memory_s, self.state)
        if dwell.pulses > frames.length:
            spectra[~dwells.valid] = np.nan
        return spectra


def amplitude_spectra(iq: Array, offsets: Array, dwell: Dwell) -> Array:
    """(window, pulse, cell, I/Q) less each window's offset -> (window, cell, bin).

    The work is done on tiles (pulse, window and cell) that fit the cache, so that rows are long however
    few the cells.
    """
    count, length, cells, _ = iq.shape
    spectra = np.empty((count, cells, dwell.bins), np.float32)
    series = max(_TILE_SAMPLES // length, 16)
    tile_cells = math.ceil(cells / math.ceil(cells / series))
    tile_windows = max(series // tile_cells, 1)
    offset_rows = np.repeat(offsets[:, None], tile_cells, axis=1)
    tile = None
    for cell in range(0, cells, tile_cells):
        for window in range(0, count, tile_windows):
            rows, columns = slice(window, window + tile_windows), slice(cell, cell + tile_cells)
            part = iq[rows, :, columns]
            if tile is None or tile.shape != part.shape:
                tile = _Tile(part, dwell)
            tile.transform(part, offset_rows[rows, : part.shape[2]], spectra[rows, columns])
    return spectra


class _Tile:
    """Working memory for parts (window, pulse, cell, I/Q) of one shape."""

    def __init__(self, part: Array, dwell: Dwell) -> None:
        self.shape = count, length, cells, _ = part.shape
        self._pooled = dwell.pooled
        self._pulse = np.dtype((np.void, 2 * cells * part.itemsize))  # moves a pulse's cells as one item
        self._counts = np.empty((length, count * cells * 2), part.dtype)
        self._padded = np.zeros((dwell.bins * dwell.pooled, count * cells), np.complex64)
        self._tapered = self._padded[:length].view(np.float32)
        self._taper = _taper(*self._tapered.shape)
        self._transformed = np.empty(self._padded.shape[::-1], np.complex64)

    def transform(self, part: Array, offsets: Array, out: Array) -> None:
        count, length, cells, _ = self.shape
        pulses, tapered = part.reshape(count, length, -1), self._tapered
        if count > 1:
            self._counts.view(self._pulse)[:] = pulses.view(self._pulse)[..., 0].T
        tapered[:] = self._counts if count > 1 else pulses[0]
        tapered -= offsets.ravel().view(np.float32)
        tapered *= self._taper
        doppler_transform(self._padded, axis=0, out=self._transformed.T)
        _pool_amplitudes(self._transformed.reshape(count, cells, -1), self._pooled, out)


def _pool_amplitudes(transformed: Array, pooled: int, out: Array) -> None:
    if pooled == 1:
        np.abs(transformed, out=out)
        return
    centred = np.roll(np.abs(transformed), pooled // 2, axis=-1)
    np.add(centred[..., 0::pooled], centred[..., 1::pooled], out=out)
    for fine in range(2, pooled):
        out += centred[..., fine::pooled]


@lru_cache(maxsize=8)
def _taper(length: int, columns: int) -> Array:
    """A sine taper, written out for every column because NumPy multiplies that twice as fast."""
    taper = np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)
    return np.repeat(taper[:, None], columns, axis=1)

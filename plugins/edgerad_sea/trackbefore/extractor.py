"""The extractor of recipe `sea`: each cell's Doppler spectrum against the sea's usual one."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edgerad import Array, Extractor, WindowGrid, Windows, option
from edgerad_sea.doppler import doppler_transform
from edgerad_sea.receiver import dc_offset
from edgerad_sea.trackbefore.neighbourhoods import windows_in
from edgerad_sea.trackbefore.whitening import whiten

BLOCK_BINS = 16  # the graph works on blocks of this many bins, so a spectrum holds whole blocks
_MOST_BINS = 1024
_COHERENT_S = 0.128  # a rocking target's line is about 8 Hz wide, so finer bins only split it
_OFFSET_MEMORY_S = 4.0
_TILE_SAMPLES = 2**15


@dataclass(kw_only=True)
class WhitenedSpectrum(Extractor[Windows]):
    """For each Doppler bin, 0 Hz first, log(1 + amplitude / the sea's usual amplitude there)."""

    name = "whitened-spectrum"
    tasks = ("sea",)
    batch_samples = 2**19
    prf_ratio = 4.0

    memory_s: float = option(20.0, "how long the usual spectrum remembers", minimum=1, maximum=3600)

    def extract(self, frames: Windows) -> Array:
        pulses = frames.cut(frames.samples)
        offset = dc_offset(pulses, frames.valid, windows_in(_OFFSET_MEMORY_S, frames), self.state)
        spectra = amplitude_spectra(pulses, offset, *spectrum_shape(frames))
        whiten(spectra, frames, self.memory_s, self.state)
        # The 1 fills in speckle's deep nulls, which say nothing about a target.
        spectra += 1
        return np.log(spectra, out=spectra)


def spectrum_shape(grid: WindowGrid) -> tuple[int, int]:
    """The bins of a spectrum, and how many of the transform's finer bins each one pools."""
    coherent_pulses = max(_COHERENT_S * grid.radar.prf_hz, 4 * BLOCK_BINS)
    pooled = max(int(grid.length / coherent_pulses), math.ceil(grid.length / _MOST_BINS))
    return math.ceil(grid.length / pooled / BLOCK_BINS) * BLOCK_BINS, pooled


def amplitude_spectra(pulses: Array, offset: Array, bins: int, pooled: int) -> Array:
    """(window, pulse, cell) less each window's offset -> (window, cell, bin), in tiles that fit the cache."""
    count, length, cells = pulses.shape
    spectra = np.empty((count, cells, bins), np.float32)
    tile_cells = math.ceil(cells / math.ceil(cells * length / _TILE_SAMPLES))
    tile_windows = min(max(_TILE_SAMPLES // (tile_cells * length), 1), count)
    for cell in range(0, cells, tile_cells):
        columns, width = slice(cell, cell + tile_cells), min(tile_cells, cells - cell)
        taper = _taper(length, width)
        padded = np.zeros((tile_windows, bins * pooled, width), np.complex64)
        transformed = np.empty((tile_windows, width, bins * pooled), np.complex64)
        for window in range(0, count, tile_windows):
            rows, height = slice(window, window + tile_windows), min(tile_windows, count - window)
            tapered = padded[:height, :length]
            np.subtract(pulses[rows, :, columns], offset[rows, None, None], out=tapered)
            tapered.view(np.float32)[...] *= taper
            doppler_transform(padded[:height], axis=1, out=transformed[:height].swapaxes(1, 2))
            _pool_amplitudes(transformed[:height], pooled, spectra[rows, columns])
    return spectra


def _pool_amplitudes(transformed: Array, pooled: int, out: Array) -> None:
    if pooled == 1:
        np.abs(transformed, out=out)
        return
    centred = np.roll(np.abs(transformed), pooled // 2, axis=-1)
    np.add(centred[..., 0::pooled], centred[..., 1::pooled], out=out)
    for fine in range(2, pooled):
        out += centred[..., fine::pooled]


@lru_cache(maxsize=8)
def _taper(length: int, cells: int) -> Array:
    """A sine taper, written out for I and Q of every cell because NumPy broadcasts short rows slowly."""
    taper = np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)
    return np.repeat(taper[:, None], 2 * cells, axis=1)

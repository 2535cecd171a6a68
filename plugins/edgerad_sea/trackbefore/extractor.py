"""The extractor of recipe `sea`: each cell's Doppler spectrum against the sea's usual one."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgerad import Array, Extractor, WindowGrid, Windows, option
from edgerad_sea.approximate import log_in_place
from edgerad_sea.receiver import dc_offset, sampled_cells, window_means
from edgerad_sea.trackbefore import common_mode
from edgerad_sea.trackbefore.calm_sea import discount_calm_sea
from edgerad_sea.trackbefore.dwell import as_dwells, dwell_of
from edgerad_sea.trackbefore.images import discount_images
from edgerad_sea.trackbefore.land import discount_cover, remove_fixed_echoes
from edgerad_sea.trackbefore.neighbourhoods import scale_groups, windows_in
from edgerad_sea.trackbefore.spectra import doppler_spectra
from edgerad_sea.trackbefore.whitening import groups_of, usual_spectra

_OFFSET_MEMORY_S = 8.0  # the slow part of the DC offset is a mean over this long
_OFFSET_SAMPLES = 18  # clutter stays alike for several pulses, so this many of a window's tell its mean
_CACHED_VALUES = 2**16  # the amplitudes whose logarithms are taken at once, so that they stay in the cache
_LINE_OVER_PEAK = 1.5  # a line's whole power over that in its highest bin, on average


class _Peaks(NamedTuple):
    """The highest bin of each whitened spectrum. All are (window, cell)."""

    bins: Array
    heights: Array
    strengths: Array  # the line's power over the usual power; NaN where no usual spectrum is known
    land_strengths: Array  # the land's power over the usual power; 0 at sea


@dataclass(kw_only=True)
class WhitenedSpectrum(Extractor[Windows]):
    """For each Doppler bin, 0 Hz first, log(1 + amplitude / the sea's usual amplitude there).

    What the radar, land and strong echoes add is taken out. It also measures `strength_db`, the power of
    each cell's plainest line over that of the usual sea and noise, and likewise `land_db`, NaN at sea.
    """

    name = "whitened-spectrum"
    tasks = ("sea",)
    version, oldest_version = 2, 1
    batch_samples = 2**20
    prf_ratio = math.inf

    memory_s: float = option(
        20.0, "The seconds over which the sea's usual spectrum is averaged", minimum=1, maximum=3600
    )

    def extract(self, frames: Windows) -> Array:
        dwell = dwell_of(frames)
        dwells = as_dwells(frames, dwell.pulses, self.state)
        offsets, sample = self._offsets(frames)
        spectra = doppler_spectra(dwells.cut(dwells.iq), offsets, dwell)
        amplitudes = spectra.amplitudes
        gains = common_mode.noise_levels(amplitudes, dwells.valid, sample)
        land = remove_fixed_echoes(spectra, gains, sample, dwells, self.state)
        peaks = self._whiten(amplitudes, gains, land, dwells)
        discount_images(spectra, peaks.bins, peaks.heights, dwells, self.state)
        _compress(amplitudes)
        amplitudes[~dwells.valid | np.isnan(peaks.strengths)] = np.nan
        frames.measured["strength_db"] = _decibels(peaks.strengths)
        frames.measured["land_db"] = _decibels(peaks.land_strengths)
        return amplitudes

    def _offsets(self, frames: Windows) -> tuple[Array, common_mode.Sample]:
        """The slow part of the DC offset, cheapest to remove before the FFT, and the cells that tell it."""
        cells = sampled_cells(frames)
        stride = max(frames.length // _OFFSET_SAMPLES, 1) | 1
        counts = frames.cut(frames.iq)[:, ::stride].take(cells, axis=2)
        sparse = counts.astype(np.float32).view(np.complex64)[..., 0]
        quiet = common_mode.quiet_cells(sparse, frames.valid[:, cells])
        span = windows_in(_OFFSET_MEMORY_S, frames)
        return dc_offset(window_means(sparse), quiet, span, self.state), common_mode.Sample(cells, quiet)

    def _whiten(self, amplitudes: Array, gains: Array, land: Array, grid: WindowGrid) -> _Peaks:
        """Divide in place by the usual spectrum, and by what is in every cell."""
        groups, voting = groups_of(grid), grid.valid & (land == 0)
        peaks = _Peaks(np.zeros(land.shape, np.intp), *np.full((3, *land.shape), np.nan, np.float32))
        first_bins = np.arange(grid.cell_count) * amplitudes.shape[-1]
        for rows, usual in usual_spectra(amplitudes, gains, voting, grid, self.memory_s, self.state):
            spectra, factors = amplitudes[rows], 1 / gains[rows, None, None]
            spectra *= usual.whitener
            if grid.cell_count >= common_mode.FEWEST_CELLS:
                levels = common_mode.shared_levels(spectra, factors / usual.whitened, voting[rows], groups)
                least = np.maximum(usual.whitened, 1)
                factors = factors / common_mode.excess(levels, least, grid, self.state)
            scale_groups(spectra, factors, groups)
            discount_calm_sea(spectra, usual, grid)
            discount_cover(spectra, land[rows], usual.whitener, grid)
            peaks.bins[rows] = bins = spectra.argmax(axis=-1)
            peaks.heights[rows] = heights = np.take_along_axis(spectra, bins[..., None], axis=-1)[..., 0]
            unwhitened = heights / usual.whitener.take(first_bins + bins)
            peaks.strengths[rows] = _LINE_OVER_PEAK * unwhitened**2 / usual.power
            peaks.land_strengths[rows] = land[rows] ** 2 / usual.power
        return peaks


def _decibels(ratios: Array) -> Array:
    """NaN for 0."""
    return np.where(ratios > 0, log_in_place(ratios.copy()) * np.float32(10 / np.log(10)), np.float32(np.nan))


def _compress(whitened: Array) -> None:
    """log(1 + x) in place. The 1 fills in speckle's deep nulls, which say nothing about a target."""
    values = whitened.reshape(-1)
    for first in range(0, len(values), _CACHED_VALUES):
        part = values[first : first + _CACHED_VALUES]
        part += 1
        log_in_place(part)

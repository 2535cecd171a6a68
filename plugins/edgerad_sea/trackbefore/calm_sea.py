"""A calm sea is so narrow in Doppler that it looks like a line, and so do the radar's copies of it.

Its I/Q mirror, sidebands and harmonics all swell and fade with the line itself. So each cell's own line
says how strong they are in that window, and they are discounted by that much. The price is that a target
at the sea's own speed must be stronger than the sea.
"""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.trackbefore.dwell import resolution_m_s
from edgerad_sea.trackbefore.spectra import discount
from edgerad_sea.trackbefore.whitening import Usual, groups_of, noise_level

_NOISE_POWER = 1.5  # usual power up to this many times the floor's is noise, which does not swell
_LEAST_SHARE = 0.85  # of the clutter's power: a line with less is a spur beside an ordinary sea
_DRIFT_BINS = 2  # how far a copy may have drifted from its usual place
_MOST_DRIFT_GAIN = 1.8  # bounds what that allowance adds on the steep sides of a line
_MARGIN = 0.75  # times the expected level: what passes it still has to pass clutter's speckle
_OWN_BINS, _MOST_SWELL = 4, 4.0  # this near the line, a greater swell may be a target, and is left to show
# At a coarser resolution than this any sea is a line, spikes and all, so both of those bounds widen.
_FINE_M_S = 0.15


def discount_calm_sea(whitened: Array, usual: Usual, grid: WindowGrid) -> None:
    """Alter (window, cell, bin) in the groups whose usual spectrum peaks in a line."""
    coarseness = max(resolution_m_s(grid) / _FINE_M_S, 1)
    for group in np.flatnonzero(usual.narrowness):
        levels, spectra = usual.levels[group], whitened[:, groups_of(grid).cells[group]]
        bins = np.arange(len(levels))
        apart = np.abs((bins - levels.argmax() + len(bins) // 2) % len(bins) - len(bins) // 2)
        amplitudes = np.exp(levels - noise_level(levels[None])[0])
        clutter = np.sqrt(np.maximum(amplitudes**2 - _NOISE_POWER, 0))
        if np.sum(clutter[apart <= _OWN_BINS] ** 2) <= _LEAST_SHARE * np.sum(clutter**2):
            continue
        drifted = clutter[(bins + np.arange(-_DRIFT_BINS, _DRIFT_BINS + 1)[:, None]) % len(bins)].max(axis=0)
        gains = np.minimum(drifted / amplitudes, _MOST_DRIFT_GAIN * coarseness**2)
        expected = usual.narrowness[group] * _MARGIN * gains * usual.whitened[group]
        limits = _MOST_SWELL * coarseness * np.maximum(gains / _MOST_DRIFT_GAIN, 1)
        limits[apart > _OWN_BINS] = np.inf

        line = [spectra[..., at, None] / usual.whitened[group, at] for at in np.flatnonzero(apart <= 1)]
        swell = np.sqrt(sum(part**2 for part in line) / len(line))
        spectra[:] = discount(spectra, np.minimum(swell * expected, limits))

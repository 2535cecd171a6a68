"""The equations of the paper's six features (section 2).

Arrays are float32 (pulse, series) or (bin, series), where a series is one window of one cell, so that
each step runs along contiguous memory. Entropies are in bits: nats differ by a constant factor.
RAA, RDPH and RVE are completed in `reference.py`, which divides by the reference cells.
"""

import numpy as np

from edgerad import Array
from edgerad_sea.approximate import log2
from edgerad_sea.columns import mean, total
from edgerad_sea.paper.entropy import entropy, sliding_entropy

FLOOR = np.float32(1e-18)  # keeps a logarithm finite; float32 still holds its square


def magnitude(values: Array) -> Array:
    """|x|, never zero."""
    amplitude = np.abs(values)
    amplitude += FLOOR
    return amplitude


def average_amplitude(amplitude: Array) -> Array:
    """The numerator of RAA, equation 1."""
    return mean(amplitude)


def relative_peak_height(amplitude: Array) -> Array:
    """RPH, equation 2: the peak over the mean of the window's other amplitudes."""
    peak = amplitude.max(axis=0)
    others = np.maximum(total(amplitude) - peak, peak * 1e-6)
    return peak / (others / (len(amplitude) - 1))


def time_entropy_mean(amplitude: Array, width: int, step: int) -> Array:
    """TEM, equation 4: the mean of the amplitude's sliding entropies."""
    return mean(sliding_entropy(amplitude, log2(amplitude), width, step))


def doppler_peak_height(spectrum: Array, neighbour_bins: Array) -> Array:
    """DPH, equations 6 and 7: the peak over the mean of the bins at these offsets from it."""
    peak, bins = spectrum.max(axis=0), np.arange(len(spectrum), dtype=np.int16)
    peak_bin = ((spectrum == peak) * bins[:, None]).max(axis=0)  # argmax is slow along this axis
    series = spectrum.shape[1]
    neighbours = spectrum.take((peak_bin + neighbour_bins[:, None]) * series + np.arange(series), mode="wrap")
    return peak / mean(neighbours)


def vector_entropy(spectrum: Array, log_spectrum: Array) -> Array:
    """VE, equation 9: the entropy of the whole amplitude spectrum."""
    return entropy(spectrum, log_spectrum)


def spectral_entropy_variance(spectrum: Array, log_spectrum: Array, width: int, step: int) -> Array:
    """SOFE, equation 11: the variance of the energy spectrum's sliding entropies."""
    entropies = sliding_entropy(spectrum**2, 2 * log_spectrum, width, step)
    return mean((entropies - mean(entropies)) ** 2)

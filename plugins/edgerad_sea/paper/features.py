"""The equations of the paper's six features (section 2).

Arrays are float32 (pulse, series) or (bin, series), where a series is one window of one cell, so that
each step runs along contiguous memory. Entropies are in bits: nats differ by a constant factor, and
take longer. RAA, RDPH and RVE are completed by `reference.relative_to_neighbours`.
"""

import numpy as np

from edgerad import Array
from edgerad_sea.columns import highest, peak_row, total
from edgerad_sea.paper.entropy import entropy

FLOOR = np.float32(1e-18)  # keeps a logarithm finite; float32 still holds its square


def magnitude(values: Array, out: Array | None = None) -> Array:
    """|x|, never zero."""
    result = np.abs(values, out=out)
    result += FLOOR
    return result


def average_amplitude(amplitude: Array) -> Array:
    """The numerator of RAA, equation 1."""
    return total(amplitude) / len(amplitude)


def relative_peak_height(amplitude: Array, average: Array) -> Array:
    """RPH, equation 2: the peak over the mean of the window's other amplitudes."""
    peak, length = highest(amplitude), len(amplitude)
    return peak * (length - 1) / np.maximum(average * length - peak, peak * 1e-6)


def time_entropy_mean(entropies: Array) -> Array:
    """TEM, equation 4: the mean of the amplitude's sliding entropies."""
    return total(entropies) / len(entropies)


def doppler_peak_height(spectrum: Array, neighbour_bins: Array) -> Array:
    """DPH, equations 6 and 7: the peak over the mean of the bins at these offsets from it."""
    series_count = spectrum.shape[1]
    position = peak_row(spectrum) * series_count + np.arange(series_count)
    peak = spectrum.take(position)
    neighbours = spectrum.take(position + series_count * neighbour_bins[:, None], mode="wrap")
    return peak * len(neighbours) / total(neighbours)


def vector_entropy(spectrum: Array, log_energy: Array) -> Array:
    """VE, equation 9: the entropy of the whole amplitude spectrum, which it overwrites."""
    amplitude_sum = total(spectrum)
    spectrum *= log_energy
    return entropy(amplitude_sum, total(spectrum) / 2)


def spectral_entropy_variance(entropies: Array) -> Array:
    """SOFE, equation 11: the variance of the energy spectrum's sliding entropies, which it overwrites."""
    mean = total(entropies) / len(entropies)
    return total(np.square(entropies, out=entropies)) / len(entropies) - mean**2

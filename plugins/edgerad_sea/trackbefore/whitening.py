"""The sea's usual Doppler spectrum near each cell, which the extractor divides out."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, median_over_cells
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, renewal_s, stretches, windows_in

GROUP_CELLS = 32
_SAMPLES_A_RENEWAL = 8
_OUTVOTING_CELLS = 4
_LINE_FREE_BINS = 9
# Some of the sea's hump stays in. It tells the network clutter from noise, and a cell whose hump has
# moved no longer shows a false line where the usual one meets the noise.
_HUMP_LEFT, _SMOOTH_BINS = 0.17, 2.0
_CACHED_VALUES = 2**17
_SILENCE = np.float32(1e-20)


def whiten(spectra: Array, grid: WindowGrid, memory_s: float, state: State) -> None:
    """Turn amplitude spectra, (window, cell, bin), into log(1 + amplitude / usual amplitude), in place.

    Each cell keeps a running mean of its log spectrum, and the usual spectrum is the median of those
    in its group. A target is outvoted, so it is never learned, however long it stays.
    """
    valid = grid.valid
    if "age" not in state:
        first = int(valid.any(axis=1).argmax()) if valid.any() else len(valid)
        spectra[:first] = np.nan
        spectra, valid = spectra[first:], valid[first:]
        if not len(spectra):
            return
        state["age"] = np.array(0)
        state["mean_log"] = np.zeros(spectra.shape[1:], np.float32)
        state["samples"] = np.zeros((grid.cell_count, 1), np.float32)

    age, every_s = int(state["age"]), renewal_s(grid) / _SAMPLES_A_RENEWAL
    every, memory = windows_in(every_s, grid), max(memory_s / every_s, 1)
    for stretch, renews in stretches(age, len(spectra), every * _SAMPLES_A_RENEWAL):
        first = stretch.start
        if renews:
            _remember(spectra[first], valid[first], memory, state)
            state["whitener"] = np.exp(-_usual_log_spectra(state))
            first += 1
        for row in range(first + -(age + first) % every, stretch.stop, every):
            _remember(spectra[row], valid[row], memory, state)
        _compress(spectra[stretch], state["whitener"])
    state["age"] = np.array(age + len(spectra))


def _compress(spectra: Array, whitener: Array) -> None:
    """The 1 fills in speckle's deep nulls, which say nothing about a target."""
    step = max(_CACHED_VALUES // whitener.size, 1)
    for first in range(0, len(spectra), step):
        part = spectra[first : first + step]
        part *= whitener
        part += 1
        np.log(part, out=part)


def _remember(spectrum: Array, valid: Array, memory: float, state: State) -> None:
    """Move the running mean of each valid cell towards one window's log spectrum, (cell, bin)."""
    counted = valid[:, None]
    state["samples"] = samples = np.minimum(state["samples"] + counted, memory)
    change = np.log(spectrum + _SILENCE)
    change -= state["mean_log"]
    change *= counted / np.maximum(samples, 1)
    state["mean_log"] += change


def _usual_log_spectra(state: State) -> Array:
    """(cell, bin). A group that has had no valid cell yet borrows from the whole swath."""
    mean_log, known = state["mean_log"], state["samples"][:, 0] > 0
    groups = cell_groups(len(mean_log), GROUP_CELLS)
    voters = known[groups.members]
    usual = median_over_cells(mean_log[groups.members].swapaxes(1, 2), voters[:, None])
    votes = voters.sum(axis=1)
    if votes.min() < _OUTVOTING_CELLS:
        usual[votes == 0] = median_over_cells(mean_log.T, known)
        few = votes < _OUTVOTING_CELLS
        usual[few] = _without_lines(usual[few])
    return (usual - _HUMP_LEFT * _hump(usual))[groups.of_cell]


def _hump(log_spectra: Array) -> Array:
    """The smooth rise of each spectrum above its noise floor."""
    bins = log_spectra.shape[1]
    return log_spectra @ _smoother(bins) - np.sort(log_spectra)[:, bins // 5, None]


@lru_cache(maxsize=8)
def _smoother(bins: int) -> Array:
    apart = (np.arange(bins) - np.arange(bins)[:, None] + bins // 2) % bins - bins // 2
    weights = np.exp(-0.5 * (apart / _SMOOTH_BINS) ** 2) * (np.abs(apart) < 4 * _SMOOTH_BINS)
    return (weights / weights[0].sum()).astype(np.float32)


def _without_lines(log_spectra: Array) -> Array:
    """A running median along Doppler: where too few cells can outvote a target, its neighbouring bins do."""
    padded = np.pad(log_spectra, ((0, 0), (_LINE_FREE_BINS // 2,) * 2), mode="wrap")
    return np.median(sliding_window_view(padded, _LINE_FREE_BINS, axis=1), axis=-1)

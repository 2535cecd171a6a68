"""What is in every cell at once is the radar or the weather: gain, offset, spurs, rain setting in.

Each is measured across the cells of a window, so it is followed however suddenly it changes.
"""

from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, median_over_cells
from edgerad_sea.trackbefore.neighbourhoods import Groups, higher_neighbour, windows_in

_QUIET_RATIO = 50.0  # a cell that varies this many times more than the quietest, in power, may be land
_BANDS = 8  # the spectrum is cut into this many, and the quietest is taken as noise
FEWEST_CELLS = 8  # with fewer, a target or two could pass for something that is everywhere
_STEP_DEVIATIONS = 4.5  # times the cells' scatter over the root of their number: an offset beyond chance
_BLOCKS = 4  # something is everywhere in a group if it is in each of this many parts of it
_RAYLEIGH_MEAN = 1.18  # of speckle's amplitude, over its geometric mean
_AVERAGING_S = 0.5  # of the shared levels
# How far above its usual level a bin may be everywhere, on average or in one window, and be left alone.
_LASTING_EXCESS, _SUDDEN_EXCESS = 1.1, 2.0
_SPUR_BINS, _SPUR_CONTRAST = 3, 1.3  # an excess this many times that of the bins this far off is narrow


class Sample(NamedTuple):
    """The cells from which gain and offset are estimated."""

    cells: Array  # their numbers
    quiet: Array  # (window, sampled cell): True for those that tell the offset


def quiet_cells(samples: Array, valid: Array) -> Array:
    """Complex (window, pulse, cell) -> (window, cell): valid cells that vary little more than the quietest.

    Only these tell the offset, as land may fill most of the swath.
    """
    parts = (samples - samples[:, samples.shape[1] // 2, None]).view(np.float32)
    sums = np.ones(parts.shape[1], np.float32) @ np.square(parts, out=parts)
    variation = np.where(valid, sums[:, 0::2] + sums[:, 1::2], np.float32(np.inf))
    return valid & (variation <= _QUIET_RATIO * variation.min(axis=1, keepdims=True))


def noise_levels(amplitudes: Array, valid: Array, sample: Sample) -> Array:
    """(window, cell, bin) -> (window,): the noise's amplitude, which follows the receiver's gain."""
    some = amplitudes.take(sample.cells, axis=1)
    width = some.shape[-1] // _BANDS
    bands = some.reshape(len(some), -1, width) @ np.full(width, 1 / width, np.float32)
    quietest = np.ascontiguousarray(bands.reshape(len(some), -1, _BANDS).transpose(2, 0, 1)).min(axis=0)
    levels = median_over_cells(quietest, valid[:, sample.cells])
    return np.where(levels > 0, levels, np.float32(1))


def shared_offsets(zero_hz: Array, sample: Sample) -> Array:
    """(window, cell) -> (window,): the median of the quiet sampled cells' complex values; 0 if too few."""
    values, quiet = zero_hz[:, sample.cells], sample.quiet
    real, imaginary = median_over_cells(np.stack([values.real, values.imag]), quiet)
    return np.where(quiet.sum(axis=1) >= FEWEST_CELLS, real + 1j * imaginary, np.complex64(0))


def beyond_chance(offsets: Array, residuals: Array, sample: Sample) -> Array:
    """(window,): whether each offset is real, given what is left at 0 Hz, (window, cell), without it."""
    scatter = median_over_cells(np.abs(residuals[:, sample.cells]), sample.quiet)
    return np.abs(offsets) * np.sqrt(sample.quiet.sum(axis=1)) > _STEP_DEVIATIONS * scatter


def shared_levels(whitened: Array, scales: Array, voting: Array, groups: Groups) -> Array:
    """(window, cell, bin) -> (window, group, bin): the level that a bin reaches all over each group.

    Times `scales`, the usual level is 1. The level is the group's mean, but at most the cube of the least
    of its blocks' means, so a target in some blocks does not count and rain in all of them counts in full.
    A group beside it must agree, as a ship's range sidelobes may fill one group. It is 0 where too few
    blocks hold a cell that votes.
    """
    count, cells, bins = whitened.shape
    size = groups.members.shape[1] // _BLOCKS
    members = groups.members[:, : _BLOCKS * size]
    if members.size != cells and len(members) > 1:
        whitened, voting = whitened[:, members.ravel()], voting[:, members.ravel()]
    votes = voting[:, : members.size].reshape(count, -1, 1, size).astype(np.float32)
    voters = votes.sum(axis=-1, keepdims=True)
    means = (votes / np.maximum(voters, 1)) @ whitened[:, : members.size].reshape(count, -1, size, bins)
    means, empty = means.reshape(count, -1, _BLOCKS, bins), voters.reshape(count, -1, _BLOCKS) == 0
    means *= scales[:, :, None]
    blocks = np.maximum(_BLOCKS - empty.sum(axis=-1, keepdims=True, dtype=np.float32), 1)
    overall = means.sum(axis=2) / (_RAYLEIGH_MEAN * blocks)
    if empty.any():
        means[empty] = np.inf
        means[empty.sum(axis=-1) > _BLOCKS // 2] = 0
    least = means.min(axis=2)
    least = np.minimum(least, higher_neighbour(least))
    return np.minimum(overall, least * np.maximum(least, 1) ** 2)


def excess(levels: Array, least: Array, grid: WindowGrid, state: State) -> Array:
    """What to divide by, at least 1, where shared levels (window, group, bin) are above the usual 1.

    A broad excess below `least`, (group, bin), is left, as the sea swells in many cells at once.
    """
    span = windows_in(_AVERAGING_S, grid)
    if "levels" not in state:
        state["levels"] = np.ones((span, *levels.shape[1:]), np.float32)
    history = np.concatenate([state["levels"], levels])
    state["levels"] = history[-span:].copy()
    lasting = levels.copy()
    for first in range(1, span):
        lasting += history[first : first + len(levels)]
    lasting *= np.float32(1 / (span * _LASTING_EXCESS))
    np.maximum(lasting, levels * np.float32(1 / _SUDDEN_EXCESS), out=lasting)
    beside = np.maximum(np.roll(lasting, _SPUR_BINS, axis=-1), np.roll(lasting, -_SPUR_BINS, axis=-1))
    least = np.clip(beside * np.float32(_SPUR_CONTRAST), 1, least)
    return np.where(lasting > least, lasting, np.float32(1))

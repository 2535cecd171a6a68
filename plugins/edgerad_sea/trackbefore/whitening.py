"""The sea's usual Doppler spectrum near each cell, which the extractor divides out.

Each cell keeps a running mean of its log spectrum, and the usual spectrum is the median of those in its
group. A target is outvoted, so it is never learned, however long it stays. Levels here are natural
logarithms of amplitude, so 1 is 8.7 dB, in units of the receiver's noise.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.approximate import exp_in_place, log_in_place
from edgerad_sea.receiver import State, median_over_cells
from edgerad_sea.trackbefore.neighbourhoods import (
    Groups,
    cell_groups,
    cell_m,
    higher_neighbour,
    renewal_s,
    stretches,
    windows_in,
)

_GROUP_M = 240.0  # a group of cells is at least this long, so that a ship does not fill half of it
_FEWEST_IN_GROUP, _MOST_IN_GROUP = 32, 128
_SAMPLES_A_RENEWAL = 8  # the windows that join the running means between two renewals
_BANDS = 4  # a cell's own noise level is that of the quietest of this many parts of its spectrum
_OUTVOTING_CELLS = 4  # the median of fewer cells may be a target's
_LINE_FREE_BINS = 9  # a running median this wide removes a line
_PEAK_BINS = 15  # what stands out from a running median this wide looks like a line to the network
_BROAD_PEAK, _NARROW_PEAK = 1.1, 1.7  # a sea whose peak stands out this far begins to be a line, and is one
# A lower peak is a line too, if it stands out this far and by this share of all its rise above the noise.
_FAINT_PEAK, _FAINT_SHARE = 0.25, 0.65
_LOCAL_LEVEL = 0.5  # the most that a line in a group's usual spectrum may be above the next group's
_EDGE_LEVEL = 0.7  # clutter on one side of a cell that is this far above the group's is an edge
_EDGE_RAMP = 0.5  # this much higher still, it is followed in full
# This share of the sea's rise above the noise is left in the spectrum. It tells the network clutter from
# noise, and a cell whose sea has shifted in Doppler shows no false line where the usual one meets the noise.
_SEA_LEFT = 0.17
_SMOOTH_BINS = 2.0  # the width of the Gaussian that smooths that rise
# With too few cells to vote, a line in all of them may be a target or a calm sea.
_DOUBTFUL_PEAK = 0.8  # the height of such a line
_FEWEST_SAMPLES = 6  # in a running mean, before its peaks mean anything
_TRUSTED_S = 600.0  # a line that appears within this long of a sea without one is a target
_MEAN_OVER_GEOMETRIC = 1.78  # of speckle's power, exp(Euler's constant): the levels are means of logs
_SILENCE = np.float32(1e-20)  # added to amplitudes, so that 0 has a logarithm


class Usual(NamedTuple):
    """The sea as it has been lately."""

    whitener: Array  # (cell, bin): what to multiply amplitudes by
    power: Array  # (cell,): of sea and noise together; NaN while sea and target cannot be told apart
    levels: Array  # (group, bin): the usual log spectrum
    whitened: Array  # (group, bin): the amplitude that it has after whitening
    narrowness: Array  # (group,): from 0 to 1, how much it looks like a line


def groups_of(grid: WindowGrid) -> Groups:
    size = min(max(round(_GROUP_M / cell_m(grid)), _FEWEST_IN_GROUP), _MOST_IN_GROUP)
    return cell_groups(grid.cell_count, size)


def usual_spectra(
    amplitudes: Array, gains: Array, voting: Array, grid: WindowGrid, memory_s: float, state: State
) -> Iterator[tuple[slice, Usual]]:
    """Learn from amplitudes, (window, cell, bin), and yield each run of windows with its usual spectrum.

    Only the (window, cell) marked in `voting` shape it. Windows before the first valid one are passed over.
    """
    valid, start = grid.valid, 0
    if "age" not in state:
        start = int(np.r_[valid.any(axis=1), True].argmax())
        if start == grid.count:
            return
        state["age"], state["trusted_until"] = np.array(0), np.array(-1)
        state["mean_log"] = np.zeros(amplitudes.shape[1:], np.float32)
        state["samples"] = np.zeros((grid.cell_count, 1), np.float32)

    age, every_s = int(state["age"]), renewal_s(grid) / _SAMPLES_A_RENEWAL
    every, memory = windows_in(every_s, grid), max(memory_s / every_s, 1)
    for stretch, renews in stretches(age, grid.count - start, every * _SAMPLES_A_RENEWAL):
        first, stop = start + stretch.start, start + stretch.stop
        next_row = first
        if renews:
            _remember(amplitudes[first] / gains[first], valid[first], memory, state)
            usual = _renewed(voting[first], age + stretch.start, grid, state)
            state.update({f"usual_{name}": value for name, value in usual._asdict().items()})
            next_row += 1
        for row in range(next_row + (start - age - next_row) % every, stop, every):
            _remember(amplitudes[row] / gains[row], valid[row], memory, state)
        yield slice(first, stop), Usual(*(state[f"usual_{name}"] for name in Usual._fields))
    state["age"] = np.array(age + grid.count - start)


def noise_level(levels: Array) -> Array:
    """(group, bin) -> (group, 1): the floor of each log spectrum."""
    return np.sort(levels)[:, levels.shape[1] // 5, None]


def _remember(spectrum: Array, valid: Array, memory: float, state: State) -> None:
    """Move the running mean of each valid cell towards one window's log spectrum, (cell, bin)."""
    counted = valid[:, None]
    state["samples"] = samples = np.minimum(state["samples"] + counted, memory)
    spectrum += _SILENCE
    change = log_in_place(spectrum)
    change -= state["mean_log"]
    change *= counted / np.maximum(samples, 1)
    state["mean_log"] += change


def _renewed(voting: Array, age: int, grid: WindowGrid, state: State) -> Usual:
    """Each cell is set against its own noise first, as a receiver's gain may vary with range."""
    groups, known = groups_of(grid), state["samples"][:, 0] > 0
    floors = state["mean_log"].reshape(grid.cell_count, _BANDS, -1).mean(axis=-1).min(axis=-1, keepdims=True)
    if not known.all():
        floors[~known] = np.median(floors[known])
    shapes = state["mean_log"] - floors
    voting = known & voting if (known & voting).any() else known
    levels = _medians(shapes, voting, groups.members)
    few = voting[groups.members].sum(axis=1) < _OUTVOTING_CELLS
    if few.any():
        levels[few] = median_over_cells(shapes.T, voting)
    if voting.sum() < _OUTVOTING_CELLS:
        levels = _running_median(levels, _LINE_FREE_BINS)
    beside = higher_neighbour(levels) + _LOCAL_LEVEL
    local = (levels > beside).any(axis=1)  # a line that fills one group alone is a ship with its sidelobes
    if local.any():
        broad = _running_median(levels[local], _PEAK_BINS) + _LOCAL_LEVEL
        levels[local] = np.minimum(levels[local], np.maximum(beside[local], broad))
    if voting.sum() >= _OUTVOTING_CELLS or _one_is_free_of_lines(shapes[voting], state["samples"][voting]):
        state["trusted_until"] = np.array(age + windows_in(_TRUSTED_S, grid))

    left = _SEA_LEFT * (levels @ _smoother(levels.shape[1]) - noise_level(levels))
    log_whitener = (left - levels)[groups.of_cell] - floors
    if grid.cell_count >= _FEWEST_IN_GROUP:
        cells, rise = _edges(shapes, voting, levels, groups)
        log_whitener[cells] -= (1 - _SEA_LEFT) * rise
    whitener = exp_in_place(np.clip(log_whitener, -60, 60, out=log_whitener))
    power = _MEAN_OVER_GEOMETRIC * np.exp(2 * levels).sum(axis=1)[groups.of_cell] * np.exp(2 * floors[:, 0])
    if age > state["trusted_until"]:
        power[:] = np.nan
    return Usual(whitener, power, levels, np.exp(left), _narrowness(levels, state["samples"].max()))


def _narrowness(levels: Array, samples: float) -> Array:
    """(group, bin) -> (group,): 0 for a sea that is broad in Doppler, up to 1 for one that is a line."""
    around = levels.argmax(axis=1)[:, None] + np.arange(_PEAK_BINS) - _PEAK_BINS // 2
    near_peak = np.sort(np.take_along_axis(levels, around % levels.shape[1], axis=1))
    peak, median = near_peak[:, -1], near_peak[:, _PEAK_BINS // 2]
    height = peak - median
    faint_line = (height > _FAINT_PEAK) & (height > _FAINT_SHARE * (peak - noise_level(levels)[:, 0]))
    faint_line &= samples >= _FEWEST_SAMPLES
    return np.clip((height - _BROAD_PEAK) / (_NARROW_PEAK - _BROAD_PEAK), faint_line, 1)


def _medians(shapes: Array, voting: Array, members: Array) -> Array:
    """(group, bin), given each group's cell numbers."""
    return median_over_cells(shapes[members].swapaxes(1, 2), voting[members][:, None])


def _one_is_free_of_lines(shapes: Array, samples: Array) -> bool:
    smooth = (np.roll(shapes, 1, axis=1) + 2 * shapes + np.roll(shapes, -1, axis=1)) / 4
    peaks = (smooth - _running_median(shapes, _PEAK_BINS)).max(axis=1)
    return bool(((peaks < _DOUBTFUL_PEAK) & (samples[:, 0] >= _FEWEST_SAMPLES)).any())


def _edges(shapes: Array, voting: Array, levels: Array, groups: Groups) -> tuple[Array, Array]:
    """The cells whose clutter on one side is far above their group's, and by how much, (cell, bin).

    This is greatest-of CFAR. At the edge of the sea or of a shower, most of a group may hold only noise.
    """
    halves = cell_groups(len(shapes), groups.members.shape[1] // 2).members
    after = np.searchsorted(halves[:, halves.shape[1] // 2], np.arange(len(shapes)), "right")
    either = np.clip([after - 1, after], 0, len(halves) - 1)  # (side, cell): the nearest halves of groups
    some = slice(None, None, _LINE_FREE_BINS // 2)  # enough bins to show anything broad
    rise = np.fmax(*_medians(shapes[:, some], voting, halves)[either]) - levels[groups.of_cell, some]
    cells = np.flatnonzero((rise > _EDGE_LEVEL).any(axis=1))
    if not len(cells):
        return cells, shapes[cells]
    needed, either = np.unique(either[:, cells], return_inverse=True)
    few = voting[halves[needed]].sum(axis=1, keepdims=True) < _OUTVOTING_CELLS
    sides = np.where(few, np.float32(0), _medians(shapes, voting, halves[needed]))
    sides = _running_median(sides, _PEAK_BINS)  # or a long ship would be learned
    rise = np.maximum(sides[either.reshape(2, -1)].max(axis=0) - levels[groups.of_cell[cells]], 0)
    return cells, rise * np.clip((rise.max(axis=1, keepdims=True) - _EDGE_LEVEL) / _EDGE_RAMP, 0, 1)


@lru_cache(maxsize=8)
def _smoother(bins: int) -> Array:
    apart = (np.arange(bins) - np.arange(bins)[:, None] + bins // 2) % bins - bins // 2
    weights = np.exp(-0.5 * (apart / _SMOOTH_BINS) ** 2) * (np.abs(apart) < 4 * _SMOOTH_BINS)
    return (weights / weights[0].sum()).astype(np.float32)


def _running_median(levels: Array, width: int) -> Array:
    """Along Doppler, which wraps round."""
    bins = levels.shape[1]
    around = (np.arange(bins)[:, None] + np.arange(width) - width // 2) % bins
    return np.sort(levels[:, around])[..., width // 2]

"""The quick part of the map of interference, which is measured in each window.

An artefact has a structure that a boat lacks. It comes into every cell at once, or it follows a strong echo
at a fixed level, or it keeps its phase. Levels are (window, cell, bin).
"""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_mean, recent_sum
from edgerad_sea.trackbefore.dwell import bin_m_s, new_share
from edgerad_sea.trackbefore.neighbourhoods import (
    LATELY_S,
    MOMENT_S,
    OUTVOTING_CELLS,
    cell_groups,
    sampled_cells,
    windows_in,
)
from edgerad_sea.trackbefore.spectra import DB, at_least, steps

_PARTS = 4  # of the swath, and of a spectrum: each is judged by the quietest
CHANCE_DB = 2.0  # a mean level over many cells and a moment may rise this far by chance
_SPECKLE_DB = 4.0  # one bin may pass what it follows by this much
PLAIN_DB = 10.0  # one echo stands out from another by this much
SWELL = 4  # clutter may swell by this many times its own height, ...
_MOST_SWELL_DB, MOST_SPIKE_DB = 15.0, 27.0  # ...up to this, and the sea's spikes up to that
SPIKE_M_S = 0.5  # how far a spike's speed may be from the sea's
_DOPPLER_LEAK_DB = 30.0  # an echo's mirror and sidebands are about this far below it, or further
_RANGE_LEAK_DB, _LEAK_CELLS = 17.0, 16  # likewise its range sidelobes, which reach at least this far
_STEADY_COSINE = 0.45  # of the turn of a fixed echo's phase in a moment, on average lately
LINE_BINS = 4  # a target's line reaches no further from its middle, even as it rocks
COVER_BINS = np.arange(-LINE_BINS, LINE_BINS + 1)  # nor does the wind-blown cover of land
_COVER_FALL_DB = 9.0  # that falls by this with each bin after the first


def swath_levels(levels: Array) -> Array:
    """(..., cell, bin) -> (..., part, bin): the mean level in each part of the swath."""
    cells = sampled_cells(levels.shape[-2]).reshape(_PARTS, -1).T
    shares = levels.take(cells, axis=-2)
    shares >>= len(cells).bit_length() - 1  # divides by their number, which is a power of two
    return shares.sum(axis=-3, dtype=np.int16)


def noise_floor(levels: Array) -> Array:
    """(..., bin) -> (...): the mean level of the quietest part of each spectrum."""
    bands = levels.reshape(*levels.shape[:-1], _PARTS, -1)
    return np.einsum("...b->...", bands, dtype=np.float32).min(axis=-1) / bands.shape[-1]


def is_coarse(grid: WindowGrid) -> bool:
    """In bins so wide, the sea's spikes are lines too."""
    return 2 * bin_m_s(grid) > SPIKE_M_S


def most_swell(grid: WindowGrid) -> int:
    return steps(MOST_SPIKE_DB if is_coarse(grid) else _MOST_SWELL_DB)


def swell(heights: Array, grid: WindowGrid) -> Array:
    """Clutter is stronger in some cells than in others. This is the margin for a line of each height."""
    return heights.clip(0, most_swell(grid) // SWELL) * SWELL


def common_rise(rises: Array, grid: WindowGrid, state: State) -> Array:
    """(window, part, bin) -> (window, bin): what has come into every part, as a spur or rain does.

    It counts from a little below CHANCE_DB, and from twice that at once.
    """
    lower, upper = np.minimum(rises[:, :2], rises[:, 2:]), np.maximum(rises[:, :2], rises[:, 2:])
    rise = np.minimum(lower.max(axis=1), upper.min(axis=1))  # the second lowest
    if grid.cell_count < 2 * OUTVOTING_CELLS:
        return np.zeros_like(rise)
    span = windows_in(MOMENT_S, grid)
    earlier = state["rises"] if "rises" in state else np.zeros((span, rise.shape[1]), np.int16)
    series = np.concatenate([earlier, rise // span])
    state["rises"] = series[-span:].copy()
    lasting = sum(series[first : first + len(rise)] for first in range(1, span + 1))
    rise = np.maximum(lasting, rise - steps(CHANCE_DB))
    return np.minimum(rise, SWELL * rise.clip(0, 2**12) - (SWELL - 1) * steps(CHANCE_DB)).clip(0, 2**13)


def is_new_sea(heights: Array, grid: WindowGrid, state: State) -> Array:
    """(window,): where the swath's peak over its noise has leapt, as when a transmitter is switched on."""
    if grid.cell_count < 2 * OUTVOTING_CELLS:
        return np.zeros(len(heights), bool)
    heights = np.trunc(heights)  # whole steps, whose sums are exact
    lately = recent_mean(heights[:, None], windows_in(LATELY_S, grid), state, "heights")[:, 0]
    return heights > lately + steps(PLAIN_DB)


def keeps_its_phase(zero_hz: Array, afresh: Array, grid: WindowGrid, state: State) -> Array:
    """Complex (window, cell) -> where the echo is fixed. Anything afloat soon moves by a wavelength.

    In the first window, and in a new sea, all is taken as fixed, so that land has no time to start a track.
    """
    lag = max(min(windows_in(MOMENT_S, grid), round(MOMENT_S / grid.hop_s)), round(1 / new_share(grid)))
    phasors, begun = zero_hz * (1 / np.abs(zero_hz)), "phasors" in state
    phasors = np.concatenate([state["phasors"] if begun else phasors[:1].repeat(lag, axis=0), phasors])
    state["phasors"] = phasors[-lag:].copy()
    votes = (phasors[lag:] * phasors[:-lag].conj()).real - np.float32(_STEADY_COSINE)
    votes[np.isnan(votes)] = votes[: int(not begun)] = 0
    votes[afresh] = 1
    tallies = recent_sum((votes * 2**15).astype(np.int32), windows_in(LATELY_S, grid), state, "steady")
    return _without_gaps((tallies >= 0) | afresh[:, None])


def is_land(levels: Array, swath: Array, steady: Array) -> Array:
    """(window, cell): the fixed echoes that stand out from the other cells'."""
    return _without_gaps(steady & (levels[..., 0] > swath[..., :1].min(axis=1) + steps(PLAIN_DB)))


def _without_gaps(fixed: Array) -> Array:
    """In one cell of a coast the fixed echoes may cancel, and leave only its cover."""
    fixed[:, 1:-1] |= fixed[:, :-2] & fixed[:, 2:]
    return fixed


def rise_margins(rise: Array, grid: WindowGrid) -> Array:
    """(window, bin): the swell of what is narrow in a rise. The network can tell rain from a line."""
    wrapped = np.concatenate([rise[:, -LINE_BINS:], rise, rise[:, :LINE_BINS]], axis=1)
    return swell(rise - (wrapped[:, : -2 * LINE_BINS] + wrapped[:, 2 * LINE_BINS :]) // 2, grid)


def leakage(levels: Array, strongest: Array, steady: Array) -> Array:
    """The most that could come to each place from the echoes of its cell, and of its bin in cells nearby."""
    at = firsts_of(levels)[steady][:, None] + COVER_BINS % levels.shape[-1]
    fixed = levels.take(at)
    levels.put(at, 0)  # a fixed echo's sidelobes are fixed too, and are recognised as such
    leaked = _sidelobes(levels)
    levels.put(at, fixed)
    np.maximum(leaked, strongest[..., None] - steps(_DOPPLER_LEAK_DB), out=leaked)
    if len(at):
        cover = (_SPECKLE_DB - _COVER_FALL_DB * np.maximum(np.abs(COVER_BINS) - 1, 0)) * DB
        leaked.put(at, np.maximum(leaked.take(at), fixed[:, LINE_BINS, None] + cover.astype(np.int16)))
    return leaked


def _sidelobes(levels: Array) -> Array:
    """Range sidelobes come in rows, so a line that has no like two or three cells away is none."""
    blocks = cell_groups(levels.shape[1], _LEAK_CELLS)
    highest = levels.take(blocks.members.T, axis=1).max(axis=1) - steps(PLAIN_DB)
    nearby = highest.copy()
    np.maximum(nearby[:, 1:], highest[:, :-1], out=nearby[:, 1:])
    np.maximum(nearby[:, :-1], highest[:, 1:], out=nearby[:, :-1])
    limits = nearby.take(blocks.of_cell, axis=1)
    # How far each place is below the limit. Unsigned, what is too strong for a sidelobe is farthest of all.
    below = (limits - levels).view(np.uint16)
    pairs = np.minimum(below[:, 1:], below[:, :-1])
    below[:, :3], below[:, 3:] = 2**16 - 1, pairs[:, :-2]
    np.minimum(below[:, :-3], pairs[:, 2:], out=below[:, :-3])
    least = steps(_RANGE_LEAK_DB - PLAIN_DB + _SPECKLE_DB)
    limits -= at_least(below.view(np.int16), least)
    limits += steps(_SPECKLE_DB)
    return limits


def firsts_of(values: Array) -> Array:
    """(window, cell): where each spectrum begins in the flattened (window, cell, bin)."""
    return np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])

"""The quick part of the map of interference, which is measured in each window.

An artefact has a structure that a boat lacks. It comes into every cell at once, or it follows a strong echo
at a fixed level, or it keeps its phase. Levels are (window, cell, bin).
"""

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore.dwell import bin_m_s, new_share
from edgerad_sea.trackbefore.neighbourhoods import cell_groups, sampled_cells, windows_in
from edgerad_sea.trackbefore.spectra import DB, steps

_PARTS = 4  # of the swath, and of a spectrum: each is judged by the quietest
_FEWEST_CELLS = 8  # with fewer, a target or two could pass for something that is everywhere
# A rise in every cell may be chance up to this height: on average over this time, or again as much at once.
_CHANCE_DB, _LASTING_S = 2.0, 0.5
_SWELL, _MOST_SWELL_DB = 5, 15.0  # a line of clutter may swell by this many times its height, up to this
_COARSE_M_S, _COARSE_SWELL_DB = 0.25, 26.0  # in wider bins than this the sea's spikes are lines too
_DOPPLER_LEAK_DB = 30.0  # an echo's mirror and sidebands are about this far below it, or further
_RANGE_LEAK_DB, _LEAK_CELLS = 17.0, 16  # likewise its range sidelobes, which reach at least this far
_SOURCE_DB = 10.0  # what is within this of the strongest echo is no sidelobe
_SIDELOBE_DB = 5.0  # a sidelobe is at most this far above the others, two or three cells away
# A fixed echo's phase turns so little in this time that its cosine is above this, on average over that time.
_TURN_S, _STEADY_COSINE, _STEADY_S = 0.3, 0.45, 2.0
LINE_BINS = 4  # a target's line reaches no further from its middle, even as it rocks
COVER_BINS = np.arange(-LINE_BINS, LINE_BINS + 1)  # wind-blown cover reaches these
_COVER_DB, _COVER_FALL_DB = 3.0, 9.0  # it may pass its echo by this, and falls by this in each further bin

_LAND_DB = 12.0  # land is this far above the quietest part of the swath at 0 Hz, and a cell's offset is not


def swath_levels(levels: Array) -> Array:
    """(..., cell, bin) -> (..., part, bin): the mean level in each part of the swath."""
    cells = sampled_cells(levels.shape[-2]).reshape(_PARTS, -1).T
    return (levels.take(cells, axis=-2) // len(cells)).sum(axis=-3, dtype=np.int16)


def noise_floor(levels: Array) -> Array:
    """(..., bin) -> (...): the mean level of the quietest part of each spectrum."""
    bands = levels.reshape(*levels.shape[:-1], _PARTS, -1)
    return np.einsum("...b->...", bands, dtype=np.float32).min(axis=-1) / bands.shape[-1]


def is_coarse(grid: WindowGrid) -> bool:
    return bin_m_s(grid) > _COARSE_M_S


def most_swell(grid: WindowGrid) -> int:
    return steps(_COARSE_SWELL_DB if is_coarse(grid) else _MOST_SWELL_DB)


def swell(heights: Array, grid: WindowGrid) -> Array:
    """Clutter is stronger in some cells than in others. This is the margin for a line of each height."""
    return heights.clip(0, most_swell(grid) // _SWELL) * _SWELL


def common_rise(rises: Array, grid: WindowGrid, state: State) -> Array:
    """(window, part, bin) -> (window, bin): what has come into every part, as a spur or rain does."""
    lower, upper = np.minimum(rises[:, :2], rises[:, 2:]), np.maximum(rises[:, :2], rises[:, 2:])
    rise = np.minimum(lower.max(axis=1), upper.min(axis=1))  # the second lowest
    if grid.cell_count < _FEWEST_CELLS:
        return np.zeros_like(rise)
    span = windows_in(_LASTING_S, grid)
    earlier = state["rises"] if "rises" in state else np.zeros((span, rise.shape[1]), np.int16)
    series = np.concatenate([earlier, rise // span])
    state["rises"] = series[-span:].copy()
    lasting = sum(series[first : first + len(rise)] for first in range(1, span + 1))
    rise = np.maximum(lasting, rise - steps(_CHANCE_DB))
    return np.minimum(rise, rise.clip(0, 2**12) * 4 - steps(_CHANCE_DB) * 3).clip(0, 2**13)


def keeps_its_phase(zero_hz: Array, grid: WindowGrid, state: State) -> Array:
    """Complex (window, cell) -> where the echo is fixed. Anything afloat soon moves by a wavelength.

    Until there are windows to compare, all is taken as fixed, so that land has no time to start a track.
    """
    lag = max(windows_in(_TURN_S, grid), round(1 / new_share(grid)))
    earlier = state["phasors"] if "phasors" in state else np.full((lag, grid.cell_count), np.nan, "c8")
    phasors = np.concatenate([earlier, zero_hz * (1 / np.abs(zero_hz))])
    state["phasors"] = phasors[-lag:].copy()
    votes = (phasors[lag:] * phasors[:-lag].conj()).real - np.float32(_STEADY_COSINE)
    votes[np.isnan(votes)] = 0
    tallies = recent_sum((votes * 2**15).astype(np.int32), windows_in(_STEADY_S, grid), state, "steady")
    return _without_gaps(tallies >= 0)


def is_land(levels: Array, swath: Array, steady: Array) -> Array:
    """(window, cell): the fixed echoes that stand out from the other cells'."""
    return _without_gaps(steady & (levels[..., 0] > swath[..., :1].min(axis=1) + steps(_LAND_DB)))


def _without_gaps(fixed: Array) -> Array:
    """In one cell of a coast the fixed echoes may cancel, and leave only its cover."""
    fixed[:, 1:-1] |= fixed[:, :-2] & fixed[:, 2:]
    return fixed


def rise_margins(rise: Array, grid: WindowGrid) -> Array:
    """(window, bin): the swell of what is narrow in a rise. The network can tell rain from a line."""
    beside = (np.arange(rise.shape[1]) + np.array([[-LINE_BINS], [LINE_BINS]])) % rise.shape[1]
    return swell(rise - rise.take(beside, axis=1).sum(axis=1, dtype=np.int16) // 2, grid)


def leakage(levels: Array, strongest: Array, steady: Array) -> Array:
    """The most that could come to each place from the echoes of its cell, and of its bin in cells nearby."""
    at = firsts_of(levels)[steady][:, None] + COVER_BINS % levels.shape[-1]
    fixed = levels.take(at)
    levels.put(at, 0)  # a fixed echo's sidelobes are fixed too, and are recognised as such
    leaked = _sidelobes(levels)
    levels.put(at, fixed)
    np.maximum(leaked, strongest[..., None] - steps(_DOPPLER_LEAK_DB), out=leaked)
    if len(at):
        cover = (_COVER_DB - _COVER_FALL_DB * np.maximum(np.abs(COVER_BINS) - 1, 0)) * DB
        leaked.put(at, np.maximum(leaked.take(at), fixed[:, LINE_BINS, None] + cover.astype(np.int16)))
    return leaked


def _sidelobes(levels: Array) -> Array:
    """Range sidelobes come in rows, so a line that has no like two or three cells away is none."""
    blocks = cell_groups(levels.shape[1], _LEAK_CELLS)
    highest = levels.take(blocks.members.T, axis=1).max(axis=1) - steps(_SOURCE_DB)
    nearby = highest.copy()
    np.maximum(nearby[:, 1:], highest[:, :-1], out=nearby[:, 1:])
    np.maximum(nearby[:, :-1], highest[:, 1:], out=nearby[:, :-1])
    limits = nearby.take(blocks.of_cell, axis=1)
    # How far each place is below the limit. Unsigned, what is too strong for a sidelobe is farthest of all.
    below = (limits - levels).view(np.uint16)
    pairs = np.minimum(below[:, 1:], below[:, :-1])
    below[:, :3], below[:, 3:] = 2**16 - 1, pairs[:, :-2]
    np.minimum(below[:, :-3], pairs[:, 2:], out=below[:, :-3])
    least = steps(_RANGE_LEAK_DB - _SOURCE_DB + _SIDELOBE_DB)
    limits -= np.maximum(below.view(np.int16), np.full(levels.shape[-1], least, np.int16))
    limits += steps(_SIDELOBE_DB)
    return limits


def firsts_of(values: Array) -> Array:
    """(window, cell): where each spectrum begins in the flattened (window, cell, bin)."""
    return np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])

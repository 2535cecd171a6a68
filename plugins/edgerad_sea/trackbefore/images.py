"""What follows a strong echo at a fixed level is its image, and no target of its own.

In the echo's cell the images are its I/Q mirror, its sidebands and the taper's leakage. In other cells
they are its range sidelobes, which share its Doppler and keep in step with its phase. A second boat at
the same Doppler does not keep in step, as each rocks in its own way.
"""

from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.receiver import State, recent_sum
from edgerad_sea.trackbefore.neighbourhoods import windows_in
from edgerad_sea.trackbefore.spectra import Spectra, discount, line_values, pool_amplitudes, power

# Amplitudes here are whitened, so that clutter's are about 1.
_STRONG = 24.0  # the weakest line whose images could be detected
_BESIDE_BINS = (-6, -5, -4, -3, 3, 4, 5, 6)  # offsets from a line's peak that lie clear of the line
_LINE_CONTRAST = 10.0  # a strong line is this many times higher than the mean of those bins beside it
_VISIBLE = 3.0  # the weakest image that is worth removing
_DYNAMIC_RANGE = 32.0  # nothing this many times weaker than a cell's strongest line is believed
_MIRROR_SHARE = 0.18  # of a line's amplitude: the mirror of 20 degrees of I/Q imbalance
_MIRROR_BINS = 2  # on either side of the mirror's peak
_NEAR_CELLS, _NEAR_SHARE = 16, 0.3  # sidelobes within this many cells may have this share of the amplitude
_FAR_CELLS, _FAR_SHARE = 128, 0.06  # and those within this many, this share
_LEAST_LIKENESS = 0.75  # the correlation of a sidelobe's line with its echo's, over the bins of the line
_MARGIN = 2.0  # a sidelobe is discounted as if it were this many times stronger
_IN_STEP_COSINE = 0.7  # the phase against the echo's has moved by less than 45 degrees in one window
_MEMORY_S = 4.0  # how long phase slips are counted for
_FEWEST_SLIPS, _SLIP_SHARE = 3, 0.4  # a line that has been out of step this often is a target of its own


class _Lines(NamedTuple):
    """Places in the spectra."""

    windows: Array
    cells: Array
    bins: Array

    def where(self, chosen: Array) -> "_Lines":
        return _Lines(*(part[chosen] for part in self))


def discount_images(spectra: Spectra, peak_bins: Array, peaks: Array, grid: WindowGrid, state: State) -> None:
    """Discount images in whitened spectra, given the bin and height of each one's peak, (window, cell)."""
    whitened = spectra.amplitudes
    windows, cells = np.nonzero((peaks > _STRONG) & grid.valid)
    echoes = _Lines(windows, cells, peak_bins[windows, cells])
    echoes = echoes.where(_is_narrow(whitened, echoes, _LINE_CONTRAST))
    if not len(echoes.bins):
        _recent_slips(np.zeros((*grid.faults.shape, 2), np.int16), grid, state)
        state.pop("sources", None)
        return
    echoes = _true_sides(spectra, echoes)
    sources, suspects, ratios = _possible_sidelobes(spectra, _strongest_nearby(whitened, echoes), grid)
    in_step = _keeps_in_step(whitened, sources, suspects, ratios, grid, state)
    if in_step.any():
        _discount_sidelobes(spectra, sources.where(in_step), suspects.where(in_step))
    _discount_in_own_cell(spectra, echoes)


def _is_narrow(whitened: Array, lines: _Lines, contrast: float) -> Array:
    """False for the sea's spikes. They are broad, so their images do not look like lines either."""
    _, cells, width = whitened.shape
    firsts = (lines.windows * cells + lines.cells) * width
    beside = whitened.take(firsts + (lines.bins + np.array(_BESIDE_BINS)[:, None]) % width)
    return whitened.take(firsts + lines.bins) > contrast * sum(beside) / len(beside)


def _true_sides(spectra: Spectra, lines: _Lines) -> _Lines:
    """Whitening can favour a mirror over an echo that lies in the sea's own Doppler. Take the echo."""
    windows, cells, bins = lines
    opposite = -bins % spectra.amplitudes.shape[-1]
    here, there = (power(line_values(spectra, windows, cells, side)) for side in (bins, opposite))
    strong_there = spectra.amplitudes[windows, cells, opposite] > _STRONG / 2
    is_mirror = (here < _MIRROR_SHARE**2 * there) & strong_there
    return _Lines(windows, cells, np.where(is_mirror, opposite, bins))


def _strongest_nearby(whitened: Array, lines: _Lines) -> _Lines:
    """One line for each window, bin and run of _NEAR_CELLS, which bounds the work that follows."""
    places = np.ravel_multi_index((lines.windows, lines.cells // _NEAR_CELLS, lines.bins), whitened.shape)
    return lines.where(_best_of_each(places, whitened[lines]))


def _best_of_each(keys: Array, merits: Array) -> Array:
    """The index of the highest merit for each distinct key."""
    order = np.lexsort((-merits, keys))
    return order[np.diff(keys[order], prepend=-1) != 0]


def _possible_sidelobes(spectra: Spectra, echoes: _Lines, grid: WindowGrid) -> tuple[_Lines, _Lines, Array]:
    """Pairs of an echo and a weaker line at its Doppler in another cell, with their complex ratio.

    Levels are compared before whitening, which differs from one group of cells to the next.
    """
    whitened = spectra.amplitudes
    reach = np.where(whitened[echoes] * _FAR_SHARE > _VISIBLE, _FAR_CELLS, _NEAR_CELLS)
    firsts, stops = np.maximum(echoes.cells - reach, 0), np.minimum(echoes.cells + reach + 1, grid.cell_count)
    echo = np.repeat(np.arange(len(reach)), stops - firsts)
    cells = np.arange(len(echo)) + (stops - np.cumsum(stops - firsts))[echo]
    places = (echoes.windows * grid.cell_count)[echo] + cells
    visible = whitened.take(places * whitened.shape[-1] + echoes.bins[echo]) > _VISIBLE
    visible &= grid.valid.take(places)
    echo, cells = echo[visible], cells[visible]
    narrow = _is_narrow(whitened, echoes.where(echo)._replace(cells=cells), _VISIBLE)
    sources = echoes.where(echo := echo[narrow])
    suspects = sources._replace(cells=cells[narrow])
    theirs, own = line_values(spectra, *echoes), line_values(spectra, *suspects)
    ratios = np.einsum("pv,pv->p", own, (theirs.conj() / power(theirs)[:, None])[echo])
    levels = np.sqrt(power(own) / power(theirs)[echo])
    shares = np.where(np.abs(suspects.cells - sources.cells) <= _NEAR_CELLS, _NEAR_SHARE, _FAR_SHARE)
    is_sidelobe = np.bincount(echo, levels * shares > 1, len(reach)) > 0
    weak = (levels < shares) & (np.abs(ratios) > _LEAST_LIKENESS * levels) & ~is_sidelobe[echo]
    return sources.where(weak), suspects.where(weak), ratios[weak]


def _keeps_in_step(
    whitened: Array, sources: _Lines, suspects: _Lines, ratios: Array, grid: WindowGrid, state: State
) -> Array:
    """For each pair, False once the suspect's cell has shown a phase of its own."""
    if "sources" not in state:
        state["phases"] = np.zeros(grid.cell_count, np.float32)
        state["sources"] = np.full(grid.cell_count, -1)
    phases = np.zeros((grid.count + 1, grid.cell_count), np.float32)
    source_cells = np.full(phases.shape, -1)
    phases[0], source_cells[0] = state["phases"], state["sources"]
    places = suspects.windows * grid.cell_count + suspects.cells
    clearest = _best_of_each(places, whitened[suspects] * whitened[sources])
    now, before = places[clearest] + grid.cell_count, places[clearest]
    phases.flat[now], source_cells.flat[now] = np.angle(ratios[clearest]), sources.cells[clearest]
    state["phases"], state["sources"] = phases[-1], source_cells[-1]

    compared = source_cells.take(now) == source_cells.take(before)
    slipped = compared & (np.cos(phases.take(now) - phases.take(before)) < _IN_STEP_COSINE)
    tally = np.zeros((*grid.faults.shape, 2), np.int16)
    tally.reshape(-1, 2)[before] = np.stack([compared, slipped], axis=1)
    comparisons, slips = _recent_slips(tally, grid, state).reshape(-1, 2)[places].T
    return (slips < _FEWEST_SLIPS) | (slips < _SLIP_SHARE * comparisons)


def _recent_slips(tally: Array, grid: WindowGrid, state: State) -> Array:
    """(window, cell, comparisons or slips) -> their sums over the last few seconds."""
    return recent_sum(tally, windows_in(_MEMORY_S, grid), state, "slips")


def _discount_sidelobes(spectra: Spectra, sources: _Lines, sidelobes: _Lines) -> None:
    """A sidelobe is expected to be a scaled copy of its echo's spectrum. A cell may hold several."""
    whitened, pairs = spectra.amplitudes, np.arange(len(sources.bins))
    rows = whitened.reshape(-1, whitened.shape[-1])
    pooled = spectra.transforms.shape[-1] // whitened.shape[-1]
    theirs, own = (pool_amplitudes(spectra.transforms[lines[:2]], pooled) for lines in (sources, sidelobes))
    scales = _MARGIN * own[pairs, sources.bins] / theirs[pairs, sources.bins]
    expected = scales[:, None] * theirs * whitened[sidelobes[:2]] / np.maximum(own, np.float32(1e-30))
    places = sidelobes.windows * whitened.shape[1] + sidelobes.cells
    order = np.argsort(places)
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    places = places[order[starts]]
    rows[places] = discount(rows[places], np.maximum.reduceat(expected[order], starts))


def _discount_in_own_cell(spectra: Spectra, echoes: _Lines) -> None:
    """Leave each strong echo as a clean line, of a height that the network has been trained on."""
    whitened, (windows, cells, bins) = spectra.amplitudes, echoes
    rows, width = whitened[windows, cells], whitened.shape[-1]
    expected = np.repeat(whitened[echoes][:, None] / _DYNAMIC_RANGE, width, axis=1)
    mirror = (np.arange(-_MIRROR_BINS, _MIRROR_BINS + 1) - bins[:, None]) % width
    here, there = (power(line_values(spectra, windows, cells, side)) for side in (bins, -bins % width))
    apart = np.minimum(2 * bins % width, -2 * bins % width) > 2 * _MIRROR_BINS
    seen = np.flatnonzero(apart & (there < _MIRROR_SHARE**2 * here))[:, None]
    expected[seen, mirror[seen[:, 0]]] = rows[seen, mirror[seen[:, 0]]]
    whitened[windows, cells] = discount(rows, expected)

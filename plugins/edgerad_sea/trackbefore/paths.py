"""Integration of evidence along every path that a target could take through range and Doppler.

This is a Shiryaev-Roberts recursion over (cell, Doppler state), for any number of targets. Odds are in
units of the odds that a target is born in a cell within one look, so plain clutter scores near 0.
"""

from functools import lru_cache

import numpy as np

from edgerad import Array, Radar, WindowGrid
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.dwell import dwell_of, wavelength_m
from edgerad_sea.trackbefore.neighbourhoods import recent_area

# The network judges each window alone, but a sea spike lasts for several: its log ratios are tempered.
_WEIGHT = 0.45
_LEAST_EVIDENCE, _MOST_EVIDENCE = -1.2, 2.5  # so that neither one fade nor one flash decides
_STRONG_LOG_RATIO, _STRONG_S = 9.0, 4.0  # a line that clutter hardly ever draws, and how long it counts
_STRONG_AREA, _MOST_DOUBT = 1.2, 0.27
_MOST_LOOKS = 4.0

_SURVIVAL = 0.92
_CERTAIN_ODDS = 4e3  # the most that a state carries forward, which bounds the time to clear
_ROCKING_M_S = 0.38  # how far a target's speed wanders in a second, as a random walk
_LEAST_WANDER = 0.1  # variance in states a window: a line on the border of two states flits between them
_FLOATING_M_S = 0.9  # anything slower may be only rocking, and is not expected in the next cell
_USUAL_CELL_M = 15.0  # where a capture does not say

_LOAN_GROWTH = 2.0  # what a steady loan adds up to in an empty cell, over a few windows
_LEAST_LOAN = 0.005  # even a floating target lends this share, through the skirts of its line
_CLUTTER_ODDS = 3.0  # plain clutter stays under these, and its loans even out


def follow_paths(log_ratios: Array, grid: WindowGrid, state: State) -> tuple[Array, Array]:
    """(window, cell, state) -> the log odds of a target, NaN where unscored, and its likeliest state."""
    unscored = np.isnan(log_ratios[..., 0])
    if "odds" in state and state["odds"].shape != log_ratios.shape[1:]:
        # Windows that never arrived are as wide as the training radar's, which this one may not be.
        if unscored.all():
            log_ratios = np.zeros((len(unscored), *state["odds"].shape), np.float32)
        else:
            del state["odds"]
    share, looks = _pace(grid)
    if looks > 1:
        log_ratios = log_ratios / np.float32(looks)
    if "odds" not in state:  # small shares would take seconds to climb to clutter's level
        start = max(1 - share, 0) * _CLUTTER_ODDS / 2 / log_ratios.shape[2]
        state["odds"] = np.full(log_ratios.shape[1:], start, np.float32)
    carried = state["odds"]
    staying, leaving = _motion(carried.shape[1], grid.hop_s, share, grid.radar)
    odds = _likelihood_ratios(log_ratios, unscored, _doubt(log_ratios, grid, state), share)
    _recurse(odds, carried, staying, leaving, share / carried.shape[1])
    scores = np.log(_less_what_was_lent(odds, leaving))
    scores[unscored] = np.nan
    return scores, odds.argmax(axis=-1)


def doppler_speeds_m_s(states: int, radar: Radar) -> Array:
    """The speed of each Doppler state, positive when range grows; NaN if the carrier is unknown."""
    if radar.wavelength_m is None or states == 1:
        return np.full(states, np.nan)
    return 0.0 - np.fft.fftfreq(states, 1 / radar.prf_hz) * radar.wavelength_m / 2


def _pace(grid: WindowGrid) -> tuple[float, float]:
    """How many new looks a window brings, and how many its log ratios stand for.

    A look is one coherent dwell. Overlapping dwells repeat their evidence, and a pooled one holds several.
    """
    dwell = dwell_of(grid)
    new = min(grid.hop / dwell.pulses, 1.0)
    looks = min(dwell.pooled, _MOST_LOOKS / new)
    return new * looks, looks


def _doubt(log_ratios: Array, grid: WindowGrid, state: State) -> Array:
    """(window, cell): what is taken off the evidence where a strong line was lately seen.

    The network allows for targets too faint to show in clutter, so it never quite says that one has gone.
    A strong one would show.
    """
    strongest = np.take_along_axis(log_ratios, log_ratios.argmax(axis=-1, keepdims=True), axis=-1)[..., 0]
    area = recent_area(strongest - _STRONG_LOG_RATIO, _STRONG_S, grid, state, "strength_totals")
    return _MOST_DOUBT * np.minimum(area / _STRONG_AREA, 1)


def _likelihood_ratios(log_ratios: Array, unscored: Array, doubt: Array, share: float) -> Array:
    """Tempered and bounded. A window without a score counts as an empty one, so a gap raises no alarm."""
    evidence = np.clip(log_ratios, _LEAST_EVIDENCE / _WEIGHT, _MOST_EVIDENCE / _WEIGHT, dtype=np.float32)
    evidence[unscored] = _LEAST_EVIDENCE / _WEIGHT
    if doubt.any():
        evidence[doubt > 0] -= doubt[doubt > 0, None] / _WEIGHT
    evidence *= _WEIGHT * share
    return np.exp(evidence, out=evidence)


def _recurse(odds: Array, carried: Array, staying: Array, leaving: Array, birth: float) -> None:
    """Turn each window's likelihood ratios into odds, in place, and leave the last in `carried`.

    With few cells the cost is in the calls, so nothing is allocated, sliced or broadcast in the loop.
    """
    shape = carried.shape
    births, ceiling = np.full(shape, birth, np.float32), np.full(shape, _CERTAIN_ODDS, np.float32)
    rates, predicted = np.tile(leaving, (len(carried), 1)), np.empty(shape, np.float32)
    moved = np.zeros((shape[0] + 2, shape[1]), np.float32)
    from_nearer, left, from_farther = moved[:-2], moved[1:-1], moved[2:]
    add, multiply, least = np.add, np.multiply, np.fmin
    for window in odds:
        carried.dot(staying, predicted)
        multiply(carried, rates, left)
        add(predicted, from_nearer, predicted)
        add(predicted, from_farther, predicted)
        add(predicted, births, predicted)
        multiply(window, predicted, window)
        least(window, ceiling, carried)


def _less_what_was_lent(odds: Array, leaving: Array) -> Array:
    """Each cell's odds, (window, cell), less those that a moving target nearby lends it.

    The loan lets a cell alarm as soon as the target arrives. Until then it is no evidence.
    """
    shares = leaving * _LOAN_GROWTH + _LEAST_LOAN
    lent = np.maximum(np.einsum("wcs,s->wc", odds, shares) - _CLUTTER_ODDS * shares.mean(), 0)
    odds = np.einsum("wcs->wc", odds)
    own = odds.copy()
    own[:, 1:] -= lent[:, :-1]
    own[:, :-1] -= lent[:, 1:]
    return np.maximum(own, np.minimum(odds, 1))


@lru_cache(maxsize=8)
def _motion(states: int, hop_s: float, share: float, radar: Radar) -> tuple[Array, Array]:
    """The chance of each change of state within a cell, (from, to), and of leaving to each side, (from,).

    A target leaves to either side alike, so neither a wrapped Doppler nor swapped I and Q misleads.
    """
    state_m_s = radar.prf_hz / states * wavelength_m(radar) / 2
    variance = max(_ROCKING_M_S**2 * hop_s / state_m_s**2, _LEAST_WANDER)
    wander = np.fft.ifft(np.exp(variance * (np.cos(2 * np.pi * np.fft.fftfreq(states)) - 1))).real
    wander[wander < 1e-5] = 0
    speed_m_s = np.abs(np.fft.fftfreq(states)) * states * state_m_s
    cells_a_hop = speed_m_s * hop_s / (radar.range_step_m or _USUAL_CELL_M)
    leaving = np.where(speed_m_s > _FLOATING_M_S, np.minimum(cells_a_hop, 0.5), 0)
    steps = np.arange(states) - np.arange(states)[:, None]
    staying = _SURVIVAL**share * wander[steps] * (1 - leaving[:, None])
    return staying.astype(np.float32), (leaving / 2).astype(np.float32)

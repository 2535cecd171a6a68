"""Integration of evidence along every path that a target could take through range and Doppler.

This is a Shiryaev-Roberts recursion over (cell, Doppler state), for any number of targets:

    odds = likelihood ratio x (the odds that move here from the last window + the odds of a birth)

Odds are in units of the odds that a target is born in a cell within one look, so plain clutter scores
near 0. A look is one dwell's worth of new pulses.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.approximate import exp_in_place
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.dwell import BINS_PER_STATE, X_BAND_DWELL_S, dwell_of, new_share, span_m_s
from edgerad_sea.trackbefore.interference import firsts_of
from edgerad_sea.trackbefore.neighbourhoods import cell_m
from edgerad_sea.trackbefore.spectra import DB

# The network judges each window alone, but a sea spike lasts for several. So its log likelihood ratios
# are multiplied by this weight, and then bounded so that no one fade or flash decides.
_WEIGHT = 0.43
_LEAST_EVIDENCE, _MOST_EVIDENCE = -1.2, 6.0
_PRESENT_LOG_RATIO = 2.0  # a line this clear is there now.
_STRONG_DB = 15.0  # a line of this strength needs only a positive log ratio


_MIDDLE = (1 - 1 / BINS_PER_STATE) / 2  # of a state, from its first bin

_SURVIVAL = 0.94  # the chance that a target is still there one look later
_CERTAIN_ODDS = 4e3  # the most that a state carries forward, which bounds the time to clear
HIGHEST_SCORE = math.log(_CERTAIN_ODDS) + _MOST_EVIDENCE  # of one state
_ROCKING_M_S = 0.38  # how far a target's speed wanders in a second, as a random walk
_LEAST_WANDER = 0.1  # variance in states a window: a line on the border of two states flits between them
_UNDER_WAY_M_S = 1.4  # anything slower may be only rocking, and is not expected in the next cell

_PASSED_GROWTH = 3.0  # odds that are passed to an empty cell in every window add up to this many times one

_LEAST_PASSED = 0.005  # even a floating target passes on this share, through the skirts of its line
_CLUTTER_ODDS = 3.0  # plain clutter stays under these, and what its cells pass to each other evens out


class Paths(NamedTuple):
    """All are (window, cell)."""

    scores: Array  # the log odds of a target; NaN where the window has no score
    states: Array  # its likeliest Doppler state
    turns: Array  # its Doppler, as a share of the spectrum
    strengths_db: Array  # NaN unless this window alone shows its line
    present: Array  # True where it does


class _Motion(NamedTuple):
    """How a target may move from one window to the next."""

    staying: Array  # (from state, to state): the chance of staying in the cell, with that change of speed
    leaving: Array  # (state,): the chance of going to the next cell on one side


def follow_paths(log_ratios: Array, grid: WindowGrid, state: State) -> Paths:
    """Carry the recursion through log likelihood ratios, (window, cell, state)."""
    unscored = np.isnan(log_ratios[..., 0])
    if "odds" in state and state["odds"].shape != log_ratios.shape[1:]:
        # Windows that never arrived are as wide as the training radar's, which this one may not be.
        if unscored.all():
            log_ratios = np.zeros((len(unscored), *state["odds"].shape), np.float32)
        else:
            del state["odds"]
    (share, looks), states = _pace(grid), log_ratios.shape[2]
    if "odds" not in state:  # small shares would take seconds to climb to clutter's level
        start = max(1 - share, 0) * _CLUTTER_ODDS / 2 / states
        state["odds"] = np.full(log_ratios.shape[1:], start, np.float32)
    motion = _motion(states, span_m_s(grid), grid.hop_s, share, cell_m(grid))
    odds = log_ratios * np.float32(_WEIGHT * share / looks)
    measured = grid.measured if states > 1 else {}  # another classifier's one score has no Doppler
    if "levels" in measured:
        sure = measured["sure_db"]  # each decibel counts as a log ratio of 1
        if (strong := sure > 0).any():
            at = (*strong.nonzero(), measured["strongest_bin"][strong].astype(np.intp) // BINS_PER_STATE)
            odds[at] = np.maximum(odds[at], sure[strong] * np.float32(_WEIGHT * share))
    np.clip(odds, _LEAST_EVIDENCE * share, _MOST_EVIDENCE, out=odds)
    odds[unscored] = _LEAST_EVIDENCE * share  # so that a gap raises no alarm
    _recurse(exp_in_place(odds), state["odds"], motion, share / states)

    likeliest, present = odds.argmax(axis=-1), ~unscored
    turns, strengths_db = np.full(unscored.shape, np.nan), grid.measured.get("strength_db", np.nan)
    if "levels" in measured:
        likeliest[strong] = measured["strongest_bin"][strong] // BINS_PER_STATE
        turns, levels_db = _lines(measured["levels"], likeliest)
        strengths_db, ratios = levels_db - measured["zero_db"], log_ratios.take(firsts_of(odds) + likeliest)
        present = ratios > _PRESENT_LOG_RATIO * (strengths_db < _STRONG_DB)
        present |= strong
        turns = np.where(present, turns, (likeliest + _MIDDLE) / states)
    scores = np.log(_own_odds(odds, present, motion, share))
    scores[unscored] = turns[unscored] = np.nan
    return Paths(scores, likeliest, turns, np.where(present, strengths_db, np.nan), present)


def _lines(levels: Array, states: Array) -> tuple[Array, Array]:
    """(window, cell): the Doppler and the decibels of the peak in or beside each state, by a parabola."""
    width, firsts = levels.shape[-1], firsts_of(levels)
    ring = np.arange(-2, width + 2) % width  # so that `ring[bin + 2]` wraps round
    nearby = states * BINS_PER_STATE + np.arange(1, BINS_PER_STATE + 3)[:, None, None]
    ranked = levels.take(firsts + ring.take(nearby)).astype(np.int32) << 16 | nearby
    best = ranked.max(axis=0) & 0xFFFF
    before, peak, after = levels.take(firsts + ring.take(best + np.arange(-1, 2)[:, None, None])).astype("f4")
    between = (after - before) / np.maximum(4 * peak - 2 * (before + after), 2 * np.abs(after - before) + 1)
    return (best - 2 + between) / width, peak / DB


def _pace(grid: WindowGrid) -> tuple[float, float]:
    """How many new looks a window brings, and how many its log ratios stand for.

    Overlapping dwells repeat their evidence, and a pooled one holds several looks. Looks that come faster
    than at X band see the same sea spike more often, so they count for no more in a second.
    """
    new = new_share(grid)
    share = min(new * dwell_of(grid).pooled, 4, grid.hop_s / X_BAND_DWELL_S)
    return share, max(share / new, 1)


def _recurse(odds: Array, carried: Array, motion: _Motion, birth: float) -> None:
    """Turn each window's likelihood ratios into odds, in place, and leave the last in `carried`.

    With few cells the cost is in the calls, so nothing is allocated, sliced or broadcast in the loop.
    """
    shape, staying = carried.shape, motion.staying
    births, ceiling = np.full(shape, birth, np.float32), np.full(shape, _CERTAIN_ODDS, np.float32)
    rates, predicted = np.tile(motion.leaving, (len(carried), 1)), np.empty(shape, np.float32)
    moved = np.zeros((shape[0] + 2, shape[1]), np.float32)
    from_nearer, left, from_further = moved[:-2], moved[1:-1], moved[2:]
    add, multiply, least = np.add, np.multiply, np.fmin
    for window in odds:
        carried.dot(staying, predicted)
        multiply(carried, rates, left)
        for arriving in from_nearer, from_further, births:
            add(predicted, arriving, predicted)
        multiply(window, predicted, window)
        least(window, ceiling, carried)


def _own_odds(odds: Array, present: Array, motion: _Motion, share: float) -> Array:
    """Each cell's odds, (window, cell), less those that a moving target nearby has passed to it.

    Part of a cell's odds is passed to the next cells, so that a mover alarms on arrival. Until it
    arrives, and its line is `present`, they are no evidence.
    """
    spreading = (1 - 2 * motion.leaving) ** -2  # in small cells, odds are passed on and on
    shares = motion.leaving * spreading * np.float32(_PASSED_GROWTH / share) + _LEAST_PASSED
    passed = np.maximum(odds.clip(0, _CERTAIN_ODDS) @ shares - _CLUTTER_ODDS * shares.mean(), 0)
    totals, received = np.einsum("wcs->wc", odds), np.zeros_like(passed)
    received[:, 1:] = passed[:, :-1]
    received[:, :-1] += passed[:, 1:]
    return np.maximum(totals - received * ~present, np.minimum(totals, 1))


@lru_cache(maxsize=8)
def _motion(states: int, span_m_s: float, hop_s: float, share: float, cell_m: float) -> _Motion:
    """A target leaves to either side alike, so neither a wrapped Doppler nor swapped I and Q misleads."""
    variance = max(_ROCKING_M_S**2 * hop_s / (span_m_s / states) ** 2, _LEAST_WANDER)
    wander = np.fft.ifft(np.exp(variance * (np.cos(2 * np.pi * np.fft.fftfreq(states)) - 1))).real
    wander[wander < 1e-5] = 0
    speed_m_s = np.abs(np.fft.fftfreq(states) + (states > 1) * _MIDDLE / states) * span_m_s
    under_way_m_s = min(_UNDER_WAY_M_S, cell_m)  # or a cell a second
    gone = np.clip(np.minimum(speed_m_s, 3 * (speed_m_s - under_way_m_s)) * hop_s / cell_m, 0, 0.5)
    steps = np.arange(states) - np.arange(states)[:, None]
    staying = _SURVIVAL**share * wander[steps] * (1 - gone[:, None])
    return _Motion(staying.astype(np.float32), (gone / 2).astype(np.float32))

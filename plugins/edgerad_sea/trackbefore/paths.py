"""Integration of evidence along every path that a target could take through range and Doppler.

This is a Shiryaev-Roberts recursion over (cell, Doppler state), for any number of targets:

    odds = likelihood ratio x (the odds that move here from the last window + the odds of a birth)

Odds are in units of the odds that a target is born in a cell within one look, so plain clutter scores
near 0. A look is one dwell's worth of new pulses.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edgerad import Array, WindowGrid
from edgerad_sea.approximate import exp_in_place
from edgerad_sea.receiver import State
from edgerad_sea.trackbefore.dwell import X_BAND_DWELL_S, dwell_of, new_share, span_m_s
from edgerad_sea.trackbefore.land import only_land
from edgerad_sea.trackbefore.neighbourhoods import cell_m, cells_a_hop, recent_area

# The network judges each window alone, but a sea spike lasts for several. So its log likelihood ratios
# are multiplied by this weight, and then bounded so that neither one fade nor one flash decides.
_WEIGHT = 0.45
_LEAST_EVIDENCE, _MOST_EVIDENCE = -1.2, 2.5
_MOST_LOOKS = 4.0  # that one window may count for
_PRESENT_LOG_RATIO = 2.0  # a line this clear is there now, whatever the earlier windows held
_STRONG_LOG_RATIO = 9.0  # clutter hardly ever draws such a line
_STRONG_S = 4.0  # how long a strong line is remembered
_STRONG_AREA = 1.2  # log ratio above the strong one, times seconds, at which the whole penalty applies
_MOST_PENALTY = 0.27  # taken off each look's evidence where a strong line was seen

_SURVIVAL = 0.92  # the chance that a target is still there one look later
_SPREAD_SURVIVAL = 0.5  # odds spread over many cells average out, and would linger without this loss
_CERTAIN_ODDS = 4e3  # the most that a state carries forward, which bounds the time to clear
_ROCKING_M_S = 0.38  # how far a target's speed wanders in a second, as a random walk
_LEAST_WANDER = 0.1  # variance in states a window: a line on the border of two states flits between them
FLOATING_M_S = 0.9  # anything slower may be only rocking, and is not expected in the next cell

_PASSED_GROWTH = 2.0  # odds that are passed to an empty cell in every window add up to this many times one
_LEAST_PASSED = 0.005  # even a floating target passes on this share, through the skirts of its line
_CLUTTER_ODDS = 3.0  # plain clutter stays under these, and what its cells pass to each other evens out


class Paths(NamedTuple):
    """All are (window, cell)."""

    scores: Array  # the log odds of a target; NaN where the window has no score
    states: Array  # its likeliest Doppler state
    present: Array  # True where this window alone shows a line in that state


class _Motion(NamedTuple):
    """How a target may move from one window to the next."""

    staying: Array  # (from state, to state): the chance of staying in the cell, with that change of speed
    leaving: Array  # (state,): the chance of going to any one of the cells within reach
    reach: int  # in cells, to either side


def follow_paths(log_ratios: Array, grid: WindowGrid, state: State) -> Paths:
    """Carry the recursion through log likelihood ratios, (window, cell, state)."""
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
    states = log_ratios.shape[2]
    if "odds" not in state:  # small shares would take seconds to climb to clutter's level
        start = max(1 - share, 0) * _CLUTTER_ODDS / 2 / states
        state["odds"] = np.full(log_ratios.shape[1:], start, np.float32)
    motion = _motion(states, span_m_s(grid), grid.hop_s, share, cell_m(grid), cells_a_hop(grid))
    first = np.arange(0, log_ratios.size, states).reshape(unscored.shape)  # each spectrum's, in a flat array
    clearest = log_ratios.argmax(axis=-1)
    highest = log_ratios.take(first + clearest)
    empty = unscored | only_land(grid)
    odds = _likelihood_ratios(log_ratios, empty, _penalties(highest, grid, state), share, motion)
    _recurse(odds, state["odds"], motion, share / states)
    # Bounded evidence cannot tell a strong line from a weaker one beside it, so there this window decides.
    likeliest = np.where(highest > _STRONG_LOG_RATIO, clearest, odds.argmax(axis=-1))
    present = log_ratios.take(first + likeliest) > np.maximum(highest - 1, _PRESENT_LOG_RATIO / looks)
    if states == 1:  # another classifier's one score, which is no log likelihood ratio
        present = ~unscored
    scores = np.log(_own_odds(odds, present, motion))
    scores[unscored] = np.nan
    return Paths(scores, likeliest, present)


def doppler_speeds_m_s(states: int, grid: WindowGrid) -> Array:
    """The speed of each Doppler state, positive when range grows; NaN if the carrier is unknown."""
    if grid.radar.wavelength_m is None or states == 1:
        return np.full(states, np.nan)
    return 0.0 - np.fft.fftfreq(states) * span_m_s(grid)


def _pace(grid: WindowGrid) -> tuple[float, float]:
    """How many new looks a window brings, and how many its log ratios stand for.

    Overlapping dwells repeat their evidence, and a pooled one holds several looks. Looks that come faster
    than at X band see the same sea spike more often, so they count for no more in a second.
    """
    new = new_share(grid)
    share = min(new * dwell_of(grid).pooled, _MOST_LOOKS, grid.hop_s / X_BAND_DWELL_S)
    return share, max(share / new, 1)


def _penalties(highest: Array, grid: WindowGrid, state: State) -> Array:
    """(window, cell): what is taken off the evidence where a strong line was lately seen.

    The network allows for targets too faint to show in clutter, so it never quite says that one has gone.
    A strong one would show.
    """
    area = recent_area(highest - _STRONG_LOG_RATIO, _STRONG_S, grid, state, "strong_lines")
    return _MOST_PENALTY * np.minimum(area / _STRONG_AREA, 1)


def _likelihood_ratios(
    log_ratios: Array, empty: Array, penalties: Array, share: float, motion: _Motion
) -> Array:
    """Weighted and bounded. A window without a score counts as `empty`, so a gap raises no alarm."""
    most: Array | float = _MOST_EVIDENCE / _WEIGHT
    if motion.reach > 1:  # a mover's odds are spread over many cells, which a plain line must make up for
        most += (motion.leaving > 0) * np.float32(np.log(2 * motion.reach + 1) / _WEIGHT / min(share, 1))
    evidence = np.clip(log_ratios, _LEAST_EVIDENCE / _WEIGHT, most, dtype=np.float32)
    evidence[empty] = _LEAST_EVIDENCE / _WEIGHT
    if (penalised := penalties > 0).any():
        evidence[penalised] -= penalties[penalised, None] / _WEIGHT
    evidence *= _WEIGHT * share
    return exp_in_place(evidence)


def _recurse(odds: Array, carried: Array, motion: _Motion, birth: float) -> None:
    """Turn each window's likelihood ratios into odds, in place, and leave the last in `carried`.

    With few cells the cost is in the calls, so nothing is allocated, sliced or broadcast in the loop.
    """
    shape, staying, reach = carried.shape, motion.staying, motion.reach
    births, ceiling = np.full(shape, birth, np.float32), np.full(shape, _CERTAIN_ODDS, np.float32)
    rates, predicted = np.tile(motion.leaving, (len(carried), 1)), np.empty(shape, np.float32)
    moved = np.zeros((shape[0] + 2 * reach, shape[1]), np.float32)
    arrivals = [moved[first : first + shape[0]] for first in range(2 * reach + 1)]
    left, arrivals[reach] = arrivals[reach], births
    add, multiply, least = np.add, np.multiply, np.fmin
    for window in odds:
        carried.dot(staying, predicted)
        multiply(carried, rates, left)
        for arriving in arrivals:
            add(predicted, arriving, predicted)
        multiply(window, predicted, window)
        least(window, ceiling, carried)


def _own_odds(odds: Array, present: Array, motion: _Motion) -> Array:
    """Each cell's odds, (window, cell), less those that a moving target nearby has passed to it.

    Part of a cell's odds is passed to the next cells, so that a mover alarms on arrival. Until it
    arrives, and its line is `present`, they are no evidence.
    """
    shares = motion.leaving * _PASSED_GROWTH + _LEAST_PASSED
    passed = np.maximum(odds @ shares - _CLUTTER_ODDS * shares.mean(), 0)
    totals = np.einsum("wcs->wc", odds)
    received = np.zeros_like(passed)
    for cells in range(1, motion.reach + 1):
        received[:, cells:] += passed[:, :-cells]
        received[:, :-cells] += passed[:, cells:]
    return np.maximum(totals - received * ~present, np.minimum(totals, 1))


@lru_cache(maxsize=8)
def _motion(states: int, span_m_s: float, hop_s: float, share: float, cell_m: float, reach: int) -> _Motion:
    """A target leaves to either side alike, so neither a wrapped Doppler nor swapped I and Q misleads.

    Where it can cross more than one cell in a hop, it may be in any cell within reach.
    """
    variance = max(_ROCKING_M_S**2 * hop_s / (span_m_s / states) ** 2, _LEAST_WANDER)
    wander = np.fft.ifft(np.exp(variance * (np.cos(2 * np.pi * np.fft.fftfreq(states)) - 1))).real
    wander[wander < 1e-5] = 0
    speed_m_s = np.abs(np.fft.fftfreq(states)) * span_m_s
    gone = np.minimum(speed_m_s * hop_s / cell_m, 0.5) if reach == 1 else 2 * reach / (2 * reach + 1)
    gone = np.where(speed_m_s > FLOATING_M_S, gone, 0)
    steps = np.arange(states) - np.arange(states)[:, None]
    staying = _SURVIVAL**share * wander[steps] * (1 - gone[:, None])
    leaving = gone / (2 * reach) * (1 if reach == 1 else _SPREAD_SURVIVAL)
    return _Motion(staying.astype(np.float32), leaving.astype(np.float32), reach)

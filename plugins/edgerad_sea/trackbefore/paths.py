"""Integration of evidence along every path that a target could take through range and Doppler."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edgerad import Array, Radar, WindowGrid
from edgerad_sea.receiver import State

# What motion is judged by when a capture does not give its carrier or its cell size.
_USUAL_WAVELENGTH_M = 0.032
_USUAL_CELL_M = 15.0

_ROCKING_M_S = 0.42  # how far a target's speed wanders in a second, as a random walk
_LEAST_WANDER = 0.1  # variance in states a window: a line on the border of two states flits between them
_FLOATING_M_S = 0.9  # anything slower may be only rocking, and is not expected in the next cell
_CERTAIN_ODDS = 1e5  # the most that a state carries forward, which bounds the time to clear
_RIVAL_ODDS = 1e3


@dataclass(frozen=True)
class PathFilter:
    """A Shiryaev-Roberts recursion over (cell, Doppler state), for any number of targets.

    Odds are in units of the odds that a target is born in a cell within one window's length.
    """

    weight: float = 0.4
    least_evidence: float = -0.8
    most_evidence: float = 3.0
    survival: float = 0.9

    def follow(self, log_ratios: Array, grid: WindowGrid, state: State) -> tuple[Array, Array]:
        """(window, cell, state) -> the log odds of a target and its likeliest state, each (window, cell)."""
        share = min(grid.hop / grid.length, 1.0)  # overlapping windows repeat their evidence
        count, cells, states = log_ratios.shape
        if "odds" in state and state["odds"].shape[1] != states:
            # Windows that never arrived have the width of the PRF in training, which may not be this one.
            if np.isnan(log_ratios).all():
                states = state["odds"].shape[1]
                log_ratios = np.full((count, cells, states), np.nan, np.float32)
            else:
                del state["odds"]
        odds = self._evidence(log_ratios, share)
        staying, leaving = _motion(
            states,
            grid.hop_s,
            wavelength_m(grid.radar),
            grid.radar.prf_hz,
            grid.radar.range_step_m or _USUAL_CELL_M,
        )
        staying = staying * np.float32(self.survival**share)
        carried = state.setdefault("odds", np.zeros((cells, states), np.float32))
        _recurse(odds, carried, staying, leaving, share / states)
        total = np.einsum("wcs->wc", odds)
        return np.log(_against_neighbours(total)), odds.argmax(axis=-1)

    def _evidence(self, log_ratios: Array, share: float) -> Array:
        """Tempered and bounded likelihood ratios. A window without a score counts as an empty one."""
        least, most = self.least_evidence / self.weight, self.most_evidence / self.weight
        evidence = np.clip(log_ratios, least, most, dtype=np.float32)
        evidence[np.isnan(evidence[..., 0])] = least
        evidence *= self.weight * share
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
    add, multiply, minimum = np.add, np.multiply, np.minimum
    for window in odds:
        carried.dot(staying, predicted)
        multiply(carried, rates, left)
        add(predicted, from_nearer, predicted)
        add(predicted, from_farther, predicted)
        add(predicted, births, predicted)
        multiply(window, predicted, window)
        minimum(window, ceiling, out=carried)


def _against_neighbours(odds: Array) -> Array:
    """Discount each cell, (window, cell), by its neighbours, whose targets lend it odds in advance."""
    rivals = np.full_like(odds, _RIVAL_ODDS)
    rivals[:, 1:] += odds[:, :-1]
    rivals[:, :-1] += odds[:, 1:]
    return odds * (_RIVAL_ODDS / rivals)


@lru_cache(maxsize=8)
def _motion(
    states: int, hop_s: float, wavelength_m: float, prf_hz: float, cell_m: float
) -> tuple[Array, Array]:
    """The chance of each change of state within a cell, (from, to), and of leaving to each side, (from,).

    A target leaves to either side alike, so neither a wrapped Doppler nor swapped I and Q misleads.
    """
    state_m_s = prf_hz / states * wavelength_m / 2
    variance = max(_ROCKING_M_S**2 * hop_s / state_m_s**2, _LEAST_WANDER)
    wander = np.fft.ifft(np.exp(variance * (np.cos(2 * np.pi * np.fft.fftfreq(states)) - 1))).real
    wander[wander < 1e-5] = 0
    speed_m_s = np.abs(np.fft.fftfreq(states)) * states * state_m_s
    leaving = np.where(speed_m_s > _FLOATING_M_S, np.minimum(speed_m_s * hop_s / cell_m, 0.5), 0)
    steps = np.arange(states) - np.arange(states)[:, None]
    staying = wander[steps] * (1 - leaving[:, None])
    return staying.astype(np.float32), (leaving / 2).astype(np.float32)


def wavelength_m(radar: Radar) -> float:
    return radar.wavelength_m or _USUAL_WAVELENGTH_M


def doppler_speeds_m_s(states: int, radar: Radar) -> Array:
    """The speed of each Doppler state, positive when range grows; NaN if the carrier is unknown."""
    if radar.wavelength_m is None or states == 1:
        return np.full(states, np.nan)
    return 0.0 - np.fft.fftfreq(states, 1 / radar.prf_hz) * radar.wavelength_m / 2

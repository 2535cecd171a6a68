"""The line network: one hidden layer, applied alike round each Doppler state."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edgerad import Array
from edgerad_sea.trackbefore.dwell import BINS_PER_STATE, WRAPPED_BINS
from edgerad_sea.trackbefore.spectra import DB

TAPS = np.arange(2 * WRAPPED_BINS + BINS_PER_STATE)  # the features that a state is judged from
MOST_PER_DB = 0.5  # the log ratio that each decibel over the map of interference allows
_UNIT_DB = 10.0  # the network learns fastest from levels in this unit
_BATCH = 2048  # examples in a step of gradient descent
_STARTS = 4  # random starting weights that are tried


def _state_count(features: Array) -> int:
    return (features.shape[1] - 2 * WRAPPED_BINS) // (BINS_PER_STATE + 1)


def patches(features: Array, states: Array) -> Array:
    """(row, feature) and (row,) -> (row, tap and one more): the bins round a state, and its contrast."""
    taps = np.c_[BINS_PER_STATE * states[:, None] + TAPS, states - _state_count(features)]
    return np.take_along_axis(features, taps, axis=1)


@dataclass(frozen=True)
class LineNetwork:
    """Gives the log likelihood ratio of a target's line against clutter alone."""

    filters: Array  # (tap, unit)
    biases: Array  # (unit,)
    weights: Array  # (unit,)
    offset: float

    @classmethod
    def fit(cls, clutter: Array, targets: Array, units: int, rng: np.random.Generator) -> Self:
        """Learn from patches (row, tap). Half are mirrored, so the wind may turn."""
        rows = np.concatenate([clutter, targets]).astype(np.float32)
        is_target = np.arange(len(rows)) >= len(clutter)
        rows, is_target = rows[rows[:, -1] > 0, :-1] / (_UNIT_DB * DB), is_target[rows[:, -1] > 0]
        rows[::2] = rows[::2, ::-1]
        centre = rows.mean()
        rows -= centre
        # So small a network often settles badly: start several, and carry on with the best.
        new = partial(MLPClassifier, (units,), batch_size=min(_BATCH, len(rows)), warm_start=True, alpha=0)
        starts = [new(random_state=seed) for seed in rng.integers(2**31, size=_STARTS)]
        best = min(starts, key=lambda network: _descend(network, rows, is_target, 0.03, 4))
        for rate, epochs in (0.02, 10), (0.005, 5), (0.001, 2):
            _descend(best, rows, is_target, rate, epochs)
        (filters, weights), (biases, offset) = best.coefs_, best.intercepts_
        log_prior_odds = np.log(len(targets) / len(clutter))
        biases = biases - centre * filters.sum(0)
        return cls(filters / (_UNIT_DB * DB), biases, weights[:, 0], float(offset[0] - log_prior_odds))

    def __call__(self, features: Array) -> Array:
        """(row, feature) -> (row, state)."""
        states = _state_count(features)
        around, contrasts = (
            features[:, BINS_PER_STATE * np.arange(states)[:, None] + TAPS],
            features[:, -states:],
        )
        hidden = np.maximum(around @ self.filters + self.biases, 0)
        return np.minimum(hidden @ self.weights + np.float32(self.offset), MOST_PER_DB / DB * contrasts)


def _descend(network: MLPClassifier, rows: Array, is_target: Array, rate: float, epochs: int) -> float:
    """Train some more at one learning rate, and return the loss."""
    network.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=100)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return float(network.fit(rows, is_target).loss_)

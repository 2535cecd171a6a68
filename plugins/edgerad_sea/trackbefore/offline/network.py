"""The line network: one hidden layer, applied alike round every second Doppler bin."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edgerad import Array

BINS_PER_STATE = 2
_REACH = 7  # bins on either side of a state that the network sees
TAPS = np.arange(-_REACH, _REACH + 1)
_BATCH = 2048  # examples in a step of gradient descent
_STARTS = 4  # random starting weights that are tried


def patches(spectra: Array, states: Array) -> Array:
    """The bins round one Doppler state of each spectrum: (row, bin) and (row,) -> (row, tap)."""
    bins = (BINS_PER_STATE * states[:, None] + TAPS) % spectra.shape[1]
    return np.take_along_axis(spectra, bins, axis=1)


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
        rows[::2] = rows[::2, ::-1]
        centre = rows.mean()
        rows -= centre
        # So small a network often settles badly: start several, and carry on with the best.
        starts = [
            MLPClassifier(
                (units,), batch_size=min(_BATCH, len(rows)), random_state=seed, warm_start=True, alpha=0
            )
            for seed in rng.integers(2**31, size=_STARTS)
        ]
        best = min(starts, key=lambda network: _descend(network, rows, is_target, 0.03, 4))
        for rate, epochs in (0.02, 10), (0.005, 5), (0.001, 2):
            _descend(best, rows, is_target, rate, epochs)
        (filters, weights), (biases, offset) = best.coefs_, best.intercepts_
        log_prior_odds = np.log(len(targets) / len(clutter))
        return cls(
            filters, biases - centre * filters.sum(0), weights[:, 0], float(offset[0] - log_prior_odds)
        )

    def __call__(self, spectra: Array) -> Array:
        """(..., bin) -> (..., state)."""
        bins = spectra.shape[-1]
        around = spectra[..., (np.arange(0, bins, BINS_PER_STATE)[:, None] + TAPS) % bins]
        return np.maximum(around @ self.filters + self.biases, 0) @ self.weights + np.float32(self.offset)


def _descend(network: MLPClassifier, rows: Array, is_target: Array, rate: float, epochs: int) -> float:
    """Train some more at one learning rate, and return the loss."""
    network.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=100)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return float(network.fit(rows, is_target).loss_)

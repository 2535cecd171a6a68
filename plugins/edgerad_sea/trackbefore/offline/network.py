"""The line network: one hidden layer, applied alike round every second Doppler bin."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edgerad import Array
from edgerad_sea.trackbefore.extractor import BLOCK_BINS

BINS_PER_STATE = 2
_REACH = 7
_TAPS = np.arange(-_REACH, _REACH + 1)
_HALO = BLOCK_BINS // 2
_BLOCK_STATES = BLOCK_BINS // BINS_PER_STATE
_BATCH = 2048
_STARTS = 4


def patches(spectra: Array, states: Array) -> Array:
    """The bins round one Doppler state of each spectrum: (row, bin) and (row,) -> (row, tap)."""
    bins = (BINS_PER_STATE * states[:, None] + _TAPS) % spectra.shape[1]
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
        spread = np.zeros((bins, bins // BINS_PER_STATE, len(self.biases)), np.float32)
        for state in range(spread.shape[1]):
            spread[(BINS_PER_STATE * state + _TAPS) % bins, state] = self.filters
        hidden = np.maximum(np.tensordot(spectra, spread, 1) + self.biases, 0)
        return hidden @ self.weights + np.float32(self.offset)

    def graph(self) -> onnx.ModelProto:
        """The same function as two matrix products over blocks of bins, for a spectrum of any length.

        onnxruntime's Conv takes three times as long on so few channels.
        """
        units = len(self.biases)
        banded = np.zeros((BLOCK_BINS + 2 * _HALO, _BLOCK_STATES, units))
        for state in range(_BLOCK_STATES):
            banded[_HALO + BINS_PER_STATE * state + _TAPS, state] = self.filters
        weights = {
            "filters": banded.reshape(len(banded), -1),
            "biases": np.tile(self.biases, _BLOCK_STATES),
            "weights": np.kron(np.eye(_BLOCK_STATES), self.weights[:, None]),
            "offset": np.array([self.offset]),
        }
        indices = {
            "zero": [0], "one": [1], "end": [2**31], "halo": [_HALO], "minus_halo": [-_HALO], "minus_one": [-1],
            "as_blocks": [0, -1, BLOCK_BINS], "as_rows": [-1, len(banded)],
        }  # fmt: skip
        node = helper.make_node
        nodes = [
            node("Slice", ["spectra", "minus_halo", "end", "one"], ["last_bins"]),
            node("Slice", ["spectra", "zero", "halo", "one"], ["first_bins"]),
            node("Concat", ["last_bins", "spectra", "first_bins"], ["wrapped"], axis=1),
            node("Reshape", ["wrapped", "as_blocks"], ["blocks"]),
            node("Slice", ["blocks", "zero", "minus_one", "one"], ["lower"]),
            node("Slice", ["blocks", "one", "end", "one"], ["upper"]),
            node("Concat", ["lower", "upper"], ["pairs"], axis=2),
            node("Reshape", ["pairs", "as_rows"], ["rows"]),
            node("Gemm", ["rows", "filters", "biases"], ["filtered"]),
            node("Relu", ["filtered"], ["hidden"]),
            node("Gemm", ["hidden", "weights", "offset"], ["block_ratios"]),
            node("Shape", ["spectra"], ["row_count"], end=1),
            node("Concat", ["row_count", "minus_one"], ["as_states"], axis=0),
            node("Reshape", ["block_ratios", "as_states"], ["log_ratios"]),
        ]
        constants = [
            numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()
        ]
        constants += [
            numpy_helper.from_array(np.array(value, np.int64), name) for name, value in indices.items()
        ]
        graph = helper.make_graph(
            nodes,
            "doppler-lines",
            [helper.make_tensor_value_info("spectra", TensorProto.FLOAT, ["row", "bin"])],
            [helper.make_tensor_value_info("log_ratios", TensorProto.FLOAT, ["row", "state"])],
            constants,
        )
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _descend(network: MLPClassifier, rows: Array, is_target: Array, rate: float, epochs: int) -> float:
    """Train some more at one learning rate, and return the loss."""
    network.set_params(learning_rate_init=rate, max_iter=epochs, n_iter_no_change=100)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return float(network.fit(rows, is_target).loss_)

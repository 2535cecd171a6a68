"""Writes a network's layers in 8-bit integers, which run about three times as fast as floats.

Sums of integers are exact, so the results do not depend on the processor.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from edgerad.core import Array
from edgerad.core.offline import Graph

MOST_WEIGHT = 63  # 7 bits: with 8, x86 processors without VNNI overflow when they add two products
CLIPPED_SHARE = 2e-5  # of a layer's values may lie beyond each end of its 256 levels


@dataclass(frozen=True)
class Levels:
    """A byte b stands for (b - zero) * step. Levels that begin at 0 clip negative values, as a ReLU does."""

    step: float
    zero: int

    @classmethod
    def spanning(cls, values: Array) -> Self:
        low, high = np.quantile(values, [CLIPPED_SHARE, 1 - CLIPPED_SHARE])
        step = float(np.float16(max(max(high, 0) - min(low, 0), 1e-3) / 255))  # so that products are exact
        return cls(step, min(round(-min(low, 0) / step), 255))

    @property
    def inputs(self) -> tuple[np.float32, np.uint8]:
        """As ONNX's integer operators take them."""
        return np.float32(self.step), np.uint8(self.zero)


@dataclass(frozen=True)
class IntegerLayer:
    """A convolution with rounded weights, (output, input, row, column), for bytes on the levels `given`."""

    weights: Array
    steps: Array  # (output,): what a weight of 1 stands for
    bias: Array
    given: Levels

    @classmethod
    def rounding(cls, weights: Array, bias: Array, given: Levels, examples: Array) -> Self:
        """The bias cancels the mean rounding error on the input's `examples`, (image, input, row, column)."""
        steps = np.maximum(abs(weights).max((1, 2, 3), keepdims=True), 1e-8) / MOST_WEIGHT
        whole = np.round(weights / steps)
        error = (whole * steps - weights).sum((2, 3)) @ examples.mean((0, 2, 3))
        return cls(whole.astype(np.int8), steps.ravel(), bias - error, given)

    def convolve(self, graph: Graph, maps: str, levels: Levels, **attributes: Any) -> str:
        """Bytes on `levels`, from bytes (image, input, row, column). The attributes are those of `Conv`."""
        bias = np.round(self.bias / (self.steps * self.given.step)).clip(-(2**30), 2**30).astype(np.int32)
        weights = self.weights, self.steps, np.zeros(len(self.steps), np.int8)
        return graph("QLinearConv", maps, *self.given.inputs, *weights, *levels.inputs, bias, **attributes)

    def multiply(self, graph: Graph, rows: str) -> str:
        """As a dense layer, if it is 1 x 1: floats with all the sums' bits, from bytes that a ReLU gave."""
        sums = graph.cast(graph("MatMulInteger", rows, self.weights[:, :, 0, 0].T), np.float32)
        return graph("Add", graph("Mul", sums, self.steps * self.given.step), self.bias)

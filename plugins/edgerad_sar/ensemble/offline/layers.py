"""A convolution that can be trained in NumPy.

Arrays are (channel, row, column, chip). With chips last, every copy and sum runs along whole rows of memory.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgerad import Array
from edgerad.offline import Graph

FORGETTING = 0.05  # of the running mean and variance, each step


class Convolution:
    """Convolution, batch normalisation and ReLU. A kernel as large as its input makes it a dense layer."""

    def __init__(self, inputs: int, outputs: int, size: int, padding: int, rng: np.random.Generator) -> None:
        self.size, self.padding, self.stride = size, padding, 2
        self.weights = (
            rng.standard_normal((outputs, inputs * size**2), np.float32) / (inputs * size**2) ** 0.5
        )
        self.gain, self.bias = np.ones((outputs, 1), np.float32), np.zeros((outputs, 1), np.float32)
        self.mean, self.variance = np.zeros_like(self.bias), np.ones_like(self.bias)

    def forward(self, images: Array, training: bool) -> Array:
        channels, side, _, chips = images.shape
        padded = np.zeros((channels, side + 2 * self.padding, side + 2 * self.padding, chips), images.dtype)
        self._inside = np.s_[:, self.padding : self.padding + side, self.padding : self.padding + side]
        padded[self._inside] = images
        patches = sliding_window_view(padded, (self.size, self.size), (1, 2))[
            :, :: self.stride, :: self.stride
        ]
        self._padded_shape, self._grid = padded.shape, patches.shape[1:4]
        self._patches = patches.transpose(0, 4, 5, 1, 2, 3).reshape(self.weights.shape[1], -1)
        self._centred = self.weights @ self._patches
        mean = self._centred.mean(1, keepdims=True) if training else self.mean
        self._centred -= mean
        variance = self.variance
        if training:
            variance = np.vecdot(self._centred, self._centred)[:, None] / self._centred.shape[1]
            self.mean += FORGETTING * (mean - self.mean)
            self.variance += FORGETTING * (variance - self.variance)
        self._precision = _precision(variance)
        self._output = self._centred * (self.gain * self._precision)
        self._output += self.bias
        return np.maximum(self._output, 0, out=self._output).reshape(-1, *self._grid)

    def backward(self, slope: Array) -> tuple[Array, Array, Array]:
        """The loss's gradients for the weights, gain and bias, from its gradient for the latest output."""
        self._slope = slope = slope.reshape(self._output.shape) * (self._output > 0)
        of_bias = slope.sum(1, keepdims=True)
        of_gain = np.vecdot(slope, self._centred)[:, None] * self._precision
        self._centred *= of_gain * self._precision / slope.shape[1]
        slope -= self._centred
        slope -= of_bias / slope.shape[1]
        slope *= self.gain * self._precision
        return slope @ self._patches.T, of_gain, of_bias

    def input_slope(self) -> Array:
        """The gradient for the latest input. Call it after `backward`, before the weights change."""
        patches = (self.weights.T @ self._slope).reshape(-1, self.size, self.size, *self._grid)
        padded = np.zeros(self._padded_shape, patches.dtype)
        for row, column in np.ndindex(self.size, self.size):
            places = padded[:, row :: self.stride, column :: self.stride]
            places[:, : self._grid[0], : self._grid[1]] += patches[:, row, column]
        return padded[self._inside]

    def emit(self, graph: Graph, images: str) -> str:
        """With the normalisation folded into the weights."""
        scale = self.gain * _precision(self.variance)
        weights, bias = self.weights * scale, (self.bias - self.mean * scale).ravel()
        if not self.padding:  # onnxruntime multiplies a batch of rows faster than it convolves to one pixel
            return graph(
                "Relu", graph("Gemm", graph("Flatten", images), graph.compact(weights), bias, transB=1)
            )
        kernels = graph.compact(weights.reshape(len(bias), -1, self.size, self.size))
        pads, strides = [self.padding] * 4, [self.stride] * 2
        return graph("Relu", graph("Conv", images, kernels, bias, pads=pads, strides=strides))


def _precision(variance: Array) -> Array:
    return 1 / np.sqrt(variance + 1e-5)

"""A small convolutional network, trained in NumPy."""

import numpy as np
from scipy.special import log_softmax

from edgerad import Array, progress
from edgerad.offline import Graph
from edgerad_sar.ensemble.offline.layers import Convolution

BATCH = 64
LEAST_STEPS = 60  # the layers' running statistics need about as many to settle
HIDDEN_RATE, OTHER_RATE, MOMENTUM = 0.025, 0.1, 0.85
LABEL_SMOOTHING = 0.1
MIXING = 0.2  # each batch is blended with itself in reverse, by a share drawn from Beta(MIXING, MIXING)
LOSSES_KEPT = 50
MOST_SHIFT = 1 / 48  # of the image's side
HIDDEN = 128


class Network:
    """Three convolutions that each halve the image and double the channels, then two dense layers."""

    def __init__(self, side: int, channels: int, classes: int, rng: np.random.Generator) -> None:
        self.side, self.losses = side, list[float]()
        self.layers = [
            Convolution(1, channels, 5, 2, rng),
            Convolution(channels, 2 * channels, 3, 1, rng),
            Convolution(2 * channels, 4 * channels, 3, 1, rng),
            Convolution(4 * channels, HIDDEN, -(-side // 8), 0, rng),
        ]
        self.weights = 0.01 * rng.standard_normal((classes, HIDDEN), np.float32)

    def logits(self, rows: Array, training: bool = False) -> Array:
        """(row, class) from flattened images. Each row has a mean of zero."""
        images = rows.T.reshape(1, self.side, self.side, len(rows))
        for layer in self.layers:
            images = layer.forward(images, training)
        self._hidden = images[:, 0, 0]
        return self._hidden.T @ (self.weights - self.weights.mean(0)).T

    def gradients(self, rows: Array, targets: Array) -> tuple[float, list[Array]]:
        """The cross-entropy against (row, class) targets, and its gradient for each of `parameters`."""
        log_chances = log_softmax(self.logits(rows, training=True), 1)
        error = (np.exp(log_chances) - targets).T / len(rows)
        gradients, slope = [error @ self._hidden.T], self.weights.T @ error
        for layer in reversed(self.layers):
            gradients += layer.backward(slope)
            if layer is not self.layers[0]:
                slope = layer.input_slope()
        return -float(np.vdot(targets, log_chances)) / len(rows), gradients

    @property
    def parameters(self) -> list[Array]:
        return [
            self.weights,
            *(p for layer in self.layers[::-1] for p in (layer.weights, layer.gain, layer.bias)),
        ]

    def fit(self, rows: Array, truth: Array, passes: int, rng: np.random.Generator) -> None:
        """Gradient descent with momentum. The rate rises for a tenth of the steps, then falls to zero."""
        classes, steps = len(self.weights), max(passes * len(rows) // BATCH, LEAST_STEPS)
        targets = (np.eye(classes, dtype=np.float32) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / classes)[
            truth
        ]
        order = np.resize(np.concatenate([rng.permutation(len(rows)) for _ in range(passes)]), (steps, BATCH))
        velocities, losses = [np.zeros_like(parameter) for parameter in self.parameters], []
        for step, chosen in enumerate(progress(order, "Training the network", steps)):
            loss, gradients = self.gradients(*self._varied(rows[chosen], targets[chosen], rng))
            losses.append(loss)
            pace = min(10 * (step + 1) / steps, (1 - step / steps) / 0.9)
            for parameter, gradient, velocity in zip(self.parameters, gradients, velocities, strict=True):
                velocity *= MOMENTUM
                velocity += gradient
                direction = gradient + MOMENTUM * velocity
                if any(parameter is layer.weights for layer in self.layers):
                    # Normalisation makes these weights' scale idle. Holding it keeps the rate's meaning.
                    parameter *= len(parameter) ** 0.5 / np.linalg.norm(parameter)
                    parameter -= pace * HIDDEN_RATE * orthogonalised(direction)
                else:
                    parameter -= pace * OTHER_RATE * direction
        self.losses = [round(float(part.mean()), 4) for part in np.array_split(losses, LOSSES_KEPT)]

    def emit(self, graph: Graph, rows: str) -> str:
        images = graph("Reshape", rows, [-1, 1, self.side, self.side])
        for layer in self.layers:
            images = layer.emit(graph, images)
        return graph("MatMul", images, (self.weights - self.weights.mean(0)).T)

    def _varied(self, rows: Array, targets: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Moved a little, since registration is never exact, and blended."""
        images = rows.astype(np.float32).reshape(-1, self.side, self.side)
        most = round(MOST_SHIFT * self.side)
        rows = np.roll(images, rng.integers(-most, most + 1, 2), (1, 2)).reshape(len(rows), -1)
        share = float(rng.beta(MIXING, MIXING))
        return share * rows + (1 - share) * rows[::-1], share * targets + (1 - share) * targets[::-1]


def orthogonalised(matrix: Array) -> Array:
    """The matrix with its singular values brought near one, by Newton-Schulz steps (the Muon optimiser).

    Weak directions then learn as fast as strong ones, which matters when steps are few.
    """
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    gram, identity = matrix @ matrix.T, np.eye(len(matrix), dtype=matrix.dtype)
    product = identity
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
        gram, product = factor @ gram @ factor, factor @ product
    return product @ matrix

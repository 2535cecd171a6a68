"""An example plugin: a target stays coherent from pulse to pulse for longer than the sea does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgerad import Array, Classifier, Extractor, Fitted, InputError, TrainingSet, Windows, hookimpl, option


@dataclass(kw_only=True)
class PulsePair(Extractor[Windows]):
    """How alike each window's pulses are, at several lags."""

    name = "pulse-pair"
    tasks = ("sea",)

    lags: tuple[int, ...] = option((1, 4, 12), "The distances between paired pulses")

    def extract(self, frames: Windows) -> Array:
        echo = frames.cut(frames.samples)  # (window, pulse, cell)
        echo = echo - echo.mean(axis=1, keepdims=True)  # the receiver's offset, and a target at 0 Hz with it
        power = np.mean(np.abs(echo) ** 2, axis=1)
        alike = [np.abs(np.mean(echo[:, lag:] * echo[:, :-lag].conj(), axis=1)) / power for lag in self.lags]
        return np.stack(alike, axis=-1)  # (window, cell, feature)


@dataclass(kw_only=True)
class Discriminant(Classifier):
    """Fisher's linear discriminant between target and clutter."""

    name = "discriminant"
    tasks = ("sea",)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad.offline import graph_of  # only training needs it

        features, truth = data.rows()
        target, clutter = features[truth == 1], features[truth == 0]
        if len(target) < 2:
            raise InputError("no target is labelled; mark one with `edgerad label`")
        spread = np.cov(target.T) + np.cov(clutter.T)
        weights = np.linalg.solve(spread, target.mean(0) - clutter.mean(0)).astype(np.float32)[:, None]
        model = graph_of(lambda graph, rows: graph("MatMul", rows, weights), len(weights))
        return Fitted(model, predict=lambda rows: rows @ weights)


@hookimpl
def register_extractors() -> list[type[PulsePair]]:
    return [PulsePair]


@hookimpl
def register_classifiers() -> list[type[Discriminant]]:
    return [Discriminant]


@hookimpl
def register_recipes() -> list[Path]:
    return [Path(__file__).with_name("pulse-pair.toml")]

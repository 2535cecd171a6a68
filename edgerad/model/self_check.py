"""The small frame that a model carries with its features and scores, to catch a changed plugin at load."""

import base64
import io
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses, Radar
from edgerad.pipeline.features import chip_features, window_features
from edgerad.roles.extractor import Extractor
from edgerad.tasks.sea.windowing import Windower


@dataclass(frozen=True)
class Reference:
    """Synthetic, so that a model file holds no sample of its owner's data."""

    frame: Array  # (pulse, cell, I/Q) or (range, cross-range)
    features: Array
    scores: Array

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(**np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))

    def to_text(self) -> str:
        archive = io.BytesIO()
        np.savez_compressed(archive, **vars(self))
        return base64.b64encode(archive.getvalue()).decode()


def reference_features(extractor: Extractor[Any], frame: Array, expects: dict[str, Any]) -> Array:
    """The features of a reference frame, given the model's description of its input."""
    if frame.ndim == 2:
        return chip_features(extractor, [Chip(frame)])
    runs = Windower(expects["window"], expects["hop"]).push(Pulses(frame, 0, Radar(expects["prf_hz"])))
    return np.concatenate([window_features(extractor, windows) for windows in runs])


def alike(found: Array, expected: Array) -> bool:
    """Equal but for rounding. A few values may differ more: another processor can break a tie otherwise."""
    if found.shape != expected.shape:
        return False
    finite = np.abs(expected[np.isfinite(expected)])
    margin = 1e-3 * finite.mean() if finite.size else 0
    return bool(np.isclose(found, expected, rtol=2e-3, atol=margin, equal_nan=True).mean() >= 0.98)

"""The small frame that a model carries with its features and scores, to catch a changed plugin at load."""

import base64
import io
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.model.extraction import Extraction
from edgerad.core.roles.extractor import Extractor
from edgerad.core.roles.task import Expects, Task


@dataclass(frozen=True)
class SelfCheck:
    """Synthetic, so that a model file holds no sample of its owner's data."""

    frame: Array  # the values of the task's frame
    features: Array
    scores: Array

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(**np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))

    def to_text(self) -> str:
        archive = io.BytesIO()
        np.savez_compressed(archive, **vars(self))
        return base64.b64encode(archive.getvalue()).decode()


def self_check_features(task: Task, extractor: Extractor[Any], values: Array, expects: Expects) -> Array:
    frame = task.self_check_frame(values, expects)
    return np.concatenate(Extraction(task, extractor, expects).features(frame))


def alike(found: Array, expected: Array) -> bool:
    """Equal but for rounding. 2% of values may differ more, as processors break ties differently."""
    if found.shape != expected.shape:
        return False
    if not expected.size:
        return True
    finite = np.abs(expected[np.isfinite(expected)])
    margin = 1e-3 * finite.mean() if finite.size else 0
    return bool(np.isclose(found, expected, rtol=2e-3, atol=margin, equal_nan=True).mean() >= 0.98)

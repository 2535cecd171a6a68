"""The type of every array, a way to join them, and a digest by which copies are recognised."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def joined_float32(parts: Sequence[Array]) -> Array:
    """The parts end to end, as a graph takes them. A single part is copied only if it must be."""
    return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float32)


def digest_of(values: Array) -> str | None:
    """Equal for equal numbers of any type. None if all rows are alike: blank arrays are not copies."""
    if (values == values[:1]).all():
        return None
    return hashlib.sha256(np.ascontiguousarray(values, "<f8").data).hexdigest()[:16]

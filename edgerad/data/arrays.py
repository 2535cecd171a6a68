"""The type of every array, and a digest by which copies are recognised."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def digest_of(values: Array) -> str | None:
    """Equal for equal numbers of any type. None if all rows are alike: blank arrays are not copies."""
    if (values == values[:1]).all():
        return None
    return hashlib.sha256(np.ascontiguousarray(values, "<f8").data).hexdigest()[:16]

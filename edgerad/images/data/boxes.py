"""Areas of boxes (..., 4 or more) that begin with left, top, right and bottom. Two arrays broadcast."""

import numpy as np

from edgerad.core import Array


def box_area(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def shared_area(first: Array, second: Array) -> Array:
    sides = np.minimum(first[..., 2:4], second[..., 2:4]) - np.maximum(first[..., :2], second[..., :2])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)


def box_overlap(first: Array, second: Array) -> Array:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-9)

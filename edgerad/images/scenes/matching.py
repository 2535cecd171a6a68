"""Which boxes found which targets, and average precision, by the rules of COCO's evaluation."""

import numpy as np

from edgerad.core import Array
from edgerad.images.data.boxes import box_area, box_overlap, shared_area

OVERLAPS = np.linspace(0.5, 0.95, 10)  # the least intersections over union at which a target counts as found
RECALLS = np.linspace(0, 1, 101)
FALSE, IN_CROWD = -1, -2  # in place of the index of a box's target


def matches(boxes: Array, targets: Array, crowds: Array) -> Array:
    """(overlap, box): the target that each box takes, for boxes of one class with the best first."""
    taken = np.full((len(OVERLAPS), len(boxes)), FALSE)
    free, levels = np.ones((len(OVERLAPS), len(targets)), bool), np.arange(len(OVERLAPS))
    for index, box in enumerate(boxes):
        if len(crowds):
            taken[shared_area(box, crowds).max() / max(box_area(box), 1e-12) >= OVERLAPS, index] = IN_CROWD
        overlaps = box_overlap(box, targets)
        if len(near := np.flatnonzero(overlaps)[::-1]):  # of equal overlaps, the last is taken
            overlaps = overlaps[near] * free[:, near]
            found, best = overlaps.max(1) >= OVERLAPS, near[overlaps.argmax(1)]
            taken[found, index], free[levels[found], best[found]] = best[found], False
    return taken


def precision_curve(scores: Array, taken: Array, target_count: int) -> Array:
    """The best precision at each of RECALLS or beyond, from one row of `matches` for many scenes."""
    taken = taken[np.argsort(-scores, kind="stable")]
    hits = np.cumsum(taken[taken != IN_CROWD] >= 0)
    envelope = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return np.append(envelope, 0)[np.searchsorted(hits / target_count, RECALLS)]

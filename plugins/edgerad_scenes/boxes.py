"""Boxes as rows (box, 6): left, top, right, bottom in pixels, a score from 0 to 1, and a class's index."""

from collections.abc import Iterator

import numpy as np

from edgerad import Array, box_overlap

SCORE, CLASS = 4, 5  # columns
WEAKEST_SCORE = 0.02  # weaker candidates add nothing to average precision
SAME_TARGET = 0.5  # of two boxes that overlap by more than this, the weaker is a duplicate
SAME_BOX = 0.6  # a duplicate that overlaps by more than this is averaged into the stronger box
PAIRS_AT_ONCE = 2**17  # bounds the memory of a tile that is crowded with candidates


def merge_duplicates(boxes: Array) -> Array:
    """Greedy non-maximum suppression across classes, best first. A kept box is averaged with close ones."""
    boxes = boxes[np.argsort(-boxes[:, SCORE], kind="stable")].astype(np.float64)
    pairs = np.concatenate([np.empty((2, 0), int), *_overlapping_pairs(boxes)], 1)
    stronger, weaker = pairs.min(0), pairs.max(0)
    kept, before = np.ones(len(boxes), bool), np.zeros(len(boxes), bool)
    while not np.array_equal(kept, before):  # a suppressed box suppresses no other
        before, kept = kept, np.bincount(weaker[kept[stronger]], minlength=len(boxes)) == 0
    stronger, weaker = stronger[kept[stronger]], weaker[kept[stronger]]
    alike = box_overlap(boxes[stronger], boxes[weaker]) > SAME_BOX
    weights = boxes[:, SCORE, None] ** 2
    sums = np.c_[boxes[:, :4] * weights, weights]
    np.add.at(sums, stronger[alike], sums[weaker[alike]])
    # Multiples of 1/256 are exact in float32, wherever the tile begins.
    boxes[:, :4] = np.rint(sums[:, :4] / sums[:, 4:] * 256) / 256
    return boxes[kept].astype(np.float32)


def _overlapping_pairs(boxes: Array) -> Iterator[Array]:
    """Indices (2, pair) of duplicates. A box is compared only with those that begin in its left half."""
    order = np.argsort(boxes[:, 0], kind="stable")
    left, top, right, bottom = boxes[order, :4].T
    following = np.arange(len(boxes)) + 1
    counts = np.maximum(np.searchsorted(left, right - SAME_TARGET * (right - left)) - following, 0)
    cuts = np.flatnonzero(np.diff(counts.cumsum() // PAIRS_AT_ONCE)) + 1
    for part in np.split(np.arange(len(boxes)), cuts):
        first, second = spread_ranges(following[part], counts[part])
        first = part[first]
        near = (top[first] < bottom[second]) & (top[second] < bottom[first])
        pairs = order[np.stack([first[near], second[near]])]
        yield pairs[:, box_overlap(boxes[pairs[0]], boxes[pairs[1]]) > SAME_TARGET]


def spread_ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For every member of each range of whole numbers: the index of its range, and the member."""
    ranges = np.repeat(np.arange(len(starts)), counts)
    return ranges, np.arange(len(ranges)) + (starts + counts - counts.cumsum())[ranges]


def padded(brightness: Array, rows: int, columns: int) -> Array:
    """(1, 1, row, column), filled to this size with no-data below and to the right."""
    missing = rows - brightness.shape[2], columns - brightness.shape[3]
    padding = [(0, 0), (0, 0), (0, missing[0]), (0, missing[1])]
    return np.pad(brightness, padding) if any(missing) else brightness

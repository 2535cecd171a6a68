"""The sea paper's measures."""

import numpy as np

from edgerad.core import Array, Estimate
from edgerad.shared.offline.measures import block_rate


def detection_measures(blocks: Array) -> dict[str, Estimate]:
    """From (block, 4) counts of hits, misses, false alarms and quiet clutter windows."""
    hit, miss, alarm, quiet = blocks.T
    return {
        "pd": block_rate(hit, hit + miss),
        "pf": block_rate(alarm, alarm + quiet),
        "accuracy": block_rate(hit + quiet, hit + miss + alarm + quiet),
        "precision": block_rate(hit, hit + alarm),
        "f1": block_rate(2 * hit, 2 * hit + miss + alarm),
    }


def separability(target: Array, clutter: Array) -> float:
    """G = trace(Sw^-1 Sb), of (row, feature) samples, with the two classes weighted equally."""
    within = sum(np.atleast_2d(np.cov(rows, rowvar=False, bias=True)) for rows in (target, clutter)) / 2
    half_way = (target.mean(0, np.float64) - clutter.mean(0, np.float64)) / 2
    return float(half_way @ np.linalg.pinv(within) @ half_way)


def detected_at(pfa: float, scores: Array, clutter: Array) -> Array:
    """The chance that each score is detected, with the threshold moved to give exactly `pfa` on the clutter.

    Scores that tie at the threshold, as a tree's do, share what is left of `pfa`. NaN is never detected.
    """
    clutter = clutter[np.isfinite(clutter)]
    if (allowed := pfa * len(clutter)) >= len(clutter):
        return np.isfinite(scores) * float(len(clutter) > 0)
    threshold = -np.partition(-clutter, int(allowed))[int(allowed)]
    tied = (allowed - np.count_nonzero(clutter > threshold)) / np.count_nonzero(clutter == threshold)
    return (scores > threshold) + tied * (scores == threshold)

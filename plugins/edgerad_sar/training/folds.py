"""Folds by aspect angle. Chips a degree apart are nearly copies, so random folds would flatter."""

from collections.abc import Sequence

import numpy as np

from edgerad import Array, Chip
from edgerad_sar.locating import cell_centres, locate, windows

BLOCKS = 12  # of 7.5 degrees, when a class has been seen from all round
BATCH = 64


def aspect_deg(chips: Sequence[Chip], side_px: int = 96) -> Array:
    """The angle between the vehicle's long axis and the range axis, from 0 to 90, as the image shows it.

    Front and back share an angle, and so do a chip and its mirror image.
    """
    angles = []
    for start in range(0, len(chips), BATCH):
        found = locate(np.sqrt(windows(chips[start : start + BATCH], side_px)))
        down = (cell_centres(side_px) - found.row[:, None])[:, :, None]
        across = (cell_centres(side_px) - found.column[:, None])[:, None, :]
        moments = (np.sum(found.mask * term, (1, 2)) for term in (2 * down * across, down**2 - across**2))
        angles.append(np.arctan2(*moments) / 2)
    return np.degrees(np.abs(np.concatenate(angles)))


def aspect_folds(angles_deg: Array, truth: Array, count: int) -> Array:
    """Each chip's fold: every class is cut into blocks of aspect, which are dealt to the folds in turn."""
    folds = np.empty(len(truth), int)
    for index in np.unique(truth):
        own = np.flatnonzero(truth == index)
        blocks = np.arange(len(own)) * min(BLOCKS, len(own)) // len(own)
        folds[own[np.argsort(angles_deg[own], kind="stable")]] = blocks % count
    return folds

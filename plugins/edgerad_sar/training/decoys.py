"""Chips that must get no class: vehicles of the wrong size or way up, reflectors and bare ground."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgerad import Array, Chip
from edgerad_sar.training.copies import Changes, copies, spots
from edgerad_sar.training.scenes import bare_grounds

TURNED, BARE = 0.22, 0.08  # shares of the decoys; the rest are resized
SHRUNK = 2 / 3  # of the resized: large chips are more often shrunk to a common size than small ones enlarged
LOG_RESIZING = (0.16, 0.14, 0.8)  # |log(size)|: its least, the mean of a random addition, and its most
MOST_REFLECTORS, REFLECTOR_SPREAD_PX = 5, 5
REFLECTOR_GAINS = (1, 100)  # of the magnitude, against the ground's


def decoys(
    chips: Sequence[Chip], count: int, changes: Changes, side_px: int, depression_deg: float, seed: int
) -> Iterator[tuple[Array, list[Chip]]]:
    """As `copies`. None is from a steeper look, or a short shadow would come to mean a decoy."""
    if not count:
        return
    rng = np.random.default_rng([seed, 1])
    grounds, spacing_m = bare_grounds(chips, side_px, rng), chips[0].pixel_spacing_m or 0.2

    def spoilt(pixels: Array) -> Chip:
        kind = rng.random()
        if kind < TURNED:
            return Chip(np.rot90(pixels, int(rng.integers(1, 4))))
        if kind < TURNED + BARE:
            return Chip(_with_reflectors(grounds[rng.integers(len(grounds))], rng))
        least, more, most = LOG_RESIZING
        size = np.exp(min(least + rng.exponential(more), most) * (-1 if rng.random() < SHRUNK else 1))
        # The pipeline resizes a chip that states another spacing.
        return Chip(np.pad(pixels, side_px // 6 * int(size < 1), "reflect"), float(size * spacing_m))

    unmoved = replace(changes, depression=0)
    for indices, some in copies(chips, count, unmoved, side_px, depression_deg, seed + 1):
        yield indices, [spoilt(chip.pixels) for chip in some]


def _with_reflectors(ground: Array, rng: np.random.Generator) -> Array:
    places = rng.normal(len(ground) / 2, REFLECTOR_SPREAD_PX, (2, 1, rng.integers(MOST_REFLECTORS) + 1))
    gain = np.exp(rng.uniform(*np.log(REFLECTOR_GAINS)))
    return np.hypot(ground, gain * ground.mean() * np.sqrt(spots(places, len(ground), rng.uniform(1, 2))[0]))

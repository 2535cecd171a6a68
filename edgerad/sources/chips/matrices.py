"""Finds the chip among a file's named arrays."""

import math
from pathlib import Path

from edgerad.data.chips import Chip
from edgerad.registry import wrong_task
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError
from edgerad.sources.captures.matrices import complex_among
from edgerad.sources.containers import has_arrays, read_variables

LONG_SIDE, LONG_RATIO = 512, 8  # a matrix this long, and this many times longer than wide, holds pulses


def read_chip(path: Path, options: ReadOptions) -> Chip:
    variables = read_variables(path)
    large = {name: v for name, v in variables.items() if len(variables) == 1 or v.is_large}
    pairs = [v for v in large.values() if len(large) == 1 and 2 in (*v.shape[:1], *v.shape[-1:])]
    for samples in *complex_among(large).values(), *pairs:
        longest = max(samples.shape, default=0)
        if longest >= LONG_SIDE and longest**2 >= LONG_RATIO * math.prod(samples.shape):
            raise wrong_task("sea", "sar")
    images = [v for v in large.values() if len(large) == 1 or sum(side > 1 for side in v.shape) == 2]
    if len(images) != 1:
        raise StrayFileError(f"it holds {len(images)} images; save one chip to a file")
    shape = images[0].shape
    sides = shape if len(shape) == 2 else [side for side in shape if side != 1]
    if len(sides) != 2 or 1 in sides:
        raise StrayFileError(f"its array has the shape {shape}; save one chip of rows and columns")
    Chip.check_size(*sides)
    return Chip.from_values(images[0].load().reshape(sides))


IMAGE_MATRIX = Reader("image-matrix", "sar", "NumPy, MATLAB or HDF5: an image", has_arrays, read_chip)

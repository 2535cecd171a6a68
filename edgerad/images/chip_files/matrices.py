"""Finds the chip, or the stack of chips, among a file's named arrays."""

import math
from pathlib import Path

from edgerad.core import Reader, StrayFileError
from edgerad.images.chip_files.stacks import is_label_name, stack_of
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.image_files.colours import grey_of
from edgerad.shared.containers import has_arrays, read_variables
from edgerad.shared.containers.variables import Variable, complex_among, named_among
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import wrong_task

LONG_SIDE, LONG_RATIO = 512, 8  # a matrix this long, and this many times longer than wide, holds pulses


def read_chip(path: Path, options: ReadOptions) -> Chip | Stack:
    everything = read_variables(path, with_text=True)
    variables = {name: variable for name, variable in everything.items() if not variable.is_text}
    large = {name: v for name, v in variables.items() if len(variables) == 1 or v.is_large}
    joined = complex_among(large)
    parts = {part for name in joined for part in name.split(",")}
    found = joined | {name: variable for name, variable in large.items() if name not in parts}
    if len(found) > 1:
        found = {n: v for n, v in found.items() if len(_sides(v)) > 1 and not is_label_name(n)} or joined
    if options.variable:
        found = named_among(variables, found, options.variable)
    if len(found) == 1 and (stack := stack_of(path, *next(iter(found.items())), everything, options.shadow)):
        return stack
    if any(_holds_pulses(variable) for variable in found.values()):
        raise wrong_task("sea", "sar")
    if not found:
        raise StrayFileError("it holds no image; save one chip of rows and columns")
    if len(found) > 1:
        raise StrayFileError(
            f"it holds the images {', '.join([*found][:8])}; choose one with --variable NAME"
        )
    (image,) = found.values()
    sides = image.shape if len(image.shape) == 2 else _sides(image)
    if 1 in sides or len(sides) < 2 or (*sides[2:],) not in ((), (3,), (4,)):
        raise StrayFileError(f"its array has the shape {image.shape}; save one chip of rows and columns")
    Chip.check_size(*sides[:2])
    values = image.load().reshape(sides)
    return Chip.from_values(values if values.ndim == 2 else grey_of(values[..., :3]))


def _sides(variable: Variable) -> list[int]:
    return [side for side in variable.shape if side != 1]


def _holds_pulses(variable: Variable) -> bool:
    longest = max(variable.shape, default=0)
    has_phase = variable.is_complex or 2 in variable.shape[:1] + variable.shape[-1:]
    return has_phase and longest >= LONG_SIDE and longest**2 >= LONG_RATIO * math.prod(variable.shape)


IMAGE_MATRIX = Reader(
    "image-matrix", "sar", "NumPy, MATLAB or HDF5: an image or a stack", has_arrays, read_chip
)

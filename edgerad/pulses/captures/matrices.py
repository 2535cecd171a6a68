"""Finds the capture among a file's named arrays."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgerad.core import Array, InputError, Reader, WrongTaskError
from edgerad.pulses.captures.pairs import as_iq
from edgerad.pulses.captures.settings import stated_radar
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.data.pulses import MAX_CELLS
from edgerad.shared.containers import has_arrays, read_variables
from edgerad.shared.containers.shapes import may_be_stack
from edgerad.shared.containers.variables import MIN_SIDE, Variable, Variables, complex_among, named_among
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import wrong_task

USUAL_WINDOW = 128  # an axis shorter than this could hardly be the pulses
CLEAR_RATIO = 32  # nor could one that is this many times shorter than the other
READ_AHEAD_PULSES, READ_AHEAD_SAMPLES = 4096, 2**21  # a thinner slice of a transposed file costs as much
_TILE_SAMPLES, _TILE_COLUMNS = 2**15, 128  # what stays in the cache while it is transposed
_POLARISATION = re.compile(r"(?:^I?|[._])([hv]{2})(?:$|[._])", re.IGNORECASE)


def read_matrix(
    path: Path, options: ReadOptions, variables: Variables | None = None, down: str = ""
) -> Capture:
    """The capture among a file's `variables`. Those whose names match `down` usually lie as (pulse, cell)."""
    variables = variables or read_variables(path)
    name, samples = choose_samples(path, variables, options)
    shape = samples.shape if samples.is_complex else _without_iq_axis(name, samples)
    if len(shape) > 2 or not math.prod(shape) or not shape:
        raise _refusal(f"{name} has the shape {samples.shape}", "save one (pulse, cell) matrix", samples)
    iq_first = not samples.is_complex and samples.shape[-1] != 2
    axis = _pulse_axis(shape, options, bool(re.fullmatch(down, name)))
    pulse_count, cell_count = shape[axis], math.prod(shape) // shape[axis]
    if cell_count > MAX_CELLS:
        raise InputError(f"{name} has {cell_count:,} range cells; keep {MAX_CELLS:,}, or check --orientation")
    stated = stated_radar(variables, pulse_count, cell_count, options)
    radar = options.radar(path, polarisation=_polarisation_of(name), **stated)

    def read_rows(first: int, stop: int) -> Array:
        index = [slice(None)] * len(samples.shape)
        index[axis + iq_first] = slice(first, stop)
        parts = samples.read(tuple(index))
        if not samples.is_complex:
            parts = list(parts[0] if iq_first else np.moveaxis(parts[0], -1, 0))
        return _interleaved([(part.T if axis else part).reshape(-1, cell_count) for part in parts])

    capture = Capture.from_rows(path, radar, pulse_count, read_rows)
    if not samples.is_complex or ("," in name and name == options.variable):
        capture = as_iq(capture, options)
    return replace(capture, read_ahead=min(READ_AHEAD_PULSES, READ_AHEAD_SAMPLES // cell_count))


def _interleaved(parts: Sequence[Array]) -> Array:
    """One complex (pulse, cell) array, or I and Q, as C-ordered (pulse, cell, I/Q) in native byte order."""
    stacked = np.empty((*parts[0].shape, len(parts)), np.result_type(*parts).newbyteorder("="))
    rows, columns = parts[0].shape
    width = min(columns, _TILE_COLUMNS) if parts[0].strides[0] < parts[0].strides[1] else columns
    height = _TILE_SAMPLES // width
    for column in range(0, columns, width):
        for row in range(0, rows, height):
            tile = slice(row, row + height), slice(column, column + width)
            for index, values in enumerate(parts):
                stacked[*tile, index] = values[tile]
    return stacked.view(stacked.real.dtype)


def _is_squarish(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and MIN_SIDE <= max(shape) <= 2 * min(shape)


def _polarisation_of(name: str) -> str | None:
    match = _POLARISATION.search(name.partition(",")[0])
    return match[1].upper() if match else None


def choose_samples(path: Path, variables: Variables, options: ReadOptions) -> tuple[str, Variable]:
    large = {name: variable for name, variable in variables.items() if variable.is_large}
    found = complex_among(large) or large or dict(variables)
    if options.variable:
        found = named_among(variables, found, options.variable)
    by_polarisation = {_polarisation_of(name): name for name in found}
    if len(found) > 1 and len(by_polarisation) == len(found) and None not in by_polarisation:
        name = by_polarisation[options.choose_polarisation(path, list(map(str, by_polarisation)))]
        return name, found[name]
    if len(found) > 1:
        names = ", ".join(list(found)[:8])
        real = [variable for variable in found.values() if not variable.is_complex]
        raise _refusal(f"it holds several arrays ({names})", "choose one with --variable NAME", *real)
    return next(iter(found.items()))


def _without_iq_axis(name: str, samples: Variable) -> tuple[int, ...]:
    if len(shape := samples.shape) > 1 and 2 in (shape[0], shape[-1]):
        return shape[:-1] if shape[-1] == 2 else shape[1:]
    if _is_squarish(shape):
        raise wrong_task("sar", "sea")
    cause = f"{name} is real, of shape {shape}, so it has no phase"
    raise _refusal(cause, "save complex samples, or give --variable I,Q", samples)


def _refusal(cause: str, remedy: str, *arrays: Variable) -> InputError:
    """The error for arrays that are no capture. If they look like chips, it says so too."""
    if any(len(array.shape) > 2 or not array.is_complex for array in arrays):
        remedy += ", give --radar FILE if these are raw samples"
    if any(_is_squarish(array.shape) or may_be_stack(array.shape) for array in arrays):
        return WrongTaskError(f"{cause}; {remedy}, or use a sar model or recipe if this is SAR imagery")
    return InputError(f"{cause}; {remedy}")


def _pulse_axis(shape: tuple[int, ...], options: ReadOptions, usually_down: bool) -> int:
    """The longer axis, where the other could hardly be the pulses."""
    if len(shape) == 1:
        return 0
    if options.orientation:
        return int(options.orientation == "cell-pulse")
    if options.cells is not None and shape.count(options.cells) == 1:
        return 1 - shape.index(options.cells)
    short, long = sorted(shape)
    if long > MAX_CELLS or long > CLEAR_RATIO * short or (short < USUAL_WINDOW and long > 2 * short):
        return shape.index(long)
    if usually_down:
        return 0
    if _is_squarish(shape) and long < 4 * USUAL_WINDOW:
        raise WrongTaskError(f"{wrong_task('sar', 'sea')}, or give --orientation if it does hold pulses")
    raise InputError(
        f"either axis of its {shape[0]} x {shape[1]} matrix could be the pulses; "
        "give --orientation pulse-cell or cell-pulse"
    )


MATRIX = Reader(
    "matrix", "sea", "NumPy, MATLAB or HDF5: complex samples, or I and Q", has_arrays, read_matrix
)

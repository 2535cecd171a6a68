"""Arrays that stay on the disk, and are read a slice at a time whichever way round they lie."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from edgerad.data.arrays import Array
from edgerad.errors import InputError
from edgerad.sources.containers.stores import Store, cut_short

READ_AHEAD_BYTES = 2**25
_WORTHWHILE_READ_BYTES = 2**15
_TILE_SAMPLES, _TILE_COLUMNS = 2**15, 128
_PAIR_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))

Slicer = Callable[[int, int, int], Array]  # (axis, first, stop) -> the array, cut along that axis


class Plane(NamedTuple):
    """One stored array, of real numbers or of I/Q pairs."""

    dtype: np.dtype[Any]
    read: Slicer


class Variable(NamedTuple):
    """An array in a file. Nothing but its header is read until `planes` is called."""

    shape: tuple[int, ...]
    is_complex: bool
    planes: Callable[[], Sequence[Plane]]  # one, or the real and the imaginary part

    def load(self) -> Array:
        """The whole array, as real or complex numbers."""
        shape = self.shape or (1,)
        parts = [plane.read(0, 0, shape[0]) for plane in self.planes()]
        if not self.is_complex or parts[0].dtype.kind == "c":
            return parts[0]
        pairs = interleaved(parts).astype(np.float64, copy=False)
        return pairs.view(np.complex128)[..., 0]


def part_type(dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """The type of I and of Q, if this type holds a pair of them."""
    if dtype.kind == "c" and dtype.itemsize <= 16:
        return np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}")
    if dtype.names and tuple(name.lower() for name in dtype.names) in _PAIR_FIELDS:
        part = dtype[0]
        if is_real(part) and dtype == np.dtype([(name, part) for name in dtype.names]):
            return part
    return None


def is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fiu" and dtype.itemsize <= 8


def stored_plane(store: Store, offset: int, shape: Sequence[int], dtype: np.dtype[Any], order: str) -> Plane:
    """The array at `offset`, in "C" or "F" order."""
    lying = list(shape if order == "C" else shape[::-1]) or [1]
    if min(lying) < 0 or offset + math.prod(lying) * dtype.itemsize > store.size:
        raise cut_short()

    def read(axis: int, first: int, stop: int) -> Array:
        at = axis if order == "C" else len(lying) - 1 - axis
        runs, step = math.prod(lying[:at]), math.prod(lying[at + 1 :]) * dtype.itemsize
        if stop - first == lying[at]:
            runs, step = 1, runs * step
        rows = store.rows(offset + first * step, runs, (stop - first) * step, lying[at] * step)
        values = rows.view(dtype).reshape(*lying[:at], stop - first, *lying[at + 1 :])
        return values if order == "C" else values.T

    def slab_length(axis: int) -> int:
        outermost = axis == (0 if order == "C" else len(lying) - 1)
        return 0 if outermost else _WORTHWHILE_READ_BYTES // dtype.itemsize

    return Plane(dtype, reading_ahead(read, shape, dtype.itemsize, slab_length))


def reading_ahead(
    read: Slicer, shape: Sequence[int], itemsize: int, slab_length: Callable[[int], int]
) -> Slicer:
    """`read`, fetching up to `slab_length(axis)` at a time, where thinner slices would each cost as much."""
    held: list[tuple[int, int, Array]] = []

    def read_from_slab(axis: int, first: int, stop: int) -> Array:
        if not shape or stop - first == shape[axis]:
            return read(axis, first, stop)
        held_axis, start, slab = held.pop() if held else (-1, 0, np.empty(0))
        if held_axis != axis or first < start or stop > start + slab.shape[axis]:
            del slab
            affordable = READ_AHEAD_BYTES * shape[axis] // (math.prod(shape) * itemsize)
            slices = max(1, min(slab_length(axis), affordable) // (stop - first))
            start, slab = first, read(axis, first, min(first + slices * (stop - first), shape[axis]))
        if stop < start + slab.shape[axis]:
            held.append((axis, start, slab))
        return slab[(slice(None),) * axis + (slice(first - start, stop - start),)]

    return read_from_slab


def single_plane(shape: tuple[int, ...], dtype: np.dtype[Any], plane: Callable[[], Plane]) -> Variable | None:
    """The variable for one array of this type, or None if it does not hold numbers."""
    is_complex = part_type(dtype) is not None
    return Variable(shape, is_complex, lambda: [plane()]) if is_complex or is_real(dtype) else None


def joined(real: Variable, imaginary: Variable) -> Variable:
    if real.shape != imaginary.shape or real.is_complex or imaginary.is_complex:
        raise InputError(
            "its I and Q are not two real arrays of one shape; choose others with --variable I,Q"
        )
    return Variable(real.shape, True, lambda: [*real.planes(), *imaginary.planes()])


def interleaved(parts: Sequence[Array]) -> Array:
    """I and Q arrays, or one array of pairs, as C-ordered (..., I/Q) in this machine's byte order."""
    part = part_type(parts[0].dtype) or np.result_type(*parts)
    if len(parts) == 1 and parts[0].flags.c_contiguous:
        return parts[0][..., None].view(part).astype(part.newbyteorder("="), copy=False)
    if parts[0].dtype.names:  # NumPy moves plain numbers much faster than records
        whole = parts[0].view(f"u{2 * part.itemsize}" if part.itemsize < 8 else "c16")
        return interleaved(
            [_tiled([whole], np.empty((*whole.shape, 1), whole.dtype))[..., 0].view(parts[0].dtype)]
        )
    pairs = np.empty((*parts[0].shape, 2), part.newbyteorder("="))
    _tiled(parts, pairs if len(parts) == 2 else pairs.view(f"c{2 * part.itemsize}"))
    return pairs


def _tiled(parts: Sequence[Array], stacked: Array) -> Array:
    """Copy each part into its place on the last axis, in tiles that stay in the cache while transposed."""
    is_transposed = parts[0].ndim == 2 and parts[0].strides[0] < parts[0].strides[1]
    tiles: list[tuple[slice, ...]] = [(slice(None),)]
    if is_transposed:
        rows, columns = parts[0].shape
        height = _TILE_SAMPLES // min(columns, _TILE_COLUMNS)
        tiles = [
            (slice(row, row + height), slice(column, column + _TILE_COLUMNS))
            for column in range(0, columns, _TILE_COLUMNS)
            for row in range(0, rows, height)
        ]
    for tile in tiles:
        for index, values in enumerate(parts):
            stacked[..., index][tile] = values[tile]
    return stacked

"""The named arrays of a NumPy, MATLAB or HDF5 file, which are read a slice at a time."""

import math
import mmap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from edgerad.data.arrays import Array
from edgerad.sources.containers.stores import Store

MIN_SIDE = 16  # an array that is shorter in every direction is a setting, not samples
_PAIR_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))


class Variable(NamedTuple):
    """An array of numbers in a file. `read(index)` gives a slice: one array, or its I and its Q."""

    shape: tuple[int, ...]
    is_complex: bool
    read: Callable[[Any], Sequence[Array]]

    def load(self) -> Array:
        """A copy of the whole array, as real or complex numbers."""
        parts = self.read(())
        return np.array(parts[0]) if len(parts) == 1 else parts[0] + np.complex128(1j) * parts[1]

    @property
    def is_large(self) -> bool:
        return max(self.shape, default=0) >= MIN_SIDE


Variables = Mapping[str, Variable]


def variable_of(shape: Any, dtype: np.dtype[Any], read: Callable[[Any], Array]) -> Variable | None:
    """The variable whose slices `read` gives, or None if this type is neither numbers nor I/Q records."""
    if not dtype.names:
        is_numeric = dtype.kind in "fiuc" and dtype.itemsize <= (16 if dtype.kind == "c" else 8)
        return Variable(shape, dtype.kind == "c", lambda index: [read(index)]) if is_numeric else None
    names, part = dtype.names, dtype[0]
    if tuple(map(str.lower, names)) not in _PAIR_FIELDS or part.kind not in "fiu" or dtype[1] != part:
        return None
    if part.kind == "f" and dtype.itemsize == 2 * part.itemsize in (8, 16):  # complex numbers copy faster
        return Variable(shape, True, lambda index: [read(index).view(f"{part.byteorder}c{dtype.itemsize}")])
    return Variable(shape, True, lambda index: list(map(read(index).__getitem__, names)))


def mapped(store: Store, offset: int, shape: Any, dtype: Any, is_fortran: bool, skipped: int = 0) -> Array:
    """The array at `offset`. Its pages stay in memory until it is dropped, so map it anew for each slice."""
    with store() as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(shape, dtype, content, offset + skipped, order="F" if is_fortran else "C")


def number_in(variables: Variables, key: str) -> float | None:
    """The real scalar called `key`, in either case, at the top of the file or in a struct."""
    for name, variable in sorted(variables.items(), key=lambda item: len(item[0])):
        is_scalar = math.prod(variable.shape) == 1 and not variable.is_complex
        if is_scalar and name.lower().rpartition(".")[2] == key:
            return float(variable.load().item())
    return None

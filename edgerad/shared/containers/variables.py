"""The named arrays of a NumPy, MATLAB or HDF5 file, which are read a slice at a time."""

import math
import mmap
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from edgerad.core import Array, InputError
from edgerad.shared.containers.stores import Store

MIN_SIDE = 16  # an array that is shorter in every direction is a setting, not samples
_PAIRS = ((r"^I(?=_?[hv]{2}$)", "Q"), (r"(?<![a-z])I$", "Q"), (r"(?<![a-z])real$", "imag"))
_PAIR_FIELDS = (("real", "imag"), ("re", "im"), ("r", "i"), ("i", "q"))


class Variable(NamedTuple):
    """An array in a file. `read(index)` gives a slice: one array, or its I and its Q."""

    shape: tuple[int, ...]
    is_complex: bool
    read: Callable[[Any], Sequence[Array]]
    is_text: bool = False

    def load(self, index: tuple[slice, ...] = ()) -> Array:
        """A copy of the array, or of a slice, as real or complex numbers or as text."""
        parts = self.read(index)
        return np.array(parts[0]) if len(parts) == 1 else parts[0] + np.complex128(1j) * parts[1]

    @property
    def is_large(self) -> bool:
        return max(self.shape, default=0) >= MIN_SIDE


Variables = Mapping[str, Variable]


def variable_of(shape: Any, dtype: np.dtype[Any], read: Callable[[Any], Array]) -> Variable | None:
    """The variable whose slices `read` gives, or None if this type is not numbers, I/Q records or text."""
    if dtype.kind in "US":
        return Variable(shape, False, lambda index: [_text(read(index))], is_text=True)
    if not dtype.names:
        is_numeric = dtype.kind in "fiuc" and dtype.itemsize <= (16 if dtype.kind == "c" else 8)
        return Variable(shape, dtype.kind == "c", lambda index: [read(index)]) if is_numeric else None
    names, part = dtype.names, dtype[0]
    if tuple(map(str.lower, names)) not in _PAIR_FIELDS or part.kind not in "fiu" or dtype[1] != part:
        return None
    if part.kind == "f" and dtype.itemsize == 2 * part.itemsize in (8, 16):  # complex numbers copy faster
        return Variable(shape, True, lambda index: [read(index).view(f"{part.byteorder}c{dtype.itemsize}")])
    return Variable(shape, True, lambda index: list(map(read(index).__getitem__, names)))


def _text(values: Array) -> Array:
    return np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values


def mapped(store: Store, offset: int, shape: Any, dtype: Any, is_fortran: bool, skipped: int = 0) -> Array:
    """The array at `offset`. Its pages stay in memory until it is dropped, so map it anew for each slice."""
    with store() as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(shape, dtype, content, offset + skipped, order="F" if is_fortran else "C")


def values_in(variables: Variables, key: str, count: int) -> Array | None:
    """The `count` real numbers called `key`, in either case, at the top of the file or in a struct."""
    for name in sorted(variables, key=len):
        variable = variables[name]
        is_real = not (variable.is_complex or variable.is_text)
        if is_real and math.prod(variable.shape) == count and name.lower().rpartition(".")[2] == key:
            return variable.load().astype(np.float64).ravel()
    return None


def number_in(variables: Variables, key: str) -> float | None:
    """The real scalar called `key`, as `values_in` finds it."""
    return None if (values := values_in(variables, key, 1)) is None else float(values[0])


def complex_among(variables: Variables) -> dict[str, Variable]:
    """The complex arrays, and each pair such as Ihh and Qhh, or HH.I and HH.Q, under the name `I,Q`."""
    found = {name: variable for name, variable in variables.items() if variable.is_complex}
    lowered = {name.lower(): name for name in variables}
    for name, variable in variables.items():
        for pattern, partner in _PAIRS:
            other = lowered.get(re.sub(pattern, partner, name, flags=re.IGNORECASE).lower(), name)
            if other != name and not variable.is_complex:
                found[f"{name},{other}"] = _joined(variable, variables[other])
    return found


def named_among(variables: Variables, likely: Variables, wanted: str) -> dict[str, Variable]:
    """What --variable names. Among the `likely` ones, I stands for its pair and a struct for its fields."""
    found = {name: v for name, v in likely.items() if re.match(rf"{re.escape(wanted)}($|[.,])", name)}
    parts = [variables[name] for name in wanted.split(",") if name in variables]
    if not found and len(parts) == wanted.count(",") + 1 <= 2:
        found = {wanted: _joined(*parts) if len(parts) == 2 else parts[0]}
    if not found:
        raise InputError(f"it holds no array {wanted!r}; give --variable one of: {', '.join([*likely][:8])}")
    return found


def _joined(real: Variable, imaginary: Variable) -> Variable:
    if real.shape != imaginary.shape or real.is_complex or imaginary.is_complex:
        raise InputError("its I and Q are not real arrays of one shape; choose others with --variable I,Q")
    return Variable(real.shape, True, lambda index: [*real.read(index), *imaginary.read(index)])

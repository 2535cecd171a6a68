"""MATLAB files. SciPy loads versions 4 to 7 whole; version 7.3 is HDF5."""

import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from edgerad.core import InputError, needs_extra
from edgerad.shared.containers.hdf5 import hdf5_variables
from edgerad.shared.containers.stores import check_unpacked_size, for_unchanged_file
from edgerad.shared.containers.variables import Variable, variable_of

MAX_NUMBERS = 2**27  # 2 GB as complex doubles
_MATRIX, _COMPRESSED = 14, 15
_ELEMENT_TYPES = {*range(1, 19)} - {8, 10, 11}


def matlab_variables(path: Path, names_only: bool = False) -> dict[str, Variable | None]:
    """Each matrix, named as in `HH.I` or `runs{2}`."""
    if (shapes := _shapes(path)) is None:
        return hdf5_variables(path, transposed=True)
    if names_only:
        return dict.fromkeys(shapes)
    from scipy.io import loadmat

    numbers, size = sum(map(math.prod, shapes.values())), path.stat().st_size
    check_unpacked_size(numbers, size)
    if max(numbers, size // 16) > MAX_NUMBERS:
        raise InputError(f"it holds over {MAX_NUMBERS:,} numbers, too many to load; save it with -v7.3")
    names = [name for name in shapes if not name.startswith("__")]  # as in __function_workspace__
    with path.open("rb") as file:
        loaded = loadmat(file, variable_names=names)
    return dict(found for name in names for found in _within(name, loaded[name]))


@for_unchanged_file
def _shapes(path: Path) -> dict[str, tuple[int, ...]] | None:
    """Each matrix's shape, or None for version 7.3."""
    with needs_extra("formats", "Reading MATLAB files"):
        from scipy.io import matlab
    with path.open("rb") as file:
        if (version := matlab.matfile_version(file)[0]) == 2:
            return None
        if version == 1:
            _check_tags(file)
        return {name: shape for name, shape, kind in matlab.whosmat(file) if kind != "logical"}


def _check_tags(file: IO[bytes]) -> None:
    """Refuse an element of an unknown type, as in an unfinished download. SciPy would crash the process."""
    file.seek(126)
    tag = struct.Struct("<2I" if file.read(2) == b"IM" else ">2I")
    while content := file.read(tag.size):
        kind, size = tag.unpack(content)
        if kind & 0xFFFF not in _ELEMENT_TYPES:
            raise ValueError(f"an element of type {kind}")
        if kind != _MATRIX and not kind >> 16:  # a matrix holds elements, and a small element lies in its tag
            file.seek(size if kind == _COMPRESSED else size + -size % 8, os.SEEK_CUR)


def _is_word(item: Any) -> bool:
    return type(item) is np.ndarray and item.dtype.kind == "U" and item.ndim == 1


def _within(name: str, value: Any) -> Iterator[tuple[str, Variable | None]]:
    if type(value) is np.ndarray and value.dtype == object and value.size and all(map(_is_word, value.flat)):
        value = np.array(["".join(item) for item in value.flat]).reshape(value.shape)
    if type(value) is np.ndarray and not value.dtype.hasobject:
        yield name, variable_of(value.shape, value.dtype, value.__getitem__)
    elif type(value) is np.ndarray:
        for number, item in enumerate(value.T.flat, 1):
            if not value.dtype.names:
                yield from _within(f"{name}{{{number}}}", item)
            for field in value.dtype.names or ():
                owner = name if value.size == 1 else f"{name}({number})"
                yield from _within(f"{owner}.{field}", item[field])

"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import io
import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from edgerad.shared.containers.stores import Store, for_unchanged_file, in_file, unpacked, unzipped
from edgerad.shared.containers.variables import Variable, mapped, variable_of

MAX_HEADER_BYTES = 4096
_ZIP_HEADER = struct.Struct("<26xHH")  # the lengths of a member's name and extra field


def numpy_variables(path: Path, names_only: bool = False) -> dict[str, Variable | None]:
    if names_only:
        return dict.fromkeys(_names(path))
    with path.open("rb") as file:
        if not (start := file.read(MAX_HEADER_BYTES)).startswith(b"PK"):
            return {"its array": _variable(start, lambda: (in_file(path), 0))}
        import zipfile

        archive, found = zipfile.ZipFile(file), {}
        for member in archive.infolist():
            if member.filename.endswith(".npy") and not Path(member.filename).name.startswith("."):
                start = archive.open(member).read(MAX_HEADER_BYTES)
                found[member.filename[:-4]] = _variable(start, cache(partial(_located, path, member)))
        return found


@for_unchanged_file
def _names(path: Path) -> list[str]:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def _located(path: Path, member: Any) -> tuple[Store, int]:
    """Where the content of a zip's member begins: in the archive itself unless it is compressed."""
    if member.compress_type:
        return unpacked(unzipped(path, member.filename))[0], 0
    with path.open("rb") as file:
        file.seek(member.header_offset)
        return in_file(path), sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))) + file.tell()


def _variable(start: bytes, locate: Callable[[], tuple[Store, int]]) -> Variable | None:
    length = start.find(b"\n", 12) + 1  # a line feed ends the header
    shape, is_fortran, dtype = _parsed(start[:length])
    return variable_of(shape, dtype, lambda index: mapped(*locate(), shape, dtype, is_fortran, length)[index])


@lru_cache(64)  # a folder's chips share a few headers, and parsing one costs more than reading the chip
def _parsed(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    return read(file)

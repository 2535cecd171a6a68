"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import io
import tokenize
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.errors import InputError
from edgerad.roles.reader import StrayFileError
from edgerad.sources.containers.arrays import Plane, Variable, single_plane, stored_plane
from edgerad.sources.containers.stores import FileStore, Store, Unpacked
from edgerad.sources.containers.variables import Variables, readers

MAX_HEADER_BYTES = 10_000
MAX_ARRAYS = 256


def list_variables(path: Path) -> Variables:
    store = FileStore(path)
    if store.read(0, min(store.size, 2)) != b"PK":
        found = {"its array": _variable(store, 0)}
    else:
        from edgerad.sources.containers import zips

        members = [member for member in zips.members(path) if member.filename.endswith(".npy")]
        if len(members) > MAX_ARRAYS:
            raise InputError(f"it holds over {MAX_ARRAYS} arrays; save the samples as one matrix")
        found = {m.filename.removesuffix(".npy"): _variable(*zips.located(path, m)) for m in members}
    if not any(found.values()):
        raise StrayFileError("it holds no array of numbers; save a plain real or complex array")
    return {name: variable for name, variable in found.items() if variable}


def _variable(store: Store, offset: int) -> Variable | None:
    start = store.read(offset, min(MAX_HEADER_BYTES, max(store.size - offset, 0)))
    if not start.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError("it is not a NumPy file; save it with numpy.save, or correct its ending")
    length_ends = 10 if start[6:7] == b"\1" else 12
    length = length_ends + int.from_bytes(start[8:length_ends], "little")
    shape, is_fortran, dtype = _parsed(start[:length])

    def plane() -> Plane:
        found = stored_plane(store, offset + length, shape, dtype, "F" if is_fortran else "C")
        if isinstance(store, Unpacked):
            store.unpack()
        return found

    return single_plane(shape, dtype, plane)


@lru_cache(64)  # a folder's chips share a few headers, and parsing one costs more than reading the chip
def _parsed(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file, npy = io.BytesIO(header), np.lib.format
    try:
        with warnings.catch_warnings(action="ignore"):
            return (npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0)(
                file
            )
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise InputError("its NumPy header is cut short or damaged; copy it again") from error


NUMPY = readers("numpy", "NumPy .npy or .npz", (".npy", ".npz"), list_variables)

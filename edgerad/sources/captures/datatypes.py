"""Samples that lie as (pulse, cell, I/Q), as in SigMF and raw files, and SigMF's names for their types."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.errors import InputError
from edgerad.sources.containers.stores import Store


def sample_type(datatype: object) -> np.dtype[Any]:
    """The NumPy type of I and of Q, for a SigMF datatype such as `ci16_le`."""
    match = re.fullmatch(r"c(?:([iu])(8)(?:_[lb]e)?|([fiu])(16|32|64)_([lb])e)", str(datatype))
    if match is None or f"{match[3]}{match[4]}" in ("f16", "i64", "u64"):
        raise InputError(
            f"the datatype {datatype!r} is not complex SigMF; use one such as ci16_le or cf32_le"
        )
    order = ">" if match[5] == "b" else "<"
    return np.dtype(f"{order}{match[1] or match[3]}{int(match[2] or match[4]) // 8}")


def datatype_of(dtype: np.dtype[Any]) -> str:
    """The little-endian SigMF datatype that holds samples of this type."""
    if dtype.name in ("int64", "uint64", "float16"):
        return "cf64_le"
    return f"c{dtype.kind}{8 * dtype.itemsize}{'_le' * (dtype.itemsize > 1)}"


def row_reader(
    store: Store, offset: int, dtype: np.dtype[Any], cell_count: int
) -> Callable[[int, int], Array]:
    """A capture's `read_rows`, for pulses that begin at `offset`."""
    row_bytes = cell_count * 2 * dtype.itemsize

    def read_stored(first: int, stop: int) -> Array:
        values = store.rows(offset + first * row_bytes, 1, (stop - first) * row_bytes, 0).view(dtype)
        return values.astype(dtype.newbyteorder("="), copy=False).reshape(-1, cell_count, 2)

    def read_centred(first: int, stop: int) -> Array:
        return (read_stored(first, stop) ^ np.uint32(2**31)).view(np.int32)

    # Counts near 2**31, as offset binary has them, would lose their low bits in float32.
    return read_centred if dtype.name == "uint32" and read_stored(0, 1).mean() > 2**30 else read_stored

"""Samples that lie as (pulse, cell, I/Q), as in SigMF and raw files, and SigMF's names for their types."""

from bisect import bisect
from itertools import pairwise
from typing import Any

import numpy as np

from edgerad.core import Array, InputError
from edgerad.pulses.data.capture import Rows
from edgerad.pulses.data.samples import RAW_REMEDY, value_type
from edgerad.shared.containers.stores import Store


def sample_type(datatype: object) -> np.dtype[Any]:
    """The NumPy type of I and of Q, for a SigMF datatype such as `ci16_le`."""
    if str(datatype).startswith("r"):
        raise InputError(f"its samples are real ({datatype}), not complex SigMF; {RAW_REMEDY}")
    return value_type(datatype)


def datatype_of(dtype: np.dtype[Any]) -> str:
    """The little-endian SigMF datatype that holds samples of this type."""
    if dtype.name in ("int64", "uint64", "float16"):
        return "cf64_le"
    return f"c{dtype.kind}{8 * dtype.itemsize}{'_le' * (dtype.itemsize > 1)}"


def row_reader(store: Store, offset: int, dtype: np.dtype[Any], cell_count: int, parts: int = 2) -> Rows:
    """A capture's `read_rows`, for pulses that begin at `offset`."""
    row_bytes = cell_count * parts * dtype.itemsize

    def read_stored(first: int, stop: int) -> Array:
        values = np.empty((stop - first, cell_count, parts), dtype)
        with store() as file:
            file.seek(offset + first * row_bytes)
            if file.readinto(values) != values.nbytes:  # type: ignore[attr-defined]
                raise InputError("it became shorter while it was being read; copy it again")
        return values.astype(dtype.newbyteorder("="), copy=False)

    def read_centred(first: int, stop: int) -> Array:
        return (read_stored(first, stop) ^ np.uint32(2**31)).view(np.int32)

    # Counts near 2**31, as offset binary has them, would lose their low bits in float32.
    return read_centred if dtype.name == "uint32" and read_stored(0, 1).mean() > 2**30 else read_stored


def joined_rows(readers: dict[int, Rows]) -> Rows:
    """One `read_rows` from several, each of which serves from its row until the next one's."""
    starts = list(readers)

    def read_rows(first: int, stop: int) -> Array:
        edges = pairwise([first, *starts[bisect(starts, first) : bisect(starts, stop - 1)], stop])
        parts = [readers[starts[bisect(starts, a) - 1]](a, b) for a, b in edges]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return read_rows

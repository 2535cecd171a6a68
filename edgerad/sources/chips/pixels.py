"""What every chip reader checks: the size before decoding, and the values after."""

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import MAX_CHIP_SIDE
from edgerad.errors import InputError

MAX_CHIP_FILE_BYTES = 8 * MAX_CHIP_SIDE**2 + 2**20  # two float32 planes and a header


def check_size(rows: int, columns: int) -> None:
    if not (0 < rows <= MAX_CHIP_SIDE and 0 < columns <= MAX_CHIP_SIDE):
        raise InputError(
            f"it claims {rows} x {columns} pixels, but a chip has 1 to {MAX_CHIP_SIDE} a side; "
            "cut out the target, or copy the file again"
        )


def magnitudes(values: Array) -> Array:
    """Real or complex (row, column) values as C-ordered magnitudes in this machine's byte order."""
    pixels = np.abs(values) if values.dtype.kind == "c" else values
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("some of its pixels are NaN or infinite; replace them, or save the chip again")
    # Added noise may take some pixels below zero, but never most.
    if pixels.dtype.kind in "fi" and np.count_nonzero(pixels < 0) > 0.75 * pixels.size:
        raise InputError("most of its pixels are negative, as decibels are; save linear magnitudes")
    return pixels

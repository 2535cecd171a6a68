"""A SAR chip."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.frames import Frame
from edgerad.errors import InputError

MAX_CHIP_SIDE = 4_096


@dataclass(frozen=True)
class Chip(Frame):
    """A SAR chip. It carries no file name and no target type, so neither can reach a decision."""

    pixels: Array  # (range, cross-range) magnitudes of any real type and gain; the shadow points up
    pixel_spacing_m: float | None = None
    depression_deg: float | None = None

    @staticmethod
    def check_size(rows: int, columns: int) -> None:
        """Refuse a size that a file's header claims, before its pixels are decoded."""
        if not (0 < rows <= MAX_CHIP_SIDE and 0 < columns <= MAX_CHIP_SIDE):
            raise InputError(
                f"it claims {rows} x {columns} pixels, but a chip has 1 to {MAX_CHIP_SIDE} a side; "
                "cut out the target, or copy the file again"
            )

    @classmethod
    def from_values(cls, values: Array, *geometry: float | None) -> Self:
        """The chip of real or complex (row, column) values, checked. `geometry` gives the further fields."""
        pixels = np.abs(values) if values.dtype.kind == "c" else values
        native = np.float32 if pixels.dtype == np.float16 else pixels.dtype.newbyteorder("=")
        pixels = np.ascontiguousarray(pixels, native)
        if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
            raise InputError("some of its pixels are NaN or infinite; replace them, or save the chip again")
        # Added noise may take some pixels below zero, but never most.
        if pixels.dtype.kind in "fi" and np.count_nonzero(pixels < 0) > 0.75 * pixels.size:
            raise InputError("most of its pixels are negative, as decibels are; save linear magnitudes")
        return cls(pixels, *geometry)


class Stack(NamedTuple):
    """The chips of one file, which a reader may give in place of one chip."""

    labels: Sequence[str | None]  # one for each chip
    read: Callable[[int], Chip]

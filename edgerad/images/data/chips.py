"""A SAR chip."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from edgerad.core import Array, Frame, InputError
from edgerad.shared.containers.shapes import MAX_CHIP_SIDE
from edgerad.shared.read_options import Scale, Shadow


class ChipSizeError(InputError):
    """An image is too large for a chip, though it may be a scene."""


@dataclass(frozen=True)
class Chip(Frame):
    """A SAR chip. It carries no file name and no target type, so neither can reach a decision.

    None stands for what is not stated. An extractor is given chips that the pipeline has brought to the
    model's geometry: (range, cross-range) magnitudes with the shadow up.
    """

    pixels: Array  # (row, column), of any real type and gain
    pixel_spacing_m: float | None = None
    depression_deg: float | None = None
    _: KW_ONLY
    scale: Scale | None = None
    shadow: Shadow | None = None  # where it points in the picture
    untrained_deg: float = 0  # set by the pipeline: how far the depression is from all that was trained on

    def stating(self, geometry: Mapping[str, Any]) -> Self:
        """The chip with these values for the fields that it does not state."""
        missing = {name: value for name, value in geometry.items() if getattr(self, name) is None}
        return replace(self, **missing) if missing else self

    @staticmethod
    def check_size(rows: int, columns: int) -> None:
        """Refuse a size that a file's header claims, before its pixels are decoded."""
        if not (0 < rows <= MAX_CHIP_SIDE and 0 < columns <= MAX_CHIP_SIDE):
            raise ChipSizeError(
                f"it claims {rows} x {columns} pixels, but a chip has 1 to {MAX_CHIP_SIDE} a side; "
                "cut out the target, or copy the file again"
            )

    @classmethod
    def from_values(cls, values: Array, *geometry: float | None) -> Self:
        """The chip of real or complex (row, column) values, checked. `geometry` gives the further fields."""
        pixels = np.abs(values) if values.dtype.kind == "c" else values
        native = np.float32 if pixels.dtype == np.float16 else pixels.dtype.newbyteorder("=")
        pixels = np.ascontiguousarray(pixels, native)
        if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
            if not (finite.any() and np.isneginf(pixels[~finite]).all()):
                raise InputError(
                    "some of its pixels are NaN or infinite; replace them, or save the chip again"
                )
            # Only the logarithm of a zero gives this.
            return cls(np.maximum(pixels, pixels[finite].min()), *geometry, scale="db")
        return cls(pixels, *geometry, scale="magnitude" if values.dtype.kind == "c" else None)


class Stack(NamedTuple):
    """The chips of one file, which a reader may give in place of one chip."""

    labels: Sequence[str | None]  # one for each chip
    read: Callable[[int], Chip]


def middle(pixels: Array, side_px: int) -> Array:
    """A view of the square in the middle, or of as much of it as there is."""
    top, left = (max((length - side_px) // 2, 0) for length in pixels.shape)
    return pixels[top : top + side_px, left : left + side_px]

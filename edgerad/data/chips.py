"""A SAR chip."""

from dataclasses import dataclass

from edgerad.data.arrays import Array

MAX_CHIP_SIDE = 4_096


@dataclass(frozen=True)
class Chip:
    """A SAR chip. It carries no file name and no target type, so neither can reach a decision."""

    pixels: Array  # (range, cross-range) magnitudes of any real type and gain; the shadow points up
    pixel_spacing_m: float | None = None
    depression_deg: float | None = None

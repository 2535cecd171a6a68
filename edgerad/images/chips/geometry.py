"""A model's geometry, and how a chip is brought to it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from edgerad.core import Array, Expects, Framer, InputError
from edgerad.images.chips.storage import upright
from edgerad.images.data.chips import Chip
from edgerad.images.scales import chip_magnitudes, guess_scale, peak_of_one

USUAL_SPACING_M, USUAL_DEPRESSION_DEG = 0.2, 17.0  # of training chips that state none
SAME_SIZE = 1.03  # a smaller change moves no part of a vehicle by a pixel, and is not made
SAME_SIZE_UNKNOWN_DEPRESSION = 1.25  # the same, for a model whose training chips were never resampled
MOST_ENLARGEMENT = 8  # beyond it, a vehicle had too few pixels to be told from another
MOST_SIDE_PX = 1024  # of a resampled chip; only the middle of a larger one is kept
USUAL_SIDE_PX = 128  # of the chips of a model that does not say, and the least that is cut out of a scene
SCENE_RATIO = 2.5  # an image this many times as long as the model's chips is a scene
STEEPEST_DEG = 80  # range is stretched no further than for this depression


@dataclass(frozen=True)
class Geometry:
    """The fields are those of a model file's `input`. The first release stated no depression."""

    pixel_spacing_m: float = USUAL_SPACING_M  # of the training chips, and so of any that states none
    working_spacing_m: float | None = None  # of what the extractor is given, if that is another
    depression_deg: float | None = None  # the median of the training chips
    depressions_deg: Sequence[float] = ()  # their least and greatest
    chip_side_px: int = USUAL_SIDE_PX

    @classmethod
    def of(cls, expects: Expects) -> Self:
        return cls(**{name: expects[name] for name in cls.__dataclass_fields__ if name in expects})

    @property
    def spacing_m(self) -> float:
        return self.working_spacing_m or self.pixel_spacing_m

    def sides_px(self, spacing_m: Array | float) -> Any:
        """The side of a chip in pixels of this spacing, and the least side of a scene."""
        side_px = max(self.chip_side_px, USUAL_SIDE_PX) * self.pixel_spacing_m / spacing_m
        return side_px, SCENE_RATIO * side_px

    @staticmethod
    def squared(chip: Chip, spacing_m: Array) -> Chip:
        """A chip whose pixels are this far apart down and across, with square ones of the finer spacing."""
        chip = replace(chip, pixel_spacing_m=(finest_m := float(spacing_m.min())))
        if spacing_m.max() < SAME_SIZE * finest_m:
            return chip
        square = resampled(chip_magnitudes(chip.pixels, chip.scale or "magnitude"), *spacing_m / finest_m)
        return replace(chip, pixels=square, scale="magnitude")

    def check(self, chip: Chip) -> None:
        if (chip.pixel_spacing_m or 0) > MOST_ENLARGEMENT * self.spacing_m:
            raise InputError(
                f"its pixels are {chip.pixel_spacing_m:g} m apart, but the model is for "
                f"{self.spacing_m:g} m; train a model on chips of this spacing"
            )
        if chip.scale not in (None, "db") and guess_scale(chip.pixels) == "db":
            raise InputError(f"most of its pixels are negative, which no {chip.scale} is; give --scale db")

    def brought(self, chip: Chip, *, stretch: bool = True) -> Chip:
        """The chip as magnitudes with the shadow up, at the model's spacing.

        Slant range shrinks with the cosine of the depression, so `stretch` lengthens it by
        cos(the model's) / cos(the chip's). The chip still states its own depression.
        """
        chip, untrained_deg = upright(chip), 0.0
        down = across = (chip.pixel_spacing_m or self.pixel_spacing_m) / self.spacing_m
        if stretch and chip.depression_deg and self.depression_deg:
            angle_deg, (least_deg, most_deg) = abs(chip.depression_deg), self.depressions_deg
            down *= _cosine(self.depression_deg) / _cosine(angle_deg)
            untrained_deg = max(least_deg - angle_deg, angle_deg - most_deg, 0)
        same = SAME_SIZE if self.depression_deg else SAME_SIZE_UNKNOWN_DEPRESSION
        if not (1 / same < down < same and 1 / same < across < same):
            chip = replace(chip, pixels=resampled(chip.pixels, down, across))
        return replace(chip, pixel_spacing_m=self.spacing_m, untrained_deg=untrained_deg)


class BroughtChips(list[Chip]):
    """Chips in a model's geometry. `given` holds them as they came, for a second reading."""

    def __init__(self, given: Sequence[Chip], geometry: Geometry) -> None:
        super().__init__(map(geometry.brought, given))
        self.given, self.geometry = given, geometry


class ChipFramer(Framer):
    def __init__(self, expects: Expects) -> None:
        self.geometry = Geometry.of(expects)

    def cut(self, frames: Sequence[Chip]) -> Iterator[BroughtChips]:
        yield BroughtChips(frames, self.geometry)


def resampled(pixels: Array, down: float, across: float) -> Array:
    """Magnitudes enlarged about their middle by these factors, bicubically."""
    from PIL import Image

    sizes, starts, stops = [], [], []
    for length, factor in zip(pixels.shape[::-1], (across, down), strict=True):
        sizes.append(min(max(int(length * factor), 1), MOST_SIDE_PX))
        margin = max(length - sizes[-1] / factor, 0) / 2
        starts.append(margin)
        stops.append(length - margin)
    box = starts[0], starts[1], stops[0], stops[1]
    image = Image.fromarray(peak_of_one(pixels)).resize((sizes[0], sizes[1]), Image.Resampling.BICUBIC, box)
    return np.maximum(np.asarray(image), 0)


def _cosine(depression_deg: float) -> float:
    return math.cos(math.radians(min(depression_deg, STEEPEST_DEG)))

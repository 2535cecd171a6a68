"""A chip's own pixels, prepared as people prepare them for a network that they train elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgerad import Array, Chip, Extractor, UsageError, option


@dataclass(kw_only=True)
class Pixels(Extractor[Sequence[Chip]]):
    """The chip cropped or resized to a square, then scaled: (pixel / divisor - mean) / std."""

    name = "pixels"
    tasks = ("sar",)

    side: int = option(128, "Pixels on a side of the network's input", minimum=2, maximum=1024)
    fit: Literal["crop", "resize"] = option("crop", "Take the middle, padded with 0, or resize bilinearly")
    scaling: Literal["max", "min-max", "standard", "none"] = option(
        "max", "Each square by its own figures: to a peak of 1, to 0..1, to mean 0 and deviation 1, or not"
    )
    divisor: float = option(1, "What the scaled pixels are divided by, such as 255", minimum=1e-12)
    mean: tuple[float, ...] = option((0.0,), "Subtracted after `divisor`; one value, or one a channel")
    std: tuple[float, ...] = option((1.0,), "Divides after `mean`; one value, or one a channel")
    channels: int = option(1, "Copies of the image, for a network that takes colour", minimum=1, maximum=4)
    channels_last: bool = option(False, "Order the values (row, column, channel), as Keras does")

    def __post_init__(self) -> None:
        super().__post_init__()
        if {len(self.mean), len(self.std)} - {1, self.channels} or min(self.std) <= 0:
            raise UsageError(f"mean and std need 1 or {self.channels} values, and std above 0; correct them")

    def extract(self, frames: Sequence[Chip]) -> Array:
        """(chip, channel * side * side). The row of a chip that is all one value is NaN."""
        squares = np.stack([self._square(chip.pixels) for chip in frames])[:, None]
        low, high = squares.min((2, 3), keepdims=True), squares.max((2, 3), keepdims=True)
        squares[(low == high).ravel()] = np.nan
        if self.scaling == "max":
            squares /= high
        elif self.scaling == "min-max":
            squares = (squares - low) / (high - low)
        elif self.scaling == "standard":
            squares = (squares - squares.mean((2, 3), keepdims=True)) / squares.std((2, 3), keepdims=True)
        by_channel = [np.resize(each, self.channels) for each in (self.mean, self.std)]
        mean, std = np.array(by_channel, np.float32)[..., None, None]
        images = (squares / self.divisor - mean) / std
        return (images.transpose(0, 2, 3, 1) if self.channels_last else images).reshape(len(frames), -1)

    def _square(self, pixels: Array) -> Array:
        from PIL import Image

        image = Image.fromarray(np.asarray(pixels, np.float32))
        if self.fit == "resize":
            return np.asarray(image.resize((self.side, self.side), Image.Resampling.BILINEAR))
        left, top = ((length - self.side) // 2 for length in image.size)
        return np.asarray(image.crop((left, top, left + self.side, top + self.side)))

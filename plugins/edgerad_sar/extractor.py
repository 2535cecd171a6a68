"""Turns a chip of any size and gain into a small image of the vehicle and its shadow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from edgerad import Array, Chip, Extractor, option
from edgerad_sar.locating import gaussian_taps, locate, windows

SPACING_M, WINDOW_PX = 0.2, 96  # the window must be this wide to hold a vehicle and its shadow
CHIPS_IN_CACHE = 16  # chips that are worked on at once, so that they fit the processor's cache
PHASES = 8  # registration is to an eighth of a pixel
LOWEST_GROUND = 0.1  # of the vehicle's brightness: 8-bit files round darker ground to zero


@dataclass(kw_only=True)
class VehicleImage(Extractor[Sequence[Chip]]):
    """A square crop with the vehicle about 1 above the ground, and its shadow below it."""

    name = "vehicle-image"
    tasks = ("sar",)

    window_px: int = option(
        WINDOW_PX, "Side of the chip's middle part, which is searched", minimum=24, maximum=512
    )
    samples: int = option(48, "Samples on a side of the crop", minimum=8, maximum=96)
    step_px: float = option(1.33, "Pixels from one sample to the next", minimum=0.5, maximum=16)
    smoothing_px: float = option(0.75, "Sigma of the Gaussian smoothing; 0 for none", minimum=0, maximum=16)
    register: bool = option(True, "Centre the crop on the vehicle, not on the chip")
    shadow_side_px: float = option(7, "How far the crop is moved up, to the shadow", minimum=0, maximum=128)
    shadow_weight: float = option(0.8, "The weight of the shadow against the vehicle", minimum=0, maximum=10)
    shadow_width_px: float = option(18, "Sigma over which darkness fades sideways; 0 for never", minimum=0)
    zero_mean: bool = option(True, "Subtract the crop's mean")
    min_contrast: float = option(
        2.5, "Standard deviations above the ground below which a chip is empty; 0 keeps all", minimum=0
    )

    @property
    def finest_spacing_m(self) -> float:
        return SPACING_M * min(WINDOW_PX / self.window_px, 1)

    def extract(self, frames: Sequence[Chip]) -> Array:
        """(chip, sample * sample), row by row. The row of an empty chip is NaN."""
        images = np.empty((len(frames), self.samples, self.samples), np.float32)
        for start in range(0, len(frames), CHIPS_IN_CACHE):
            some = slice(start, start + CHIPS_IN_CACHE)
            self._draw(windows(frames[some], self.window_px), images[some])
        return images.reshape(len(frames), self.samples**2)

    def _draw(self, magnitudes: Array, images: Array) -> None:
        roots = np.sqrt(magnitudes, out=magnitudes)
        found = locate(roots)
        middle = np.full(len(roots), (self.window_px - 1) / 2)
        row, column = (found.row, found.column) if self.register else (middle, middle)
        np.matmul(self._taps(row - self.shadow_side_px) @ roots, self._taps(column).mT, out=images)
        images -= found.ground[:, None, None]
        # The vehicle is measured against itself and the shadow against the ground, so that their
        # ratio, which tells of the field and not of the vehicle, drops out.
        shadow_scale = self.shadow_weight / np.maximum(found.ground, LOWEST_GROUND * found.brightness)
        shadow = np.minimum(images, 0)
        images -= shadow
        images /= found.brightness[:, None, None]
        behind = np.exp(-((self._offsets_px() / (self.shadow_width_px or np.inf)) ** 2) / 2, dtype=np.float32)
        shadow *= shadow_scale[:, None, None] * behind
        images += shadow
        if self.zero_mean:
            images -= images.mean((1, 2), keepdims=True)
        images[found.contrast < self.min_contrast] = np.nan

    def _taps(self, centres_px: Array) -> Array:
        """(chip, sample, pixel) weights that crop, shift and smooth along one axis at once."""
        phases = np.rint((centres_px[:, None] + self._offsets_px()) * PHASES).astype(np.intp)
        return _tap_table(self.window_px, self.smoothing_px).take(phases, 0, mode="clip")

    def _offsets_px(self) -> Array:
        return (np.arange(self.samples) - (self.samples - 1) / 2) * self.step_px


@cache
def _tap_table(side_px: int, sigma_px: float) -> Array:
    return gaussian_taps(np.arange((side_px - 1) * PHASES + 1) / PHASES, side_px, sigma_px)

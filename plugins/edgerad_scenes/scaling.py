"""Scales a whole scene by one white level: amplitude from 0 to 1, clipped as in a display picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edgerad import Array, guess_scale, has_data, to_magnitudes

SEA_PERCENTILE = 25  # the sea is the dark part of a scene, even one that is mostly land
WHITE_OVER_SEA = 12.0  # the amplitude that is shown as white, in units of the sea's
BRIGHT_PERCENTILE = 99  # white is at least this percentile, so that land keeps its texture
CLIPPED_PIXELS = 6  # a scene was clipped already if this many sampled pixels share its highest value
CLIPPED_OVER_SEA = 40.0  # its maker's white is then kept, up to this many times the sea
LOWEST_VALUE = -200  # a value below this is a fill, such as -9999, and no measurement in any unit
PICTURE_SPAN_DB = 45.0  # taken to lie between black and white in an 8-bit picture of decibels


def white_level(amplitudes: Array, over_sea: float = WHITE_OVER_SEA) -> float:
    """The amplitude to show as white."""
    sea, bright = np.percentile(amplitudes, [SEA_PERCENTILE, BRIGHT_PERCENTILE])
    return float(max(over_sea * sea, bright) or amplitudes.max() or 1)


@dataclass(frozen=True)
class Scaling:
    """One for a whole scene, so that a pixel's brightness does not depend on its tile."""

    scale: str
    nodata: float | None
    white: float = 1.0  # in amplitude

    @classmethod
    def of(cls, sample: Array, nodata: float | None, scale: str | None) -> Self:
        """From pixels spread over the scene. A `scale` of None is guessed."""
        if sample.dtype == np.uint8 and scale in (None, "magnitude"):
            return cls("magnitude", nodata, 255.0)
        values = sample[has_data(sample, nodata, LOWEST_VALUE)]
        if not len(values):
            return cls("magnitude", nodata)
        scale = "magnitude" if values.dtype.kind == "c" else scale or guess_scale(values, calibrated=True)
        amplitudes = cls(scale, nodata)._amplitudes(values)
        highest = float(amplitudes.max())
        if highest and np.count_nonzero(amplitudes == highest) >= CLIPPED_PIXELS:
            if len(np.unique(amplitudes)) <= 256:  # a display picture that was saved in another type or unit
                return cls(scale, nodata, highest)
            return cls(scale, nodata, min(highest, white_level(amplitudes, CLIPPED_OVER_SEA)))
        return cls(scale, nodata, white_level(amplitudes))

    def brightness(self, pixels: Array) -> Array:
        """float32 from 0 to 1, and 0 where there is no data."""
        amplitudes = self._amplitudes(pixels)
        amplitudes /= np.float32(self.white)
        np.clip(amplitudes, 0, 1, out=amplitudes)
        if pixels.dtype.kind in "fc" or self.nodata or self.scale == "db":  # otherwise it is 0 already
            amplitudes[~has_data(pixels, self.nodata, LOWEST_VALUE)] = 0
        return amplitudes

    def _amplitudes(self, pixels: Array) -> Array:
        return to_magnitudes(pixels, self.scale, PICTURE_SPAN_DB / 255 if pixels.dtype == np.uint8 else 1)

"""Grey pictures that were saved as red, green and blue."""

import numpy as np

from edgerad.core import Array, StrayFileError

MOST_COLOUR = 8 / 255  # the mean spread of the three that compression might give grey, against the brightest
LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


def luminance(colours: Array) -> Array:
    """(row, column) from (row, column, red/green/blue and any more), in the same type."""
    grey = colours[..., :3] @ LUMINANCE
    return (grey if colours.dtype.kind in "fc" else grey.round()).astype(colours.dtype)


def grey_of(colours: Array) -> Array:
    """As `luminance`, for a chip, whose magnitudes false colour would hide."""
    planes = np.moveaxis(colours, -1, 0).copy()
    if (planes == planes[0]).all():
        return planes[0]
    brightest = 255 if colours.dtype == np.uint8 else np.abs(planes).max()
    if np.ptp(planes, axis=0).mean() > MOST_COLOUR * brightest:
        raise StrayFileError("it is in colour, which hides its magnitudes; save the chip in grey")
    return luminance(colours)

"""An image file as it is stored, and how its bands become the pixels that it means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from edgerad.core import Array
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.colours import grey_of, luminance

MOST_DECODED_BYTES = 2**26  # a larger scene is not decoded whole, but read in windows by GDAL
ORIENTATION_TAG = 274  # of TIFF and Exif
FILL = -9999  # a usual value for no data, which files often do not state

ReadBands = Callable[[Sequence[int], slice, slice], Array]  # to (row, column, band), as stored


class Band(NamedTuple):
    name: str = ""
    gain: float = 1.0  # what it means is gain * stored + offset. GDAL calls the gain its scale
    offset: float = 0.0
    unit: str = ""


class Turn(NamedTuple):
    """How stored pixels are turned upright: transposed, and then flipped."""

    transposes: bool = False
    flips_rows: bool = False
    flips_columns: bool = False

    @classmethod
    def of(cls, orientation: object) -> Self:
        return cls(orientation in (5, 6, 7, 8), orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7))

    def upright(self, stored: Array) -> Array:
        return self._flipped(stored.swapaxes(0, 1) if self.transposes else stored)

    def stored(self, upright: Array) -> Array:
        return self._flipped(upright).swapaxes(0, 1) if self.transposes else self._flipped(upright)

    def _flipped(self, pixels: Array) -> Array:
        return pixels[:: -1 if self.flips_rows else 1, :: -1 if self.flips_columns else 1]


@dataclass(frozen=True)
class Image:
    """Its `shape` and its windows are those of the upright picture, as a viewer shows it."""

    stored_shape: tuple[int, int]
    read_bands: ReadBands
    bands: Sequence[Band] = (Band(),)  # without transparency
    is_colour: bool = False  # the first three bands are red, green and blue
    palette: Array | None = None  # (value, red/green/blue)
    white: Any = None  # where zero is white: the stored value that is black
    turn: Turn = Turn()  # noqa: RUF009
    nodata: float | None = None
    is_placed: bool = False  # it says where on the Earth it lies

    @classmethod
    def whole(cls, values: Array, **fields: Any) -> Self:
        """Of (row, column, band) values in memory."""

        def read_bands(bands: Sequence[int], rows: slice, columns: slice) -> Array:
            return values[rows, columns, bands if len(bands) > 1 else slice(bands[0], bands[0] + 1)]

        return cls((values.shape[0], values.shape[1]), read_bands, **fields)

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored_shape[::-1] if self.turn.transposes else self.stored_shape

    def is_scaled(self, bands: Sequence[int]) -> bool:
        return any((self.bands[band].gain, self.bands[band].offset) != (1, 0) for band in bands)

    def is_in_db(self, bands: Sequence[int]) -> bool:
        return self.bands[bands[0]].unit.lower() == "db"

    def scene(self, name: str, bands: Sequence[int]) -> Scene:
        nodata = None if self.is_scaled(bands) else self.nodata
        return Scene(
            name, self.shape, partial(self.read, bands), nodata, "db" if self.is_in_db(bands) else None
        )

    def read(self, bands: Sequence[int], rows: slice, columns: slice, *, for_chip: bool = False) -> Array:
        """(row, column) pixels of one band, of two as I and Q, or of three as colours.

        Scaled values of a scene are NaN where they hold no data, as their fills are no longer known.
        """
        window = [
            slice(side - part.stop, side - part.start) if flips else part
            for part, side, flips in zip((rows, columns), self.shape, self.turn[1:], strict=True)
        ]
        values = stored = self.read_bands(bands, *window[:: -1 if self.turn.transposes else 1])
        if self.palette is not None:
            values = self.palette[stored[..., 0]]
        elif self.is_scaled(bands):
            gains, offsets = np.array([self.bands[band][1:3] for band in bands], np.float32).T
            values = stored * gains + offsets
            if not for_chip:
                lowest = np.iinfo(stored.dtype).min if stored.dtype.kind == "i" else 0
                values[np.isin(stored, [0, FILL, lowest, self.nodata or 0]).all(-1)] = np.nan
        elif self.white is not None:
            values = self.white - stored
        values = self.turn.upright(values)
        if values.shape[-1] == 3:
            return (grey_of if for_chip else luminance)(values)
        return values[..., 0] + np.complex64(1j) * values[..., 1] if len(bands) == 2 else values[..., 0]

    def stored_pixels(self, pixels: Array) -> Array:
        """(..., column/row) in the file, to which its coordinates refer, of those in the upright picture."""
        flipped = np.where(self.turn[:0:-1], self.shape[::-1] - pixels, pixels)
        return flipped[..., ::-1] if self.turn.transposes else flipped

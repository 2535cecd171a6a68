"""Reads a window of an image in bounded memory, however its pixels are laid out."""

import tempfile
import weakref
from collections.abc import Callable, Iterable
from typing import IO, Any

import numpy as np

from edgerad.core import Array, InputError
from edgerad.images.chip_files.colours import LUMINANCE, weighted
from edgerad.shared.read_options import ReadOptions

ROWS_AT_ONCE_PIXELS = 2**20  # in the whole rows that are unpacked or mapped at once
BAND_IN_MEMORY_BYTES = 2**24  # a larger band of unpacked rows goes to a temporary file

OneBand = Callable[[Array], Array]  # (row, column, band) to (row, column)


def stored_window(file: IO[bytes], starts: Iterable[int], dtype: Any, shape: tuple[int, ...]) -> Array:
    """An array whose rows begin at these bytes. A memory map would hold the rest of each row too."""
    pixels = np.empty(shape, dtype)
    for row, start in zip(pixels.reshape(len(pixels), -1).view(np.uint8), starts, strict=True):
        file.seek(start)
        if file.readinto(row) != len(row):  # type: ignore[attr-defined]
            raise EOFError("its pixels end past the file")
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


class Bands:
    """Windows of an image that unpacks only in whole rows. The latest rows are kept for the next window."""

    def __init__(self, unpack: Callable[[slice], Iterable[Array]]) -> None:
        """`unpack` gives those rows of the image, a few at a time."""
        self._unpack = unpack
        self._rows: slice | None = None

    def __call__(self, rows: slice, columns: slice) -> Array:
        if rows != self._rows:
            self._keep(rows)
        height, size = rows.stop - rows.start, self._dtype.itemsize
        starts = range(columns.start * size, height * self._row_bytes, self._row_bytes)
        return stored_window(self._file, starts, self._dtype, (height, columns.stop - columns.start))

    def _keep(self, rows: slice) -> None:
        if self._rows is not None:
            self._close()
        self._rows = None
        self._file = tempfile.SpooledTemporaryFile(BAND_IN_MEMORY_BYTES, buffering=0)  # noqa: SIM115
        self._close: Callable[[], object] = weakref.finalize(self, self._file.close)
        for part in self._unpack(rows):
            self._dtype, self._row_bytes = part.dtype, part[0].nbytes
            self._file.write(np.ascontiguousarray(part).data)
        self._rows = rows


def luminance(colours: Array) -> Array:
    """(row, column) from (row, column, red/green/blue and any more), in the same type."""
    return weighted(colours[..., :3], LUMINANCE.astype(np.float32))


def chosen_band(count: int, options: ReadOptions) -> OneBand:
    """The only band, or the one that --variable numbers from 1, or the two that it gives as I and Q."""
    numbers = {str(index + 1): index for index in range(count)}
    chosen = ["1"] if count == 1 else (options.variable or "").split(",")
    if len(chosen) > 2 or not numbers.keys() >= set(chosen):
        raise InputError(f"it holds {count} bands; give --variable 1 for the first, or 1,2 for I and Q")
    first, *second = (numbers[number] for number in chosen)
    if second:
        return lambda bands: bands[..., first] + np.complex64(1j) * bands[..., second[0]]
    return lambda bands: bands[..., first]

"""Windows of an image that unpacks only in whole rows, in bounded memory."""

import io
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgerad.core import Array
from edgerad.images.image_files.image import ReadBands

ROWS_AT_ONCE_PIXELS = 2**20  # in the whole rows that are unpacked or mapped at once
IN_MEMORY_BYTES = 2**24  # more rows than this go to a temporary file
MOST_KEPT_ROWS = 2**13


class KeptRows:
    """The rows of the latest windows, so that windows in reading order unpack each row once.

    Images that are read one after another may share one.
    """

    def __init__(self, *, in_memory: bool = False) -> None:
        self._file: Any = io.BytesIO() if in_memory else tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._source: object = None
        self._slots: dict[int, int] = {}  # where in the file each part of `step` rows lies

    def windows(self, unpack: ReadBands, step: int, width: int) -> ReadBands:
        """`unpack` is only asked for `step` rows at a time, and all their `width` columns."""

        def read(bands: Sequence[int], rows: slice, columns: slice) -> Array:
            parts = range(rows.start // step, -(-rows.stop // step))
            if self._source != (unpack, bands):
                self._source, self._slots = (unpack, bands), {}
            if not columns.start or len(self._slots) * step > MOST_KEPT_ROWS:  # the rows above are done with
                self._slots = {part: slot for part, slot in self._slots.items() if part in parts}
            for part in parts:
                if part not in self._slots:
                    own = slice(part * step, (part + 1) * step)
                    self._keep(part, step, unpack(bands, own, slice(0, width)))
            pixels = np.empty((rows.stop - rows.start, columns.stop - columns.start, len(bands)), self._dtype)
            size, seek, readinto = pixels.strides[1], self._file.seek, self._file.readinto
            for row, values in enumerate(pixels.reshape(len(pixels), -1).view(np.uint8), rows.start):
                seek(((self._slots[row // step] * step + row % step) * width + columns.start) * size)
                readinto(values)
            return pixels

        return read

    def _keep(self, part: int, step: int, pixels: Array) -> None:
        slot, self._dtype = min({*range(len(self._slots) + 1)} - {*self._slots.values()}), pixels.dtype
        self._file.seek(slot * step * pixels[0].nbytes)
        self._file.write(np.ascontiguousarray(pixels).reshape(-1).view(np.uint8))
        self._slots[part] = slot

"""SAR chips saved as JPEG, PNG or TIFF pictures of their magnitude."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import MAX_CHIP_SIDE, Chip
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError, named

MAX_CHIP_FILE_BYTES = 8 * MAX_CHIP_SIDE**2 + 2**20  # the largest chip in doubles, and a header
MOST_COLOUR = 8  # the mean spread of red, green and blue that compression might give a grey picture

# JFIF, one quantisation table, then a baseline frame of 8-bit grey with its rows and columns.
_PLAIN_JPEG = re.compile(
    rb"\xff\xd8\xff\xe0\x00\x10.{14}\xff\xdb\x00C.{65}\xff\xc0\x00\x0b\x08(..)(..)\x01", re.DOTALL
)
_TIFF_EXTENTS = ((273, 279), (324, 325))  # the tags for the offsets and sizes of strips, and of tiles


def read_image(path: Path, options: ReadOptions) -> Chip:
    import PIL.Image

    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path.open is slower)
        size = os.fstat(file.fileno()).st_size
        if size > MAX_CHIP_FILE_BYTES:
            raise InputError(f"its {size:,} bytes are too many for a chip; cut out the target")
        content = file.read(size)
    # Pillow takes half as long to parse a header as to decode a chip, so the usual one is spared that.
    if plain := _PLAIN_JPEG.match(content):
        rows, columns = int.from_bytes(plain[1]), int.from_bytes(plain[2])
        Chip.check_size(rows, columns)
        decoded = PIL.Image.frombytes("L", (columns, rows), content, "jpeg", "L", "")
        return Chip(np.ndarray((rows, columns), np.uint8, decoded.tobytes()))
    try:
        with warnings.catch_warnings(action="ignore"):
            image = PIL.Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF"))
            return Chip.from_values(_grey_levels(image, size))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"it claims over {MAX_CHIP_SIDE} pixels a side; cut out the target") from error


def _grey_levels(image: Any, file_bytes: int) -> Array:
    from PIL.ImageOps import exif_transpose

    Chip.check_size(image.height, image.width)
    if image.format == "TIFF":
        _check_tiff(image, file_bytes)
    exif_transpose(image, in_place=True)
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return np.asarray(image)
    colours = np.asarray(image.convert("RGB"))
    if np.ptp(colours.transpose(2, 0, 1).copy(), axis=0).mean() > MOST_COLOUR:
        raise StrayFileError("it is in colour, which hides its magnitudes; save the chip in grey")
    return np.asarray(image.convert("L"))


def _check_tiff(image: Any, file_bytes: int) -> None:
    tags = image.tag_v2
    for offsets, sizes in _TIFF_EXTENTS:  # libtiff would print its own complaint
        ends = map(sum, zip(tags.get(offsets, ()), tags.get(sizes, ()), strict=False))
        if any(end > file_bytes for end in ends):
            raise EOFError("its pixels end past the file")
    if getattr(image, "is_animated", False):
        first_size = image.size
        image.seek(1)
        if image.size == first_size:  # a smaller page is only an overview
            raise InputError("it holds several pages; save one chip to a file")
        image.seek(0)


IMAGE = Reader(
    "image", "sar", "JPEG, PNG or TIFF", named(".jpg", ".jpeg", ".png", ".tif", ".tiff"), read_image
)

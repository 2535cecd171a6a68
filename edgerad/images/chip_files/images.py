"""SAR chips saved as JPEG, PNG or TIFF pictures of their magnitude."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, Reader, named
from edgerad.images.chip_files.colours import grey_of
from edgerad.images.chip_files.tiff import read_tiff
from edgerad.images.data.chips import Chip, Stack
from edgerad.shared.containers.shapes import MAX_CHIP_SIDE
from edgerad.shared.read_options import ReadOptions

MAX_CHIP_FILE_BYTES = 8 * MAX_CHIP_SIDE**2 + 2**20  # the largest chip in doubles, and a header

# JFIF, one quantisation table, then a baseline frame of 8-bit grey with its rows and columns.
_PLAIN_JPEG = re.compile(
    rb"\xff\xd8\xff\xe0\x00\x10.{14}\xff\xdb\x00C.{65}\xff\xc0\x00\x0b\x08(..)(..)\x01", re.DOTALL
)
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# For each way in which Pillow drops the low bytes of a 16-bit PNG, how to get those and where grey's lie.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2]),
    "LA;16B": ("RGBA", [1] * 3),
}


def read_image(path: Path, options: ReadOptions) -> Chip | Stack:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path.open is slower)
        size = os.fstat(file.fileno()).st_size
        content = file.read(size if size <= MAX_CHIP_FILE_BYTES else 4)
    if content.startswith(_TIFF_MARKS):
        return read_tiff(path, options)
    if size > MAX_CHIP_FILE_BYTES:
        raise InputError(f"its {size:,} bytes are too many for a chip; cut out the target")
    import PIL.Image

    # Pillow takes half as long to parse a header as to decode a chip, so the usual one is spared that.
    if plain := _PLAIN_JPEG.match(content):
        rows, columns = int.from_bytes(plain[1]), int.from_bytes(plain[2])
        Chip.check_size(rows, columns)
        decoded = PIL.Image.frombytes("L", (columns, rows), content, "jpeg", "L", "")
        return Chip(np.ndarray((rows, columns), np.uint8, decoded.tobytes()))
    try:
        with warnings.catch_warnings(action="ignore"):
            return Chip.from_values(_grey_levels(content))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"it claims over {MAX_CHIP_SIDE} pixels a side; cut out the target") from error


def _grey_levels(content: bytes) -> Array:
    image = _opened(content)
    Chip.check_size(image.height, image.width)
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return np.asarray(_upright(image))
    mode, places = _LOW_BYTES.get(image.tile[0][3], (None, None))
    colours = np.asarray(_upright(image).convert("RGB"))
    if mode:
        low = _opened(content)
        low.tile = [low.tile[0]._replace(args=mode)]
        colours = colours.astype(np.uint16) << 8 | np.asarray(_upright(low))[..., places]
    return grey_of(colours)


def _opened(content: bytes) -> Any:
    import PIL.Image

    return PIL.Image.open(io.BytesIO(content), formats=("JPEG", "PNG"))


def _upright(image: Any) -> Any:
    from PIL.ImageOps import exif_transpose

    exif_transpose(image, in_place=True)
    return image


IMAGE = Reader(
    "image", "sar", "JPEG, PNG or TIFF", named(".jpg", ".jpeg", ".png", ".tif", ".tiff"), read_image
)

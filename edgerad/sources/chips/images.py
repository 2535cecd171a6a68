"""SAR chips saved as JPEG, PNG or TIFF pictures of their magnitude."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import MAX_CHIP_SIDE, Chip
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError, named
from edgerad.sources.chips.pixels import MAX_CHIP_FILE_BYTES, check_size, magnitudes

if TYPE_CHECKING:
    from PIL.Image import Image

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
    try:
        # Pillow takes half as long to parse a header as to decode a chip, so the usual one is spared that.
        if plain := _PLAIN_JPEG.match(content):
            rows, columns = int.from_bytes(plain[1]), int.from_bytes(plain[2])
            check_size(rows, columns)
            decoded = PIL.Image.frombytes("L", (columns, rows), content, "jpeg", "L", "")
            return Chip(np.ndarray((rows, columns), np.uint8, decoded.tobytes()))
        with warnings.catch_warnings(action="ignore"):
            image = PIL.Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "TIFF"))
            return Chip(_grey_levels(image, size))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"it claims over {MAX_CHIP_SIDE} pixels a side; cut out the target") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(
            "it is damaged, or no JPEG, PNG or TIFF of 8, 16 or 32 bits; copy it again or save it as .npy"
        ) from error
    except (OSError, EOFError, LookupError, SyntaxError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the picture is cut short or damaged ({error}); copy it again") from error


def _grey_levels(image: "Image", file_bytes: int) -> Array:
    from PIL.ImageOps import exif_transpose

    check_size(image.height, image.width)
    if image.format == "TIFF":
        _check_tiff(image, file_bytes)
    exif_transpose(image, in_place=True)
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return magnitudes(np.asarray(image))
    colours = np.asarray(image.convert("RGB"))
    if np.ptp(colours.transpose(2, 0, 1).copy(), axis=0).mean() > MOST_COLOUR:
        raise StrayFileError("it is in colour, which hides its magnitudes; save the chip in grey")
    return np.asarray(image.convert("L"))


def _check_tiff(image: "Image", file_bytes: int) -> None:
    tags = image.tag_v2  # type: ignore[attr-defined]
    for offsets, sizes in _TIFF_EXTENTS:  # libtiff would print its own complaint
        if (
            max(map(sum, zip(tags.get(offsets, ()), tags.get(sizes, ()), strict=False)), default=0)
            > file_bytes
        ):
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

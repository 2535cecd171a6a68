"""PNG and JPEG, which Pillow decodes."""

import re
import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.gdal import image_of, open_dataset
from edgerad.images.image_files.image import MOST_DECODED_BYTES, ORIENTATION_TAG, Band, Image, Turn

# JFIF, one quantisation table, then a baseline frame of 8-bit grey with its rows and columns.
_PLAIN_JPEG = re.compile(
    rb"\xff\xd8\xff\xe0\x00\x10.{14}\xff\xdb\x00C.{65}\xff\xc0\x00\x0b\x08(..)(..)\x01", re.DOTALL
)
# For each way in which Pillow drops the low bytes of a 16-bit PNG, how to get those and where grey's lie.
_LOW_BYTES = {
    "RGB;16B": ("RGB;16L", [0, 1, 2]),
    "RGBA;16B": ("RGBA;16L", [0, 1, 2]),
    "LA;16B": ("RGBA", [1] * 3),
}


def plain_jpeg(content: bytes) -> Array | None:
    """The pixels of the usual chip. Pillow would take half as long again to parse its header."""
    import PIL.Image

    if not (plain := _PLAIN_JPEG.match(content)):
        return None
    rows, columns = int.from_bytes(plain[1]), int.from_bytes(plain[2])
    Chip.check_size(rows, columns)
    decoded = PIL.Image.frombytes("L", (columns, rows), content, "jpeg", "L", "")
    return np.ndarray((rows, columns), np.uint8, decoded.tobytes())


def open_picture(path: Path, is_png: bool, kind: type[Chip | Scene]) -> Image:
    """By the format's own class, as `PIL.Image.open` refuses sizes that are usual for a scene."""
    name = "Png" if is_png else "Jpeg"
    opened = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    with warnings.catch_warnings(action="ignore"), opened(path) as picture:
        kind.check_size(picture.height, picture.width)
        size = picture.height * picture.width * {"L": 1, "P": 1, "I;16": 2}.get(picture.mode, 4)
        if size > MOST_DECODED_BYTES:
            dataset = open_dataset(path, "Reading so large a PNG or JPEG")
            return replace(image_of(dataset), turn=_turn(picture))
        mode, places = _LOW_BYTES.get(picture.tile[0][3], (None, None))
        if picture.mode == "L" or picture.mode.startswith("I"):
            values = np.asarray(picture)[..., None]
        else:  # Pillow finds a scene's luminance fastest, but a chip's colours must be looked at
            values = np.atleast_3d(picture.convert("RGB" if mode or kind is Chip else "L"))
        if mode:
            with opened(path) as low:
                low.tile = [low.tile[0]._replace(args=mode)]
                values = values.astype(np.uint16) << 8 | np.asarray(low)[..., places]
    count = values.shape[-1]
    return Image.whole(values, bands=[Band()] * count, is_colour=count == 3, turn=_turn(picture))


def _turn(picture: Any) -> Turn:
    """From what has been read of the file, where PNG's own `getexif` would decode all the rest."""
    import PIL.Image

    if picture.info.keys().isdisjoint(("exif", "xmp", "Raw profile type exif")):
        return Turn()
    return Turn.of(PIL.Image.Image.getexif(picture).get(ORIENTATION_TAG))

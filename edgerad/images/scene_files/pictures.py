"""Scenes saved as PNG or JPEG."""

from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, Reader, named
from edgerad.images.data.scenes import Scene
from edgerad.images.scene_files.gdal import read_with_gdal
from edgerad.shared.read_options import ReadOptions

MOST_DECODED_BYTES = 2**26  # Pillow decodes a picture whole, so GDAL reads a larger one by rows


def read_picture(path: Path, options: ReadOptions) -> Scene:
    with _opened(path) as image:
        shape, mode = (image.height, image.width), image.mode
    Scene.check_size(*shape)
    if shape[0] * shape[1] * {"L": 1, "P": 1, "I;16": 2}.get(mode, 4) > MOST_DECODED_BYTES:
        return read_with_gdal(path, options, "Reading so large a PNG or JPEG")
    return Scene.from_pixels(_grey(path), str(path))


def _opened(path: Path) -> Any:
    """By the format's own class, as `PIL.Image.open` refuses sizes that are usual for a scene."""
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile

    with path.open("rb") as file:
        is_png = file.read(4) == b"\x89PNG"
    return (PngImageFile if is_png else JpegImageFile)(path)


def _grey(path: Path) -> Array:
    with _opened(path) as image:
        return np.asarray(image if image.mode == "L" or image.mode.startswith("I") else image.convert("L"))


PICTURE = Reader("scene-picture", "scene", "PNG or JPEG", named(".png", ".jpg", ".jpeg"), read_picture)

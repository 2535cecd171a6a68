"""A scene as a picture that fits a screen, with its targets drawn on it."""

import itertools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import MARK, Array, naming, replacing
from edgerad.images.data.scenes import Scene
from edgerad.images.data.targets import Targets

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
LONGEST_SIDE, SHORTEST_SIDE = 4096, 800  # a scene is shrunk or enlarged by a whole factor to lie between
WINDOW_SIDE = 1024  # of the scene, read at once
MIDDLE_GREY = 0.25  # the brightness that the median pixel is shown with
# A byte for each pixel is written in a ninth of the time that three take. The last greys give way to colours.
NAMED, UNKNOWN, WEAK = 253, 254, 255
PALETTE = np.arange(NAMED, dtype=np.uint8).repeat(3).tobytes() + bytes.fromhex("ffd21f 3fd0ff ff7a59")
MOST_CAPTIONS = 300  # more would hide the scene
BOX_ROOM = 2  # pixels between a target and its frame


def greys(scene: Scene, pixels: Array) -> Array:
    """Pixels of the scene in any unit as uint8 for display, the same in every window. No-data is black."""
    if pixels.dtype == np.uint8:
        return pixels
    sample = scene.sample[:: len(scene.sample) // 2**15 + 1]
    sample = sample if scene.has_data(sample).any() else scene.sample
    black, median, white = np.percentile(_real(sample[scene.has_data(sample)]), [0.5, 50, 99.8])
    span = max(white - black, 1e-30)
    gamma = np.log(MIDDLE_GREY) / np.log(np.clip((median - black) / span, 0.004, 0.5))
    with np.errstate(all="ignore"):
        shares = np.clip((_real(pixels) - np.float32(black)) / np.float32(span), 0, 1) ** np.float32(gamma)
    return np.where(scene.has_data(pixels), shares * 255, 0).astype(np.uint8)


def _real(pixels: Array) -> Array:
    return (np.abs(pixels) if pixels.dtype.kind == "c" else pixels).astype(np.float32)


def overview(
    scene: Scene, longest: int = LONGEST_SIDE, seen: Callable[[Array, int, int], None] | None = None
) -> tuple[Any, float]:
    """The scene as a grey Pillow image, and the picture's pixels to each of the scene's.

    `seen` is given each window that is read, with its top and its left.
    """
    from PIL import Image

    rows, columns = scene.shape
    factor = -(-max(rows, columns) // longest)
    skip = next(n for n in range(max(factor // 2, 1), 0, -1) if factor % n == 0)  # the rest is averaged
    picture = Image.new("L", (-(-columns // factor), -(-rows // factor)))
    side = -(-WINDOW_SIDE // factor) * factor
    for top, left in itertools.product(range(0, rows, side), range(0, columns, side)):
        pixels = scene.read(slice(top, min(top + side, rows)), slice(left, min(left + side, columns)))
        if seen:
            seen(pixels, top, left)
        part = Image.fromarray(greys(scene, pixels[::skip, ::skip])).reduce(factor // skip)
        picture.paste(part, (left // factor, top // factor))
    return picture, 1 / factor


def save_picture(targets: Targets, path: Path, everything: bool = False) -> None:
    from PIL import Image, ImageDraw, PngImagePlugin

    picture, scale = overview(targets.scene)
    if (zoom := min(-(-SHORTEST_SIDE // max(picture.size)), 8)) > 1:
        picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
        scale = zoom
    (picture := picture.point(lambda grey: min(grey, NAMED - 1))).putpalette(PALETTE)
    pen, records = ImageDraw.Draw(picture), targets.kept(everything=everything)
    for record in records:
        left, top, right, bottom = (record[name] * scale for name in ("left", "top", "right", "bottom"))
        colour = WEAK if not record.get("detected", True) else NAMED if record["label"] else UNKNOWN
        pen.rectangle((left - BOX_ROOM, top - BOX_ROOM, right + BOX_ROOM, bottom + BOX_ROOM), outline=colour)
        if len(records) <= MOST_CAPTIONS:
            caption = f"{record['label'] or 'unknown'} {record['score']:.2f}"
            place = min(left, picture.width - pen.textlength(caption)), top - 16 if top > 16 else bottom + 4
            pen.text(place, caption, colour, stroke_width=1, stroke_fill=0)
    (notes := PngImagePlugin.PngInfo()).add_text("Comment", MARK)
    with naming(path), replacing(path) as file:
        if FORMATS[path.suffix.lower()] == "JPEG":
            picture.convert("RGB").save(file, "JPEG", quality=90, comment=MARK)
        else:  # speckle has no repeats to search for
            picture.save(file, "PNG", compress_type=zlib.Z_RLE, pnginfo=notes)

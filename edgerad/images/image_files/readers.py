"""An image file as a chip or as a scene."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edgerad.core import InputError, Reader, named
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files import tiff
from edgerad.images.image_files.bands import chosen_bands
from edgerad.images.image_files.image import Image
from edgerad.images.image_files.pictures import open_picture, plain_jpeg
from edgerad.images.scene_files.places import locator_of
from edgerad.images.scene_files.sentinel import annotation_beside
from edgerad.shared.read_options import ReadOptions

SMALL_FILE_BYTES = 2**20  # such a chip is read at once


def open_image(path: Path, kind: type[Chip | Scene]) -> Image | list[Callable[[], Image]]:
    """The image, or what opens each of its pages. Its content tells its format, as names mislead."""
    with path.open("rb", buffering=0) as file:
        start = file.read(4)
    return (
        tiff.open_tiff(path, kind) if start in tiff.MARKS else open_picture(path, start == b"\x89PNG", kind)
    )


def read_chip(path: Path, options: ReadOptions) -> Chip | Stack:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path.open is slower)
        size = os.fstat(file.fileno()).st_size
        if size <= SMALL_FILE_BYTES and (pixels := plain_jpeg(file.read(size))) is not None:
            return Chip(pixels)
    if isinstance(pages := open_image(path, Chip), Image):
        return _chip(pages, options)
    return Stack([None] * len(pages), lambda number: _chip(pages[number](), options))


def _chip(image: Image, options: ReadOptions) -> Chip:
    bands, *others = chosen_bands(image, options).values()
    if others:
        raise InputError(f"it holds {len(image.bands)} bands; give --variable 1 for the first")
    rows, columns = (slice(0, side) for side in image.shape)
    chip = Chip.from_values(image.read(bands, rows, columns, for_chip=True))
    return replace(chip, scale="db") if image.is_in_db(bands) else chip


def read_scene(path: Path, options: ReadOptions) -> Scene:
    """With where it lies, if it says so or is an image of an unpacked product."""
    image = only_page(open_image(path, Scene))
    place = annotation_beside(path, image.shape)
    if not place and image.is_placed and (locate := locator_of(path)):
        place = {"locate": lambda pixels: locate(image.stored_pixels(pixels))}
    first, *others = (
        replace(image.scene(str(path), bands), polarisation=polarisation, **place)
        for polarisation, bands in chosen_bands(image, options).items()
    )
    return replace(first, others=others)


def only_page(pages: Image | list[Callable[[], Image]]) -> Image:
    if isinstance(pages, Image):
        return pages
    raise InputError("it holds several pages of one size; save each as a scene of its own, or as a band")


_PICTURES, _TIFFS = named(".jpg", ".jpeg", ".png"), named(".tif", ".tiff")
READERS = [
    Reader("image", "sar", "PNG or JPEG", _PICTURES, read_chip, single=True),
    Reader("tiff", "sar", "TIFF: an image or a stack", _TIFFS, read_chip),
    Reader("scene-tiff", "scene", "TIFF, GeoTIFF or COG", _TIFFS, read_scene),
    Reader("scene-picture", "scene", "PNG or JPEG", _PICTURES, read_scene),
]

"""Tells a scene from a chip, among the images that a chip model is given."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgerad.core import EdgeradError, InputError, WrongTaskError, reader_for
from edgerad.images.chip_files.finding import open_chip
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.geometry import Geometry
from edgerad.images.data.chips import Chip, ChipSizeError
from edgerad.images.data.scenes import Scene
from edgerad.images.scene_files.finding import open_scene, with_options
from edgerad.shared.read_options import GEOMETRY, ReadOptions


def is_large(shape: tuple[int, ...], spacing_m: float | None, geometry: Geometry) -> bool:
    """Both in pixels and on the ground."""
    return max(shape) >= round(geometry.sides_px(min(spacing_m or math.inf, geometry.pixel_spacing_m))[1], 6)


def chip_or_scene(item: ChipEntry | Chip | Scene, options: ReadOptions, geometry: Geometry) -> Chip | Scene:
    """A large chip is a scene, and so is a large image that is no sound chip, such as one with no-data."""
    if isinstance(item, Scene):
        return with_options(item, options)
    path = item.path if isinstance(item, ChipEntry) else None
    try:
        chip = open_chip(item, options)
    except InputError as error:
        reader = reader_for(path) if path and path.is_file() else None
        is_too_large = isinstance(error, ChipSizeError)
        if path and reader and (reader.task == "scene" or (is_too_large and reader_for(path, "scene"))):
            return open_scene(path, options)
        scene = None if isinstance(error, WrongTaskError) else _stored_scene(path, options)
        if scene is None or not is_large(scene.shape, options.pixel_spacing_m, geometry):
            raise
        return with_options(scene, options)
    if not is_large(chip.pixels.shape, chip.pixel_spacing_m, geometry):
        return chip
    scene = _stored_scene(path, options) or Scene.from_pixels(chip.pixels, str(path or "scene"))
    stated = {name: value for name in GEOMETRY if (value := getattr(chip, name)) is not None}
    return with_options(scene, replace(options, **stated))


def _stored_scene(path: Path | None, options: ReadOptions) -> Scene | None:
    """As a scene's reader gives it: with its place, and read a window at a time."""
    with suppress(EdgeradError):
        return open_scene(path, ReadOptions(variable=options.variable)) if path else None
    return None

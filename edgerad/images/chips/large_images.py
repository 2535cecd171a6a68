"""Tells a scene from a chip, among the images that a chip model is given."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgerad.core import Array, EdgeradError, Expects, InputError, WrongTaskError, reader_for
from edgerad.images.chip_files.finding import open_chip
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.geometry import USUAL_SPACING_M
from edgerad.images.data.chips import Chip, ChipSizeError
from edgerad.images.data.scenes import Scene
from edgerad.images.scene_files.finding import open_scene, with_options
from edgerad.shared.containers.shapes import MAX_CHIP_SIDE
from edgerad.shared.read_options import GEOMETRY, ReadOptions

USUAL_SIDE_PX = 128  # of the chips of a model that does not say, and the least that is cut out
SCENE_RATIO = 2.5  # an image this many times as long as the model's chips is a scene


def chip_side_px(expects: Expects) -> int:
    return max(expects.get("chip_side_px", 0), USUAL_SIDE_PX)


def is_large(shape: tuple[int, ...], spacing_m: float | None, expects: Expects) -> bool:
    """Both in pixels and on the ground."""
    finer = min(spacing_m / expects.get("pixel_spacing_m", USUAL_SPACING_M), 1) if spacing_m else 1
    return max(shape) * finer >= SCENE_RATIO * chip_side_px(expects)


def chip_or_scene(item: ChipEntry | Chip | Scene, options: ReadOptions, expects: Expects) -> Chip | Scene:
    """A large chip is a scene, and so is a large image that is no sound chip, such as one with no-data."""
    if isinstance(item, Scene):
        return with_options(item, options)
    path = item.path if isinstance(item, ChipEntry) else None
    try:
        chip = open_chip(item, options) if isinstance(item, ChipEntry) else item.stating(options.geometry())
    except InputError as error:
        reader = reader_for(path) if path and path.is_file() else None
        if path and reader and (reader.task == "scene" or _is_too_large(error, path)):
            return open_scene(path, options)
        scene = None if isinstance(error, WrongTaskError) else _stored_scene(path, options)
        if scene is None or not is_large(scene.shape, options.pixel_spacing_m, expects):
            raise
        return with_options(scene, options)
    if not is_large(chip.pixels.shape, chip.pixel_spacing_m, expects):
        return chip
    scene = _stored_scene(path, options) or Scene.from_pixels(chip.pixels, str(path or "scene"))
    stated = {name: value for name in GEOMETRY if (value := getattr(chip, name)) is not None}
    return with_options(scene, replace(options, **stated))


def _is_too_large(error: InputError, path: Path) -> bool:
    return isinstance(error, ChipSizeError) and reader_for(path, "scene") is not None


def _stored_scene(path: Path | None, options: ReadOptions) -> Scene | None:
    """As a scene's reader gives it: with its place, and read a window at a time."""
    with suppress(EdgeradError):
        return open_scene(path, ReadOptions(variable=options.variable)) if path else None
    return None


def padded_chip(scene: Scene, side_px: Array) -> tuple[slice, slice] | None:
    """The window of an image that is no larger than a chip once its flat or repeated borders are cut."""
    if max(scene.shape) > MAX_CHIP_SIDE:
        return None
    rows, columns = scene.shape
    if (SCENE_RATIO * side_px > scene.shape).all():
        return slice(0, rows), slice(0, columns)
    changes = np.zeros(rows, bool), np.zeros(columns, bool)  # whether each differs from the one before
    for top in range(0, rows, USUAL_SIDE_PX):
        first = max(top - 1, 0)
        pixels = np.nan_to_num(scene.read(slice(first, min(top + USUAL_SIDE_PX, rows)), slice(0, columns)))
        changes[0][first + 1 : first + len(pixels)] = (pixels[1:] != pixels[:-1]).any(1)
        changes[1][1:] |= (pixels[:, 1:] != pixels[:, :-1]).any(0)
        places = [np.flatnonzero(along) for along in changes]
        if any(
            len(own) and np.ptp(own) >= SCENE_RATIO * side for own, side in zip(places, side_px, strict=True)
        ):
            return None
    down, across = (slice(int(own[0]), int(own[-1])) if len(own) > 1 else slice(0, 1) for own in places)
    return down, across

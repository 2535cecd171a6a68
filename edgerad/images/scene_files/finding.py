"""Finds scenes on disk, and opens them with what the user says of them."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, files_under, naming, reader_for, reading
from edgerad.images.data.coverage import Coverage
from edgerad.images.data.scenes import LabelledScene, ReadWindow, Scene
from edgerad.images.scene_files.labels import SceneEntry, is_scene_list, labelled_beside, listed_scenes
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import read_file

_NO_SCENE = re.compile(r"(^|/)previews?/|\.boxes\d*\.png$", re.IGNORECASE)


def find_scenes(path: Path) -> list[SceneEntry]:
    """The scene at `path`, or those in that folder, VOC or YOLO list, or COCO file."""
    if not path.is_dir():
        entries = listed_scenes(path) if is_scene_list(path) else labelled_beside([path])
    else:
        with naming(path):
            entries = labelled_beside(scene_files(path))
    if not entries:
        raise InputError(f"{path}: it holds no scenes; give TIFF, PNG, JPEG, NumPy or SICD files")
    return entries


def scene_files(folder: Path) -> list[Path]:
    """Those in and below a folder, without a product's previews or the pictures that `--picture` drew."""
    files = (
        file for file in files_under(folder) if not _NO_SCENE.search(file.relative_to(folder).as_posix())
    )
    return [file for file in files if reader_for(file, "scene")]


def open_scene(path: str | Path, options: ReadOptions | None = None) -> Scene:
    """Open a scene in any format that a reader knows. Its pixels are read as they are needed."""
    scene: Scene = read_file(path, "scene", options)
    coverage = Coverage(scene.shape, scene.has_data) if scene.locate else None
    scene = replace(scene, read=partial(_read, path, scene.read, coverage), coverage=coverage)
    return with_options(scene, options or ReadOptions())


def with_options(scene: Scene, options: ReadOptions) -> Scene:
    """The scene, with what the user says for all that it does not state."""
    given: dict[str, Any] = {
        **options.geometry(),
        "tile_side": options.tile_side,
        "start_utc_s": options.utc_s(),
    }
    if spacing_m := given.pop("pixel_spacing_m", None):
        given["spacing_m"] = (spacing_m, spacing_m)
    given["rules"] = options.rules() or None
    return replace(scene, **{name: value for name, value in given.items() if getattr(scene, name) is None})


def open_labelled(entry: SceneEntry, options: ReadOptions | None = None) -> LabelledScene:
    scene = open_scene(entry.path, options)
    with naming(entry.path):
        boxes = entry.boxes(scene.shape)
    (corners, labels), (crowds, crowd_labels) = (
        (np.reshape([box.corners for box in part], (-1, 4)), tuple(box.label for box in part))
        for part in ([box for box in boxes if box.is_crowd == is_crowd] for is_crowd in (False, True))
    )
    return LabelledScene(scene, corners, labels, crowds=crowds, crowd_labels=crowd_labels)


def _read(
    path: str | Path, read: ReadWindow, coverage: Coverage | None, rows: slice, columns: slice
) -> Array:
    with reading(path):
        pixels = read(rows, columns)
    if coverage:
        coverage.note(rows, columns, pixels)
    return pixels

"""Finds scenes on disk, and opens them with what the user says of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from edgerad.core import Array, InputError, files_under, first_few, log, named, naming, reader_for, reading
from edgerad.images.data.coverage import Coverage
from edgerad.images.data.scenes import LabelledScene, Scene
from edgerad.images.scene_files.labels import SceneEntry, is_scene_list, labelled_beside, listed_scenes
from edgerad.images.scene_files.products import is_product_folder, read_product, twin_names
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import read_file

_NO_SCENE = re.compile(r"(^|/)previews?/|\.boxes\d*\.png$", re.IGNORECASE)
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
_OTHER_IMAGES = (".jp2", ".img", ".vrt", ".nc", ".bmp", ".gif", ".webp")
_MAY_HOLD_SCENES = named(*_ARCHIVES, *_OTHER_IMAGES)


def find_scenes(path: Path) -> list[SceneEntry]:
    """The scene at `path`, or those in that folder, VOC or YOLO list, or COCO file."""
    passed_over: list[Path] = []
    if not path.is_dir():
        entries = listed_scenes(path) if is_scene_list(path) else labelled_beside([path])
    else:
        with naming(path):
            entries = labelled_beside(scene_files(path, passed_over))
    note = f"passed over {listed(passed_over, path)}"
    if not entries:
        cause = f"it holds no scenes, and edgerad {note}" if passed_over else "it holds no scenes"
        raise InputError(
            f"{path}: {cause}; give Sentinel-1 products, or TIFF, PNG, JPEG, NumPy or SICD files"
        )
    if passed_over:
        log.warning("%s: %s; to have them judged, unpack them or convert them to GeoTIFF", path, note)
    return entries


def listed(files: Sequence[Path], folder: Path) -> str:
    return first_few([file.relative_to(folder) for file in files])


def scene_files(folder: Path, passed_over: list[Path] | None = None) -> list[Path]:
    """Those in and below a folder, without previews or the pictures that `--picture` drew.

    A product is its folder, or its zip where both are there. Archives and images that no reader takes are
    added to `passed_over`.
    """

    @cache
    def product_of(parent: Path) -> Path | None:
        if is_product_folder(parent):
            return parent
        return None if parent == folder else product_of(parent.parent)

    scenes: dict[Path, None] = {}
    for file in files_under(folder):
        if product := product_of(file.parent):
            scenes[product] = None
        elif _NO_SCENE.search(file.relative_to(folder).as_posix()):
            continue
        elif reader_for(file, "scene"):
            scenes[file] = None
        elif _MAY_HOLD_SCENES(file) and passed_over is not None:
            passed_over.append(file)
    zipped = {path.with_name(*twin_names(path.name)) for path in scenes if path.suffix == ".zip"}
    return [path for path in scenes if path not in zipped]


def open_scene(path: str | Path, options: ReadOptions | None = None) -> Scene:
    """Open a scene in any format that a reader knows. Its pixels are read as they are needed."""
    if is_product_folder(Path(path)):
        with reading(path):
            scene = read_product(Path(path), options or ReadOptions())
    else:
        scene = read_file(path, "scene", options)
    first, *others = (_watched(each, path) for each in (scene, *scene.others))
    return with_options(replace(first, others=others), options or ReadOptions())


def _watched(scene: Scene, path: str | Path) -> Scene:
    """With reading that names the file in its errors, and notes where a placed scene holds data."""
    coverage = Coverage(scene.shape, scene.nodata) if scene.locate else None

    def read(rows: slice, columns: slice) -> Array:
        with reading(path):
            pixels = scene.read(rows, columns)
        if coverage:
            coverage.note(rows, columns, pixels)
        return pixels

    return replace(scene, read=read, coverage=coverage)


def with_options(scene: Scene, options: ReadOptions) -> Scene:
    """The scene, with what the user says for all that it does not state."""
    given = {**options.geometry(), "start_utc_s": options.utc_s(), "rules": options.rules() or None}
    if spacing_m := given.pop("pixel_spacing_m", None):
        given["spacing_m"] = (spacing_m, spacing_m)
    return replace(
        scene,
        tile_side=options.tile_side or scene.tile_side,
        others=[with_options(other, options) for other in scene.others],
        **{name: value for name, value in given.items() if getattr(scene, name) is None},
    )


def open_labelled(entry: SceneEntry, options: ReadOptions | None = None) -> LabelledScene:
    scene = open_scene(entry.path, options)
    with naming(entry.path):
        boxes = entry.boxes(scene.shape)
    (corners, labels), (crowds, crowd_labels) = (
        (np.reshape([box.corners for box in part], (-1, 4)), tuple(box.label for box in part))
        for part in ([box for box in boxes if box.is_crowd == is_crowd] for is_crowd in (False, True))
    )
    return LabelledScene(scene, corners, labels, crowds=crowds, crowd_labels=crowd_labels)

"""What `edgerad inspect` says of scenes."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import EdgeradError, log, reader_for
from edgerad.images.chip_files.finding import open_chip
from edgerad.images.data.chips import ChipSizeError
from edgerad.images.data.scenes import Scene
from edgerad.images.scene_files.finding import find_scenes, open_labelled, open_scene
from edgerad.images.scene_files.labels import SceneEntry
from edgerad.images.scene_files.products import is_product_folder
from edgerad.images.scene_picture import overview
from edgerad.shared.containers import has_arrays
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import check_drawable

PICTURE_SIDE = 1024
LARGEST_CHIP_SIDE = 256  # `inspect` takes an image with both sides longer than this for a scene


def describe(path: Path, options: ReadOptions) -> dict[str, Any] | None:
    """Chips and captures come in the same formats, so only what is plainly a scene is taken for one."""
    try:
        entries = find_scenes(path)
        scene = open_scene(entries[0].path, options)
        if not _is_plainly_a_scene(scene, entries[0]):
            return None
    except EdgeradError:
        if is_product_folder(path) or (
            path.is_file() and reader_for(path, "scene") and _is_no_chip(path, options)
        ):
            raise
        return None
    return _scene(scene) if entries[0].path == path else _scenes(entries, options)


def _is_no_chip(path: Path, options: ReadOptions) -> bool:
    try:
        open_chip(path, options)
    except EdgeradError as error:
        return isinstance(error, ChipSizeError) or not reader_for(path, "sar")
    return False


def _is_plainly_a_scene(scene: Scene, entry: SceneEntry) -> bool:
    is_complex_array = has_arrays(entry.path) and scene.read(slice(0, 1), slice(0, 1)).dtype.kind == "c"
    if scene.locate or (min(scene.shape) > LARGEST_CHIP_SIDE and not is_complex_array):
        return True
    return bool(entry.boxes(scene.shape))


def draw_file(figure: Any, path: Path, options: ReadOptions) -> None:
    if not is_product_folder(path):
        check_drawable(path)
    scene, axes = open_scene(path, options), figure.subplots()
    extent = (0, scene.shape[1], scene.shape[0], 0)
    axes.imshow(overview(scene, PICTURE_SIDE)[0], cmap="gray", vmin=0, vmax=255, extent=extent)
    axes.set(xlabel="column", ylabel="row")


def _scene(scene: Scene) -> dict[str, Any]:
    (rows, columns), valid = scene.shape, scene.has_data(scene.sample)
    values = np.abs(scene.sample[valid]) if scene.sample.dtype.kind == "c" else scene.sample[valid]
    corners = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)])
    places = scene.locate(corners).round(6).tolist() if scene.locate else []
    lowest, median, highest = np.percentile(values, [0, 50, 100]).tolist()
    names = ("top_left", "top_right", "bottom_right", "bottom_left")
    return {
        "kind": "scene",
        "rows": rows,
        "columns": columns,
        "pixels": str(scene.sample.dtype),
        "nodata": scene.nodata if scene.nodata is None or np.isfinite(scene.nodata) else str(scene.nodata),
        "sampled": {
            "share_with_data": round(float(valid.mean()), 3),
            "lowest": lowest,
            "median": median,
            "highest": highest,
        },
        "polarisations": [each.polarisation for each in (scene, *scene.others) if each.polarisation] or None,
        "time": scene.start_utc_s and f"{datetime.fromtimestamp(scene.start_utc_s, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "pixel_spacing_m": [round(step_m, 3) for step_m in scene.pixel_spacing_m() or ()] or None,
        "corners": {
            name: f"latitude {latitude}, longitude {longitude}"
            for name, (longitude, latitude) in zip(names, places, strict=False)
        }
        or None,
    }


def _scenes(entries: list[SceneEntry], options: ReadOptions) -> dict[str, Any]:
    """How a folder or a list would be read for training."""
    classes, errors = Counter[str](), []
    for entry in entries:
        try:
            classes.update(open_labelled(entry, options).labels)
        except EdgeradError as error:
            errors.append(error)
    if errors:
        log.warning("%s", errors[0])
    return {
        "kind": "scenes",
        "scenes": len(entries),
        "unreadable_or_unlabelled": len(errors),
        "classes": dict(sorted(classes.items())),
    }

"""Labelled scenes as VOC, COCO and YOLO lay them out."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad.core import Array, InputError, naming, needs_extra, reading

IMAGE_ENDINGS = (".jpg", ".png", ".tif", ".tiff", ".jpeg", ".npy", ".JPG", ".PNG", ".TIF", ".TIFF", ".JPEG")
# LS-SSDD's cut images, which some copies part by split. Its `JPEGImages` holds the whole scenes.
_LS_SSDD_FOLDERS = ("JPEGImages_sub", "JPEGImages_sub_train", "JPEGImages_sub_test")
# For a folder of images, the folders beside it that may hold their labels, and those files' ending.
_LABEL_FOLDERS = {
    "JPEGImages": [("Annotations", ".xml"), ("labels", ".txt")],
    "images": [("labels", ".txt"), ("annotations", ".xml"), ("Annotations", ".xml")],
    **{folder: [("Annotations_sub", ".xml")] for folder in _LS_SSDD_FOLDERS},
}


class Box(NamedTuple):
    label: str
    corners: Sequence[float]  # left, top, right, bottom in pixels
    is_crowd: bool = False


class SceneEntry(NamedTuple):
    """An image, and how its boxes are read once its rows and columns are known."""

    path: Path
    boxes: Callable[[tuple[int, int]], list[Box]]


def is_scene_list(path: Path) -> bool:
    return path.suffix.lower() in (".txt", ".json")


def listed_scenes(path: Path) -> list[SceneEntry]:
    """The images of a COCO file, of a VOC list of names, or of a YOLO list of paths."""
    with naming(path):
        content = path.read_bytes()
    try:
        if path.suffix.lower() == ".json":
            return _coco(path, json.loads(content))
        lines = [line.strip() for line in content.decode("utf-8-sig").splitlines() if line.strip()]
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path}: this is no COCO file, or list of images in UTF-8 ({error!r}); correct it"
        ) from error
    return labelled_beside([_listed_image(path, line) for line in lines])


def labelled_beside(images: Sequence[Path]) -> list[SceneEntry]:
    """Images whose labels are in files of their own."""
    names: dict[Path, Mapping[int, str]] = {}  # YOLO's, for each folder of labels
    return [SceneEntry(image, partial(_boxes_beside, image, names)) for image in images]


def _first(paths: Sequence[Path]) -> Path:
    """The first that exists or, so that an error can name it, the likeliest."""
    return next(filter(Path.is_file, paths), paths[0])


def _listed_image(listing: Path, line: str) -> Path:
    if line.endswith(IMAGE_ENDINGS):
        return _first([listing.parent / line.replace("\\", "/"), Path(line)])
    roots = [folder.parent for folder in listing.absolute().parents if folder.name == "ImageSets"]
    root = _as_given(roots[0], listing) if roots else listing.parent
    stem = line.removesuffix(" 1").removesuffix(" -1").removesuffix(" 0").strip()  # a class's own list
    nested = (f"JPEGImages_sub/{folder}" for folder in _LS_SSDD_FOLDERS[1:])
    folders = filter(Path.is_dir, (root / folder for folder in (*_LABEL_FOLDERS, *nested, "")))
    return _first([folder / (stem + end) for folder in folders for end in IMAGE_ENDINGS])


def _as_given(folder: Path, inside: Path) -> Path:
    """A folder above `inside`, relative if the user's path was."""
    return next((parent for parent in inside.parents if parent.absolute() == folder), folder)


def _boxes_beside(
    image: Path, yolo_names: dict[Path, Mapping[int, str]], shape: tuple[int, int]
) -> list[Box]:
    parts, places = image.absolute().with_suffix("").parts, []
    for depth in reversed(range(len(parts) - 1)):
        for folder, ending in _LABEL_FOLDERS.get(parts[depth], ()):
            inner = (part for part in parts[depth + 1 : -1] if part not in _LS_SSDD_FOLDERS)
            places.append(Path(*parts[:depth], folder, *inner, parts[-1] + ending))
    path = _first([*places, image.with_suffix(".xml"), image.with_suffix(".txt")])
    if not path.is_file():
        raise InputError(
            f"its label file {path} is missing; add it, with no boxes if the image has no targets"
        )
    with reading(path):
        if path.suffix == ".xml":
            return _voc(path)
        if path.parent not in yolo_names:
            yolo_names[path.parent] = _yolo_names(path.parent)
        return _yolo(path, yolo_names[path.parent], shape)


def _voc(path: Path) -> list[Box]:
    from xml.etree import ElementTree

    boxes = []
    for target in ElementTree.parse(path).findall("object"):
        corners = [target.findtext(f"bndbox/{key}") for key in ("xmin", "ymin", "xmax", "ymax")]
        if None in corners or not (label := target.findtext("name", "").strip()):
            raise InputError("one of its objects lacks a name or a bndbox; correct it")
        boxes.append(Box(label, _checked(np.array(corners, float))))
    return boxes


def _yolo(path: Path, names: Mapping[int, str], shape: tuple[int, int]) -> list[Box]:
    """A line is a class, then a box's centre and size or an outline, in shares of the image's sides."""
    boxes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not (words := line.split()):
            continue
        values = np.array(words[1:], float)
        if len(values) < 4 or len(values) % 2 or not (abs(values - 0.5) < 1).all():
            raise InputError(f"line {number} is not a class and four shares of the image's sides; correct it")
        points = values.reshape(-1, 2) * shape[::-1]
        if len(points) == 2:
            points = points[0] + points[1] * [[-0.5], [0.5]]
        index = int(float(words[0]))
        boxes.append(Box(names.get(index, f"class {index}"), _checked(np.r_[points.min(0), points.max(0)])))
    return boxes


def _yolo_names(labels: Path) -> Mapping[int, str]:
    """From the nearest `classes.txt`, `*.names` or YAML file with `names`."""
    for folder in (labels, *labels.parents[:2]):
        for path in (*folder.glob("classes.txt"), *sorted(folder.glob("*.names"))):
            return dict(enumerate(map(str.strip, path.read_text("utf-8-sig").splitlines())))
        for path in sorted(folder.glob("*.y*ml")):
            if names := _yaml_names(path):
                return names
    return {}


def _yaml_names(path: Path) -> Mapping[int, str]:
    with needs_extra("train", "Reading YOLO's class names"):
        import yaml
    with reading(path):
        settings = yaml.safe_load(path.read_bytes())
        names = settings.get("names", ()) if isinstance(settings, dict) else ()
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in numbered}


def _coco(path: Path, content: Mapping[str, Any]) -> list[SceneEntry]:
    labels = {category["id"]: str(category["name"]) for category in content["categories"]}
    boxes = defaultdict(list)
    for note in content["annotations"]:
        left, top, width, height = map(float, note["bbox"])
        corners = (left, top, left + width, top + height)
        boxes[note["image_id"]].append(Box(labels[note["category_id"]], corners, bool(note.get("iscrowd"))))
    part = path.stem.rpartition("_")[2]  # instances_val2017.json goes with val2017/
    roots = (path.parent, path.parent.parent if path.parent.name else Path(".."))
    folders = [
        root / inner for root in roots for inner in ("", part, f"images/{part}", "images", "JPEGImages")
    ]
    return [
        SceneEntry(
            _first([folder / image["file_name"].replace("\\", "/") for folder in folders]),
            partial(_stated, boxes[image["id"]]),
        )
        for image in sorted(content["images"], key=lambda image: image["id"])
    ]


def _stated(boxes: list[Box], shape: tuple[int, int]) -> list[Box]:
    return [box._replace(corners=_checked(np.array(box.corners))) for box in boxes]


def _checked(corners: Array) -> list[float]:
    if not (np.isfinite(corners).all() and (corners[2:] >= corners[:2]).all()):
        raise InputError(f"its box {corners.tolist()} ends before it begins; correct the labels")
    return corners.tolist()

"""Labelled scenes as data to train and to test on."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from edgerad.core import EdgeradError, InputError, digest_of, expanded, log, naming, progress
from edgerad.core.offline import TRAINING_SHARE, Data, Split
from edgerad.images.data.scenes import LabelledScene, Scene
from edgerad.images.data.training import SceneSet
from edgerad.images.scene_files.finding import find_scenes, open_labelled
from edgerad.shared.read_options import ReadOptions


def entries_of(data: Data, options: ReadOptions) -> list[object]:
    """What opens each image of these lists and folders in any worker, or the error of one that has none."""
    return expanded(data, lambda path: [partial(open_labelled, e, options) for e in find_scenes(path)])


def labelled(item: object) -> LabelledScene:
    if isinstance(item, EdgeradError):
        raise item
    if isinstance(item, partial):
        return item()
    if not isinstance(item, LabelledScene):
        raise InputError(
            f"a scene recipe takes labelled scenes, not a {type(item).__name__}; give VOC, COCO or YOLO"
        )
    return item


def scene_key(scene: Scene) -> str | None:
    """Equal for equal pixels."""
    with naming(scene.name):
        return digest_of(scene.sample.real)


def with_scenes(empty: SceneSet, data: Data, options: ReadOptions) -> SceneSet:
    """A bad image is named and left out, as one among thousands should not stop hours of training."""
    scenes, errors, items = [], [], entries_of(data, options)
    for item in progress(items, "Reading scenes", len(items)):
        try:
            scene = labelled(item)
            scene_key(scene.scene)  # which reads it, and refuses one with no data
            scenes.append(scene)
        except EdgeradError as error:
            if item is error:
                raise
            errors.append(error)
    if errors and not scenes:
        raise errors[0]
    for failure in errors:
        log.error("%s", failure)
    classes = sorted({label for scene in scenes for label in scene.labels})
    indexed = [replace(s, classes=np.array([*map(classes.index, s.labels)], int)) for s in scenes]
    return replace(empty, classes=classes, scenes=indexed, bad_inputs=len(errors))


def split_scenes(data: Data, test: Data, options: ReadOptions) -> Split:
    """Without `test`, the last 30% are tested on. No image that is tested on is trained on."""
    name, training, tested = "test", entries_of(data, options), entries_of(test, options)
    if not test:
        count = round(TRAINING_SHARE * len(training))
        name, training, tested = "last 30%", training[:count], training[count:]
    if not tested:
        labelled(training[0])
        raise InputError(f"{_name(data)}: one image cannot be split; add images, or give --test")
    known = set(map(_key, tested)) - {None}
    apart = [item for item in training if _key(item) not in known]
    if not apart:
        raise InputError(f"{_name(data)}: all its images are also tested on; test on others")
    if len(apart) < len(training):
        message = "%s: left %d images out of training, as they are also tested on"
        log.warning(message, _name(data), len(training) - len(apart))
    return Split(name, apart, tested)


def _key(item: object) -> str | None:
    with suppress(EdgeradError):  # training or the evaluation reports it
        return scene_key(labelled(item).scene)
    return None


def _name(data: Data) -> str:
    return str(data[0]) if isinstance(data[0], str | Path) else "the scenes"

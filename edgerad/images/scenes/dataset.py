"""Labelled scenes as data to train and to test on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.core import EdgeradError, InputError, digest_of, expanded, log, naming, progress
from edgerad.core.offline import TRAINING_SHARE, Data, Split
from edgerad.images.data.scenes import LabelledScene, Scene
from edgerad.images.data.training import SceneSet
from edgerad.images.scene_files.finding import find_scenes, open_labelled
from edgerad.images.scene_files.labels import SceneEntry
from edgerad.shared.read_options import ReadOptions


class Unopened(NamedTuple):
    """An image with its labels, in a form that can be sent to a worker."""

    entry: SceneEntry
    options: ReadOptions


def entries_of(data: Data, options: ReadOptions) -> list[object]:
    """An item for each image of these lists and folders, or the error of one that has none."""
    return expanded(data, lambda path: [Unopened(entry, options) for entry in find_scenes(path)])


def labelled(item: object) -> LabelledScene:
    if isinstance(item, EdgeradError):
        raise item
    if isinstance(item, Unopened):
        return open_labelled(*item)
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
    known = set(_keys(tested)) - {None}
    apart = [item for item, key in zip(training, _keys(training), strict=True) if key not in known]
    if not apart:
        raise InputError(f"{_name(data)}: all its images are also tested on; test on others")
    if len(apart) < len(training):
        message = "%s: left %d images out of training, as they are also tested on"
        log.warning(message, _name(data), len(training) - len(apart))
    return Split(name, apart, tested)


def _keys(items: Sequence[object]) -> Iterator[str | None]:
    for item in items:
        key = None
        with suppress(EdgeradError):  # training or the evaluation reports it
            key = scene_key(labelled(item).scene)
        yield key


def _name(data: Data) -> str:
    return str(data[0]) if isinstance(data[0], str | Path) else "the scenes"

"""Labelled scenes as data to train and to test on."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgerad import EdgeradError, InputError, LabelledScene, ReadOptions, TrainingSet, progress
from edgerad.offline.task import Data
from edgerad.pipeline.inference import expanded
from edgerad.sources.scenes.finding import find_scenes, open_labelled
from edgerad.sources.scenes.labels import SceneEntry

log = logging.getLogger("edgerad")


def entries_of(data: Data) -> list[object]:
    """An entry for each image of these lists and folders, or the error of one that has none."""
    return expanded(data, find_scenes)


def labelled(item: object, options: ReadOptions) -> LabelledScene:
    if isinstance(item, EdgeradError):
        raise item
    if isinstance(item, SceneEntry):
        return open_labelled(item, options)
    if not isinstance(item, LabelledScene):
        raise InputError(
            f"a scene recipe takes labelled scenes, not a {type(item).__name__}; give VOC, COCO or YOLO"
        )
    return item


def with_scenes(empty: TrainingSet, data: Data, options: ReadOptions) -> TrainingSet:
    """A bad image is named and left out, as one among thousands should not stop hours of training."""
    scenes, items = [], entries_of(data)
    for item in progress(items, "Reading scenes", len(items)):
        try:
            scene = labelled(item, options)
            scene.scene.sample  # noqa: B018 (it refuses a scene with no data)
            scenes.append(scene)
        except EdgeradError as error:
            if item is error or len(items) == 1:
                raise
            log.error("%s", error)
    if items and not scenes:
        name = data[0] if isinstance(data[0], str | Path) else "the scenes"
        raise InputError(f"{name}: none of its images can be used; mend what is named above")
    classes = sorted({label for scene in scenes for label in scene.labels})
    scenes = [replace(s, classes=np.array([*map(classes.index, s.labels)], int)) for s in scenes]
    return replace(empty, classes=classes, scenes=scenes)

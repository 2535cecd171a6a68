"""From labelled scenes to the network's graph."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgerad import Array, Fitted, InputError, LabelledScene, SceneSet, naming, progress
from edgerad_scenes.network import BoxNetwork
from edgerad_scenes.offline.crops import Crops, Labelled
from edgerad_scenes.offline.export import integer_graph
from edgerad_scenes.offline.held_out import fitted_detector
from edgerad_scenes.offline.training import train_network

RANGE_CROPS = 48  # the crops on which the range of each layer's integers is measured


def fit_network(stage: BoxNetwork, data: SceneSet) -> Fitted:
    every = stage.hold_out_every
    scenes = [scene for number, scene in enumerate(data.scenes, 1) if number % every]
    if not any(len(scene.boxes) for scene in scenes):
        raise InputError("no image to train on has a box; give labelled scenes as VOC, COCO or YOLO")
    pictures = [_picture(scene, data) for scene in progress(scenes, "Reading", len(scenes))]
    crops = Crops(pictures, data.seed)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgerad"
    folder = Path(stage.checkpoints or cache)
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    arrays = [values for p in pictures for values in (p.pixels, p.boxes, p.classes)]
    # It is named for all that decides the weights, so that no other run goes on from it.
    checkpoint = folder / f"{_digest(arrays, stage.version, stage.steps, data.seed, *data.classes)}.pt"
    network = train_network(crops, len(data.classes), stage.steps, data.seed, checkpoint)
    model = integer_graph(network, crops.batch(stage.steps, RANGE_CROPS)[0])
    fitted = {_digest([picture.pixels]) for picture in pictures}  # lists repeat images, as SSDD's does
    unseen = [s for s in data.scenes[every - 1 :: every] if _digest([_picture(s, data).pixels]) not in fitted]
    return fitted_detector(stage, model, data, unseen, data.classes, images_fitted=len(scenes))


def _picture(scene: LabelledScene, data: SceneSet) -> Labelled:
    pixels = (data.features_of(scene.tile())[0, 0] * 255).round().astype(np.uint8)
    return Labelled(pixels, np.asarray(scene.boxes, float).reshape(-1, 4), np.asarray(scene.classes, int))


def _digest(arrays: Sequence[Array], *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for values in arrays:
        digest.update(repr(values.shape).encode() + values.tobytes())
    return digest.hexdigest()[:16]

"""From labelled scenes to the network's graph."""

import hashlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from edgerad import Array, Fitted, InputError, LabelledScene, SceneSet, naming, progress
from edgerad_scenes.network import FINE_TUNING_STEPS, STEPS, BoxNetwork
from edgerad_scenes.offline.crops import Crops, Source
from edgerad_scenes.offline.export import integer_graph
from edgerad_scenes.offline.held_out import fitted_detector
from edgerad_scenes.offline.network import Network
from edgerad_scenes.offline.recovery import recovered_network
from edgerad_scenes.offline.training import train_network

RANGE_BATCH, RANGE_CROPS = 7000, 48  # any one batch, of so many crops, shows the range of each layer's values
TRAINED_PACE = 0.5  # the share of the learning rates for a network that begins trained
FEWEST_IMAGES = 5  # of fewer, none is held out

log = logging.getLogger("edgerad")


def fit_network(stage: BoxNetwork, data: SceneSet) -> Fitted:
    every = min(stage.hold_out_every, max(len(data.scenes), FEWEST_IMAGES))
    spacing_m = stage.spacing_for(data)
    scenes = [scene.reduced_to(spacing_m) for number, scene in enumerate(data.scenes, 1) if number % every]
    if not any(len(scene.boxes) for scene in scenes):
        raise InputError("no image to train on has a box; give labelled scenes as VOC, COCO or YOLO")
    pictures = [(_pixels(s, data), s.boxes, s.classes) for s in progress(scenes, "Reading", len(scenes))]
    crops = Crops([Source(*picture) for picture in pictures], data.seed, stage.plain_share)
    steps = stage.steps or (FINE_TUNING_STEPS if data.start else STEPS)
    examples = crops.batch(RANGE_BATCH, RANGE_CROPS)[0]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgerad"
    folder = Path(stage.checkpoints or cache)
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    arrays = [examples, *(values for picture in pictures for values in picture)]
    # It is named for all that decides the weights, so that no other run goes on from it.
    name = _digest(arrays, data.start and data.start.digest, steps, data.seed, *data.classes)
    pace = TRAINED_PACE if data.start else 1
    network = train_network(_first_network(data, examples), crops, steps, pace, folder / f"{name}.pt")
    if data.start and stage.start_share:
        _blend(network, _first_network(data, examples), stage.start_share, examples)
    model = integer_graph(network, examples)
    fitted = {_digest([pixels]) for pixels, _, _ in pictures}  # lists repeat images, as SSDD's does
    held_out = data.scenes[every - 1 :: every]
    unseen = [s for s in held_out if _digest([_pixels(s.reduced_to(spacing_m), data)]) not in fitted]
    if data.start and not any(len(scene.boxes) for scene in unseen):
        log.warning("no target is held out to compare it with %s on; give more images", data.start.id)
    notes = {"images_fitted": len(scenes), "steps": steps}
    return fitted_detector(stage, model, data, unseen, data.classes, spacing_m, **notes)


def _first_network(data: SceneSet, examples: Array) -> Network:
    with torch.random.fork_rng([]):
        torch.manual_seed(data.seed)
        if data.start is None:
            return Network(len(data.classes))
        graph = onnx.load_model_from_string(data.start.content).graph
        return recovered_network(graph, data.start.classes, data.classes, examples)


@torch.no_grad()
def _blend(network: Network, other: Network, share: float, examples: Array) -> None:
    """Moves the weights this share of the way to the other's, and measures the normalisations again."""
    for own, others in zip(network.parameters(), other.parameters(), strict=True):
        own.lerp_(others, share)
    torch.optim.swa_utils.update_bn([torch.tensor(examples)], network)


def _pixels(scene: LabelledScene, data: SceneSet) -> Array:
    return (data.features_of(scene.tile())[0, 0] * 255).round().astype(np.uint8)


def _digest(arrays: Sequence[Array], *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for values in arrays:
        digest.update(repr(values.shape).encode() + values.tobytes())
    return digest.hexdigest()[:16]

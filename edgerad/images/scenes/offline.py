"""The half of the task `scene` that trains and measures."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from edgerad.core import Array, Decision, Examples, Inference, Model, Pipeline, TrainingSet, UsageError
from edgerad.core.offline import Data, OfflineTask, Recipe, Scoring, Skill, Split
from edgerad.images.data.scenes import LabelledScene, Scene
from edgerad.images.data.sea_level import SQUARE
from edgerad.images.data.training import SceneSet
from edgerad.images.scenes.dataset import scene_key, split_scenes, with_scenes
from edgerad.images.scenes.evaluation import SceneEvaluation, evaluate_scenes
from edgerad.images.scenes.matching import FALSE, precision_curve
from edgerad.images.scenes.task import SceneTask
from edgerad.shared.offline.plugin_check import require
from edgerad.shared.read_options import ReadOptions

KNOWN_SCENES = 24  # training scenes whose digests a model keeps, so that `eval` can warn of them
LEAST_KEPT = 0.995  # of the labelled targets must stand out from their sea, for a model to skip empty sea


class OfflineScene(OfflineTask):
    needs_data = False

    def gather(self, recipe: Recipe, data: Data, empty: TrainingSet, options: ReadOptions) -> SceneSet:
        features_of = partial(SceneTask().features, recipe.new_stage("extractor"))
        return with_scenes(empty.as_kind(SceneSet, features_of=features_of), data, options)

    def self_check_values(self, recipe: Recipe) -> Array:
        return _oblongs((96, 96), np.array([[26, 42, 70, 54]]), 0)

    def evaluate(self, inference: Inference, data: Data, thorough: bool) -> SceneEvaluation:
        return evaluate_scenes(inference, data)

    def skill(
        self,
        recipe: Recipe,
        data: SceneSet,
        decision: Decision[Any],
        score: Scoring,
        held_out: Sequence[Examples],
    ) -> Skill | None:
        """A held-out row is a box's score, and is true if it found a target. A missed target scores 0."""
        if not (count := sum(int(examples.truth.sum()) for examples in held_out)):
            return None
        scores, truth = (np.concatenate(part) for part in zip(*(e.rows() for e in held_out), strict=True))
        found = scores[:, 0] > 0
        precision = precision_curve(scores[found, 0], np.where(truth[found], 0, FALSE), count).mean()
        return Skill(f"AP50 is {precision:.1%} over {count} targets, whatever their class")

    def expects(self, recipe: Recipe, data: SceneSet) -> dict[str, Any]:
        classifier = recipe.new_stage("classifier")
        expects = {
            "margin": getattr(classifier, "margin", 0),
            "alignment": getattr(classifier, "alignment", 1),
        }
        expects["by_sea"] = getattr(recipe.new_stage("extractor"), "by_sea", False)
        if hasattr(classifier, "spacing_for"):
            expects["spacing_m"] = classifier.spacing_for(data)
            expects["skip_empty"] = expects["by_sea"] and _stand_out(data.scenes, expects["spacing_m"])
        return expects

    def trained_on(self, data: SceneSet) -> dict[str, Any]:
        counts = Counter(label for scene in data.scenes for label in scene.labels)
        some = data.scenes[:: len(data.scenes) // KNOWN_SCENES + 1]
        keys = " ".join(filter(None, (scene_key(scene.scene) for scene in some)))
        return {"data": dict(sorted(counts.items())), "scenes": len(data.scenes), "some_scenes": keys}

    def splits(self, data: Data, test: Data, each: bool, options: ReadOptions | None) -> list[Split]:
        if each:
            raise UsageError("--each is for sea captures; leave it out for scenes")
        return [split_scenes(data, test, options or ReadOptions())]

    def made_up_data(self, recipe: Recipe) -> Data:
        boxes = [np.array([[20, 30, 64, 42], [130, 90, 142, 134]]) + 7 * seed for seed in range(14)]
        return [
            LabelledScene(Scene.from_pixels(_oblongs((256, 256), own, seed)), own * 1.0, ("ship", "ship"))
            for seed, own in enumerate(boxes)
        ]

    def check_extractor(self, recipe: Recipe, data: SceneSet) -> None:
        features = data.features_of(tile := data.scenes[0].tile())
        is_picture = features.ndim == 4 and len(features) == 1 and features.shape[2:] == tile.pixels.shape
        require(is_picture, f"shapes: the features are {features.shape}, not (1, channel, row, column)")

    def check_model(self, model: Model, data: SceneSet) -> None:
        pixels = np.tile(data.scenes[0].tile().pixels[:256, :256], (1, 8))
        whole, tiled = (
            next(Pipeline(model).run(Scene.from_pixels(pixels, tile_side=side))).boxes for side in (2048, 300)
        )
        require(
            whole.shape == tiled.shape and np.allclose(np.sort(whole, 0), np.sort(tiled, 0), atol=0.1),
            "tiling: the boxes depend on the tile size; state the classifier's margin and alignment",
        )


def _stand_out(scenes: Sequence[LabelledScene], spacing_m: float) -> bool:
    """Whether skipping what looks like empty sea would lose nearly none of these targets."""
    kept: list[bool] = []
    for labelled in (scene.reduced_to(spacing_m) for scene in scenes if len(scene.boxes)):
        tile = labelled.tile()
        squares = tile.sea_level.occupied(tile.pixels)
        middles = (labelled.boxes[:, :2] + labelled.boxes[:, 2:]) // (2 * SQUARE)
        columns, rows = middles.astype(int).clip(0, np.array(squares.shape[::-1]) - 1).T
        kept += squares[rows, columns].tolist()
    return sum(kept) >= LEAST_KEPT * len(kept)


def _oblongs(shape: tuple[int, int], boxes: Array, seed: int) -> Array:
    """Speckle that is bright within these boxes."""
    pixels = np.random.default_rng(seed).rayleigh(16, shape)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] *= 10
    return pixels.clip(1, 255).astype(np.uint8)

"""The half of the task `scene` that trains and measures."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edgerad import Array, Inference, ReadOptions, TrainingSet, UsageError
from edgerad.offline.evaluation import Evaluation
from edgerad.offline.recipe import Recipe
from edgerad.offline.task import Data, OfflineTask
from edgerad.tasks.scene.dataset import with_scenes


class OfflineScene(OfflineTask):
    needs_data = False

    def gather(self, recipe: Recipe, data: Data, empty: TrainingSet, options: ReadOptions) -> TrainingSet:
        features_of = partial(recipe.job.features, recipe.new_stage("extractor"))
        return with_scenes(replace(empty, features_of=features_of), data, options)

    def self_check_values(self, recipe: Recipe) -> Array:
        """Speckle round a bright oblong."""
        pixels = np.random.default_rng(0).rayleigh(16, (96, 96))
        pixels[42:54, 26:70] *= 10
        return pixels.clip(1, 255).astype(np.uint8)

    def evaluate(self, inference: Inference, data: Data, thorough: bool) -> Evaluation[Any]:
        raise UsageError("eval does not serve scenes")

    def expects(self, recipe: Recipe, data: TrainingSet) -> dict[str, Any]:
        classifier = recipe.new_stage("classifier")
        return {"margin": getattr(classifier, "margin", 0), "alignment": getattr(classifier, "alignment", 1)}

    def trained_on(self, data: TrainingSet) -> dict[str, Any]:
        counts = Counter(label for scene in data.scenes for label in scene.labels)
        return {"data": dict(sorted(counts.items())), "scenes": len(data.scenes)}

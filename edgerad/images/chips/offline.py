"""The half of the task `sar` that trains and measures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from edgerad.core import (
    Array,
    Decision,
    Examples,
    Extraction,
    Inference,
    Model,
    Pipeline,
    TrainingSet,
    UsageError,
    log,
    naming,
)
from edgerad.core.offline import Data, OfflineTask, Recipe, Scoring, Skill, Split
from edgerad.images.chips.dataset import chips_apart, chips_by_class, data_name, sampled_keys, split_chips
from edgerad.images.chips.evaluation import SarEvaluation, evaluate_chips
from edgerad.images.chips.geometry import USUAL_DEPRESSION_DEG, USUAL_SIDE_PX, USUAL_SPACING_M, Geometry
from edgerad.images.chips.skill import recognition_skill
from edgerad.images.chips.storage import likely_shadow
from edgerad.images.chips.task import SarTask
from edgerad.images.data.chips import Chip
from edgerad.images.data.training import ChipSet
from edgerad.shared.networks.export import from_network
from edgerad.shared.offline.plugin_check import check_features, require, results, same
from edgerad.shared.read_options import ReadOptions

SHADOWS_TRIED = 64  # the most training chips in which the shadow's direction is checked


class OfflineSar(OfflineTask):
    exported = staticmethod(from_network)

    def gather(self, recipe: Recipe, data: Data, empty: TrainingSet, options: ReadOptions) -> ChipSet:
        """The chips keep their slant range, as a classifier may want to see them from another angle."""
        given, classes, indices = chips_by_class(data, empty.workers, options)
        geometry = _geometry_of(recipe, given)
        with naming(data_name(data)):
            for chip in given:
                geometry.check(chip)
        chips = [geometry.brought(chip, stretch=False) for chip in given]
        _warn_of_turned_chips(given, chips, data_name(data))
        features = partial(_features, recipe, geometry)
        side_px = int(np.median([max(chip.pixels.shape) for chip in given]))
        expects = asdict(geometry) | ({"chip_side_px": side_px} if side_px > USUAL_SIDE_PX else {})
        return empty.as_kind(
            ChipSet,
            classes=classes,
            chips=chips,
            chip_classes=indices,
            features_of_chips=features,
            expects=expects,
        )

    def self_check_values(self, recipe: Recipe) -> Array:
        """Speckle round a bright oblong."""
        pixels = np.random.default_rng(0).rayleigh(10, (72, 72))
        pixels[30:44, 24:50] *= 5
        return pixels.clip(0, 255).astype(np.uint8)

    def evaluate(self, inference: Inference, data: Data, thorough: bool) -> SarEvaluation:
        return evaluate_chips(inference, data, noise=thorough)

    def folds(self, recipe: Recipe, data: ChipSet) -> Iterator[tuple[ChipSet, ChipSet]]:
        """Consecutive blocks of each class's chips, since neighbours in aspect angle are nearly copies."""
        for fold in range(recipe.folds):
            held = np.zeros(len(data.chips), bool)
            for index in range(len(data.classes)):
                held[np.array_split(np.flatnonzero(data.chip_classes == index), recipe.folds)[fold]] = True
            if held.any():
                yield _some_chips(data, ~held), _some_chips(data, held)

    def skill(
        self,
        recipe: Recipe,
        data: ChipSet,
        decision: Decision[Any],
        score: Scoring,
        held_out: Sequence[Examples],
    ) -> Skill:
        return recognition_skill(held_out or score(data), data, recipe.new_stage("classifier").learns)

    def expects(self, recipe: Recipe, data: ChipSet) -> dict[str, Any]:
        return dict(data.expects)

    def trained_on(self, data: ChipSet) -> dict[str, Any]:
        counts = dict(zip(data.classes, np.bincount(data.chip_classes).tolist(), strict=True))
        return {"data": counts, "some_chips": sampled_keys(data.chips)}

    def splits(self, data: Data, test: Data, each: bool, options: ReadOptions | None) -> list[Split]:
        if each:
            raise UsageError("--each is for sea captures; leave it out for SAR chips")
        return [Split("test", chips_apart(data, test, options), test) if test else split_chips(data, options)]

    def made_up_data(self, recipe: Recipe) -> Data:
        """Speckle, with a bright oblong of each class's own shape."""
        rng, chips = np.random.default_rng(0), []
        for label, (rows, columns) in {"long": (4, 14), "square": (8, 8), "tall": (14, 4)}.items():
            for pixels in rng.rayleigh(size=(15, 96, 96)).astype(np.float32):
                pixels[48 - rows : 48 + rows, 48 - columns : 48 + columns] *= 5
                chips.append((Chip(pixels), label))
        return chips

    def check_extractor(self, recipe: Recipe, data: ChipSet) -> None:
        check_features(recipe, data.chips[:8], (len(data.chips[:8]),))

    def check_model(self, model: Model, data: ChipSet) -> None:
        pipeline, chips = Pipeline(model), data.chips[:8]
        together = pipeline.classify(chips)
        missing = {"label", "best", "confidence"} - set(together.columns)
        require(not missing, f"shapes: the decision gives no {', '.join(sorted(missing))}")
        alone = results((pipeline.classify([chip]) for chip in chips), "confidence")
        is_alike = same(alone, results([together], "confidence"))
        require(is_alike, "batching: a chip's result depends on the other chips")


def _geometry_of(recipe: Recipe, chips: Sequence[Chip]) -> Geometry:
    spacings_m = [chip.pixel_spacing_m for chip in chips if chip.pixel_spacing_m]
    spacing_m = float(np.median(spacings_m or USUAL_SPACING_M))
    usual_deg = getattr(recipe.new_stage("classifier"), "depression_deg", USUAL_DEPRESSION_DEG)
    angles_deg = [abs(chip.depression_deg) for chip in chips if chip.depression_deg] or [usual_deg]
    working_m = max(spacing_m, getattr(recipe.new_stage("extractor"), "finest_spacing_m", 0))
    return Geometry(spacing_m, working_m, float(np.median(angles_deg)), [min(angles_deg), max(angles_deg)])


def _warn_of_turned_chips(given: Sequence[Chip], brought: Sequence[Chip], name: str) -> None:
    some = range(0, len(given), -(-len(given) // SHADOWS_TRIED))
    found = Counter("up" if given[at].shadow else likely_shadow(brought[at].pixels) for at in some)
    ((shadow, count),) = found.most_common(1)
    if shadow != "up" and count > 0.75 * len(some):
        log.warning("%s: its shadows seem to point %s; if they do, give --shadow %s", name, shadow, shadow)


def _features(recipe: Recipe, geometry: Geometry, chips: Sequence[Chip]) -> Array:
    """For chips made from a training set's, which have the working spacing unless they state another."""
    expects = asdict(replace(geometry, pixel_spacing_m=geometry.spacing_m))
    return Extraction(SarTask(), recipe.new_stage("extractor"), expects).features(*chips)[0]


def _some_chips(data: ChipSet, chosen: Array) -> ChipSet:
    chips = [data.chips[index] for index in np.flatnonzero(chosen).tolist()]
    return replace(data, chips=chips, chip_classes=data.chip_classes[chosen])

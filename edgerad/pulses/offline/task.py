"""The half of the task `sea` that trains and measures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, Decision, Examples, Inference, InputError, Model, TrainingSet, UsageError
from edgerad.core.offline import TRAINING_SHARE, Data, OfflineTask, Recipe, Scoring, Skill, Split
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.data.training import CaptureSet
from edgerad.pulses.offline.dataset import check_captures, open_captures, pulse_at, sequences, without_repeats
from edgerad.pulses.offline.evaluation import SeaEvaluation, evaluate_captures
from edgerad.pulses.offline.overlap import share_pulses, stretch_of
from edgerad.pulses.offline.plugin_check import check_stream, first_block, made_up_capture
from edgerad.pulses.offline.skill import TONE_WINDOWS, detection_skill
from edgerad.pulses.options import needs_of
from edgerad.pulses.task import SeaTask
from edgerad.shared.networks.export import from_network
from edgerad.shared.offline.plugin_check import check_features
from edgerad.shared.read_options import ReadOptions


class OfflineSea(OfflineTask):
    exported = staticmethod(from_network)

    def gather(self, recipe: Recipe, data: Data, empty: TrainingSet, options: ReadOptions) -> CaptureSet:
        captures = open_captures(data, options)
        check_captures(recipe, captures)
        features = partial(sequences, recipe)
        return empty.as_kind(
            CaptureSet,
            classes=("clutter", "target"),
            one_score=True,
            captures=without_repeats(recipe, captures),
            features_of_capture=features,
        )

    def self_check_values(self, recipe: Recipe) -> Array:
        """Two windows of noise that grows with range, with an offset, and a tone in one cell."""
        pulses = recipe.framing.window + recipe.framing.hop
        cells = max(12, needs_of(recipe.new_stage("extractor")).min_cells)
        iq = np.random.default_rng(0).normal(3, np.linspace(5, 15, cells)[:, None], (pulses, cells, 2))
        phase = 0.7 * np.arange(pulses)
        iq[:, cells // 2] += 20 * np.c_[np.cos(phase), np.sin(phase)]
        return iq.round().astype(np.int8)

    def evaluate(self, inference: Inference, data: Data, thorough: bool) -> SeaEvaluation:
        return evaluate_captures(inference, data)

    def folds(self, recipe: Recipe, data: CaptureSet) -> Iterator[tuple[CaptureSet, CaptureSet]]:
        """Consecutive blocks of each capture's time, since neighbouring windows are nearly copies."""
        for fold in range(recipe.folds):
            fit, held_out = [], []
            for capture in data.captures:
                start, stop = (pulse_at(capture, share / recipe.folds) for share in (fold, fold + 1))
                fit.append(capture.between(capture.first_pulse, start))
                fit.append(capture.between(stop, capture.stop_pulse))
                held_out.append(capture.between(start, stop))
            to_fit = replace(data, captures=[capture for capture in fit if capture.segments])
            # A target that is labelled in one block alone leaves that fold's fit nothing to learn it from.
            if not recipe.cross_fit or _has_target(to_fit) == _has_target(data):
                yield to_fit, replace(data, captures=held_out)

    def skill(
        self,
        recipe: Recipe,
        data: CaptureSet,
        decision: Decision[Any],
        score: Scoring,
        held_out: Sequence[Examples],
    ) -> Skill:
        first = data.captures[0]
        hop = first.radar.burst_pulses or recipe.framing.hop
        start = ((first.stop_pulse - recipe.framing.window) // hop - TONE_WINDOWS) * hop

        def scored(capture: Capture) -> Sequence[Examples]:
            return score(replace(data, captures=[capture]))

        clutter = first.between(start, first.stop_pulse)
        return detection_skill(decision, held_out or score(data), clutter, scored)

    def expects(self, recipe: Recipe, data: CaptureSet) -> dict[str, Any]:
        return {"prf_hz": data.captures[0].radar.prf_hz, **recipe.framing.options()}

    def trained_on(self, data: CaptureSet) -> dict[str, Any]:
        described = [
            {"name": Path(c.name).name, "pulses": c.pulse_count, "cells": c.cell_count, **stretch_of(c)}
            for c in data.captures
        ]
        return {"data": described}

    def splits(self, data: Data, test: Data, each: bool, options: ReadOptions | None) -> list[Split]:
        training, testing = open_captures(data, options), open_captures(test, options)
        if not testing:
            cuts = [(capture, pulse_at(capture, TRAINING_SHARE)) for capture in training]
            testing = [capture.between(cut, capture.stop_pulse) for capture, cut in cuts]
            training = [capture.between(capture.first_pulse, cut) for capture, cut in cuts]
        if not each:
            return [_captures_apart("test" if test else "last 30%", training, testing)]
        if len(training) != len(testing):
            raise UsageError(
                f"{len(training)} training captures and {len(testing)} to test; give one for each"
            )
        return [
            _captures_apart(held.name, [fit], [held]) for fit, held in zip(training, testing, strict=True)
        ]

    def made_up_data(self, recipe: Recipe) -> Data:
        return made_up_capture(recipe)

    def check_extractor(self, recipe: Recipe, data: CaptureSet) -> None:
        framer = SeaTask().new_framer(self.expects(recipe, data))
        windows = next(framer.cut([first_block(data, recipe.framing.window, recipe.framing.hop)]))
        check_features(recipe, windows, windows.faults.shape)

    def check_model(self, model: Model, data: CaptureSet) -> None:
        check_stream(model, first_block(data, model.expects["window"], model.expects["hop"]))


def _captures_apart(name: str, training: list[Capture], testing: list[Capture]) -> Split:
    fitted = [stretch_of(capture) for capture in training]
    for held in testing:
        stretch = stretch_of(held)
        for capture, other in zip(training, fitted, strict=True):
            if share_pulses(stretch, other):
                raise InputError(
                    f"{held.name}: its pulses are also trained on, in {capture.name}; test on another "
                    "capture, or give this one alone, and its last 30% is held out"
                )
    return Split(name, training, testing)


def _has_target(data: CaptureSet) -> bool:
    return any(
        span.label == "target"
        and -span.pulse_count < span.first_pulse - c.first_pulse < c.stop_pulse - c.first_pulse
        for c in data.captures
        for span in c.spans
    )

"""Training: data -> features -> fit -> calibration on what was not fitted -> one model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.training import Examples, Fitted, TrainingSet
from edgerad.errors import InputError, naming, needs_extra
from edgerad.model.loading import Model
from edgerad.model.scorer import score_features
from edgerad.offline.dataset import folds
from edgerad.offline.export import checked_scorer, model_bytes
from edgerad.offline.overlap import sampled_keys, stretch_of
from edgerad.offline.recipe import ROLES, Recipe
from edgerad.roles.classifier import Classifier
from edgerad.roles.decision import Decision
from edgerad.support.progress import progress


def fit_model(recipe: Recipe, data: TrainingSet) -> Model:
    """The same recipe and data give the same bytes."""
    decision = recipe.new_stage("decision")
    decision.classes = data.classes
    needs_calibration = type(decision).calibrate is not Decision.calibrate
    splits = list(folds(data, recipe.folds)) if needs_calibration else []
    held_out: list[Examples] = []
    with needs_extra("train", "training"), naming(data.captures[0].name if data.captures else recipe.name):
        for part in progress([splits[-1][0] if splits and not recipe.cross_fit else data], "Fitting"):
            fitted, scorer = _fit(recipe, part)
        if fitted.held_out:
            held_out += fitted.held_out
        elif recipe.cross_fit:
            # A target that is labelled in one block alone leaves that fold's fit nothing to learn it from.
            splits = [split for split in splits if _has_target(split[0]) == _has_target(data)]
            for to_fit, unseen in progress(splits, "Calibrating", len(splits)):
                held_out += _scored(_fit(recipe, replace(to_fit, is_fold=True))[1], unseen)
        elif splits:
            held_out += _scored(scorer, splits[-1][1])
        header = _header(recipe, data, fitted) | {"calibration": decision.calibrate(held_out)}
        return Model(model_bytes(recipe, fitted, scorer, header))


def _fit(recipe: Recipe, data: TrainingSet) -> tuple[Fitted, Callable[[Array], Array]]:
    samples = [rows for sequence in data.sequences if len(rows := sequence.rows(most=512)[0])]
    if not samples:
        raise InputError("too little of it can be used, as its samples are faulty or blank; check the data")
    fitted = recipe.new_stage("classifier").fit(data)
    alike = [rows for rows in samples if rows.shape[1] == samples[0].shape[1]]  # widths may vary by radar
    return fitted, checked_scorer(recipe, fitted, np.concatenate(alike))


def _has_target(data: TrainingSet) -> bool:
    return any(
        span.label == "target"
        and -span.pulse_count < span.first_pulse - c.first_pulse < c.stop_pulse - c.first_pulse
        for c in data.captures
        for span in c.spans
    )


def _scored(scorer: Callable[[Array], Array], data: TrainingSet) -> Sequence[Examples]:
    """Scored in pieces, since a kernel machine's working memory grows with the rows of one call."""
    scored = []
    for sequence in data.sequences:
        pieces = np.array_split(sequence.values, min(len(sequence.values), 1 + sequence.truth.size // 1024))
        scored.append(replace(sequence, values=np.concatenate([score_features(scorer, p) for p in pieces])))
    return scored


def _header(recipe: Recipe, data: TrainingSet, fitted: Fitted) -> dict[str, Any]:
    stages = {role: recipe.new_stage(role) for role in ROLES}
    described = {
        role: {"name": stage.name, "version": stage.version, "options": stage.options()}
        for role, stage in stages.items()
    }
    described["classifier"]["own_scorer"] = type(stages["classifier"]).load is not Classifier.load
    if recipe.task == "sea":
        expects = {"prf_hz": data.captures[0].radar.prf_hz, "window": recipe.window, "hop": recipe.hop}
        seen: Any = [
            {"name": Path(c.name).name, "pulses": c.pulse_count, "cells": c.cell_count, **stretch_of(c)}
            for c in data.captures
        ]
    else:
        spacings = [chip.pixel_spacing_m for chip in data.chips if chip.pixel_spacing_m]
        expects = {"pixel_spacing_m": float(np.median(spacings))} if spacings else {}
        seen = dict(zip(data.classes, np.bincount(data.chip_classes).tolist(), strict=True))
    return {
        "task": recipe.task,
        "recipe": recipe.name,
        "description": recipe.description,
        "classes": list(data.classes),
        "input": expects,
        "stages": described,
        "training": {
            "edgerad": version("edgerad"),
            "seed": recipe.seed,
            "folds": recipe.folds,
            "cross_fit": recipe.cross_fit,
            "data": seen,
            **({"some_chips": sampled_keys(data.chips)} if data.chips else {}),
            "notes": fitted.notes,
        },
    }

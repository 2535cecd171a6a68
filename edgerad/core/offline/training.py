"""Training: data -> features -> fit -> calibration on what was not fitted -> one model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Examples, Fitted, TrainingSet
from edgerad.core.errors import InputError, ModelError, log, naming, needs_extra
from edgerad.core.model.loading import Model, load_model
from edgerad.core.model.scorer import score_features
from edgerad.core.offline.export import as_saved, board_scorer, checked_scorer, in_model_form, model_bytes
from edgerad.core.offline.recipe import ROLES, Recipe, RecipeSource
from edgerad.core.offline.task import Data, NoSkillError, offline_half
from edgerad.core.registry import plugins
from edgerad.core.roles.classifier import Classifier
from edgerad.core.roles.decision import Decision
from edgerad.core.roles.task import new_options
from edgerad.core.support.files import check_writable, replacing
from edgerad.core.support.progress import progress
from edgerad.core.support.workers import Workers

_EXTRAS = dict.fromkeys(("joblib", "onnx", "scipy", "skl2onnx", "sklearn", "threadpoolctl", "yaml"), "train")
_EXTRAS |= dict.fromkeys(("onnxscript", "torch"), "nets")


def train_and_save(
    recipe: Recipe,
    source: RecipeSource,
    data: Data,
    output: str | PathLike[str] | None,
    read_options: Any,
    workers: Workers | None,
) -> Model:
    """`source` is what the recipe was loaded from. Like the data, it is never overwritten."""
    if output is not None:
        named = (source, *data, *recipe.classifier.values())  # an option may name an outside graph
        check_writable(Path(output), [item for item in named if isinstance(item, str | PathLike)], [".onnx"])
    model = fit_model(recipe, gather(recipe, data, read_options, workers))
    if output is not None:
        with naming(output), replacing(Path(output)) as file:
            file.write(model.content)
    return model


def gather(
    recipe: Recipe, data: Data, read_options: Any = None, workers: Workers | None = None
) -> TrainingSet:
    """Open every input and check that together they are enough for the recipe."""
    if not data and offline_half(recipe.task).needs_data:
        raise InputError("there is no training data; give at least one input")
    names = recipe.new_stage("extractor").feature_names
    start = load_model(recipe.start) if recipe.start else None
    empty = TrainingSet(recipe.task, (), recipe.seed, names, workers=workers or Workers(), start=start)
    options = read_options or new_options(plugins().task(recipe.task), "read")
    return offline_half(recipe.task).gather(recipe, data, empty, options)


def fit_model(recipe: Recipe, data: TrainingSet, *, judged: bool = True) -> Model:
    """The same recipe and data give the same bytes. If `judged`, a model at chance is refused."""
    decision = recipe.new_stage("decision")
    decision.classes = data.classes
    needs_calibration = type(decision).calibrate is not Decision.calibrate
    splits = list(offline_half(recipe.task).folds(recipe, data)) if needs_calibration else []
    held_out: list[Examples] = []
    with needs_extra("train", "training"), naming(data.name or recipe.name):
        for part in progress([splits[-1][0] if splits and not recipe.cross_fit else data], "Fitting"):
            fitted, scorer = _fit(recipe, part)
        if fitted.held_out:
            held_out += fitted.held_out
        elif recipe.cross_fit:
            for to_fit, unseen in progress(splits, "Calibrating", len(splits)):
                held_out += _scored(_fit(recipe, replace(to_fit, is_fold=True))[1], unseen)
        elif splits:
            held_out += _scored(scorer, splits[-1][1])
        header = _header(recipe, data, fitted) | {"calibration": decision.calibrate(held_out)}
        if judged:
            _judge(recipe, data, header, scorer, held_out, fitted.held_out_before)
        return Model(model_bytes(recipe, fitted, scorer, header))


def _judge(
    recipe: Recipe,
    data: TrainingSet,
    header: dict[str, Any],
    scorer: Callable[[Array], Array],
    held_out: Sequence[Examples],
    before: Sequence[Examples],
) -> None:
    """Say how the model did, and refuse it if that is no better than chance."""
    decision = recipe.new_stage("decision")
    decision.classes, decision.calibration = data.classes, as_saved(header["calibration"])
    skill_of = partial(offline_half(recipe.task).skill, recipe, data, decision, partial(_scored, scorer))
    if (skill := skill_of(held_out)) is None:
        return
    if data.start and before and (earlier := skill_of(before)):
        log.info("%s, which it started from, on held-out data: %s", data.start.id, earlier.summary)
    where = "on held-out data" if held_out else "on its training data, as its decision holds none out"
    if skill.problem:
        raise NoSkillError(f"no model was saved ({where}: {skill.summary}): {skill.problem}")
    log.info("%s: %s", where, skill.summary)


def _fit(recipe: Recipe, data: TrainingSet) -> tuple[Fitted, Callable[[Array], Array]]:
    if not plugins().task(recipe.task).scores_rows:
        fitted = _fitted(recipe, data)
        return fitted, board_scorer(recipe, fitted)
    samples = [rows for sequence in data.sequences if len(rows := sequence.rows(most=512)[0])]
    if not samples:
        raise InputError(
            "too little of it can be used, as its samples are faulty or blank, or the extractor "
            f"{recipe.extractor['name']} gives features that are not finite; check the data"
        )
    alike = [rows for rows in samples if rows.shape[1] == samples[0].shape[1]]  # widths may vary by radar
    fitted = in_model_form(recipe, _fitted(recipe, data), data, samples[0])
    return fitted, checked_scorer(recipe, fitted, np.concatenate(alike))


def _fitted(recipe: Recipe, data: TrainingSet) -> Fitted:
    name = f"the classifier {recipe.classifier['name']}"
    try:
        found = recipe.new_stage("classifier").fit(data)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get(str(error.name).partition(".")[0])):
            raise ModelError(f"{name} needs {error.name}, which is not installed; install it") from error
        with needs_extra(extra, "training"):
            raise
    with naming(name):
        return found if isinstance(found, Fitted) else offline_half(recipe.task).exported(found, data)


def _scored(scorer: Callable[[Array], Array], data: TrainingSet) -> Sequence[Examples]:
    """Scored in pieces, since a kernel machine's working memory grows with the rows of one call."""
    scored = []
    for sequence in data.sequences:
        pieces = np.array_split(sequence.values, min(len(sequence.values), 1 + sequence.truth.size // 1024))
        scored.append(replace(sequence, values=np.concatenate([score_features(scorer, p) for p in pieces])))
    return scored


def _header(recipe: Recipe, data: TrainingSet, fitted: Fitted) -> dict[str, Any]:
    offline = offline_half(recipe.task)
    stages = {role: recipe.new_stage(role) for role in ROLES}
    described = {
        role: {"name": stage.name, "version": stage.version, "options": stage.options()}
        for role, stage in stages.items()
    }
    described["classifier"]["own_scorer"] = type(stages["classifier"]).load is not Classifier.load
    return {
        "task": recipe.task,
        "recipe": recipe.name,
        "description": recipe.description,
        "classes": list(fitted.notes.get("classes", data.classes)),
        "input": offline.expects(recipe, data),
        "stages": described,
        "training": {
            "edgerad": version("edgerad"),
            "seed": recipe.seed,
            "folds": recipe.folds,
            "cross_fit": recipe.cross_fit,
            **({"from": data.start.id} if data.start else {}),
            **offline.trained_on(data),
            **({"bad_inputs": data.bad_inputs} if data.bad_inputs else {}),
            "notes": fitted.notes,
        },
    }

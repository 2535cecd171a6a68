"""One call for a plugin's own tests, which holds a recipe's stages to the pipeline's contracts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from edgerad.core import Array, Verdicts
from edgerad.core.offline import (
    Data,
    NoSkillError,
    Recipe,
    RecipeSource,
    fit_model,
    gather,
    load_recipe,
    offline_half,
)


def check_plugin(recipe: RecipeSource, data: Data = (), *, classifier: str | None = None) -> None:
    """Train the recipe, on `data` or on made-up data, and raise AssertionError at the first broken contract.

    The contracts: shapes and types; frames left unchanged; a graph that agrees with its estimator, loads and
    beats chance; the same model from the same seed; no look ahead; the same results however frames are
    batched; all memory in `state`; and a faulty cell that spoils no other.

    >>> check_plugin("dml-eocsvm", classifier="cart")
    """
    chosen = load_recipe(recipe, classifier)
    offline = offline_half(chosen.task)
    training = gather(chosen, data or offline.made_up_data(chosen))
    offline.check_extractor(chosen, training)
    model = fit_model(chosen, training, judged=False)
    offline.check_model(model, training)
    try:
        again = fit_model(chosen, training)
    except NoSkillError as error:
        raise AssertionError(f"skill: {error}") from error
    require(again.content == model.content, "seed: two trainings gave different models")


def check_features(recipe: Recipe, frames: Any, leading: tuple[int, ...]) -> None:
    features = recipe.new_stage("extractor").extract(frames)
    require(features.dtype == np.float32, f"shapes: the features are {features.dtype}, not float32")
    require(
        features.shape[:-1] == leading, f"shapes: the features are {features.shape}, not {leading} + (n,)"
    )
    is_alike = same(features.copy(), recipe.new_stage("extractor").extract(frames))
    require(is_alike, "frames: the same frames gave other features; do not write to them, or draw at random")


def results(batches: Iterable[Verdicts], column: str) -> Array:
    """Each frame's features, then its value in this column."""
    last = ((v.features, v.columns[column][..., None]) for v in batches)
    return np.concatenate([np.concatenate(pair, -1) for pair in last])


def same(found: Array, expected: Array) -> bool:
    return found.shape == expected.shape and np.allclose(found, expected, 1e-3, 1e-3, equal_nan=True)


def require(holds: object, contract: str) -> None:
    if not holds:
        raise AssertionError(contract)

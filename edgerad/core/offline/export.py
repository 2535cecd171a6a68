"""Turns a fitted classifier into the bytes of a model file, once its graph has been checked."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Fitted, TrainingSet
from edgerad.core.errors import ModelError, naming
from edgerad.core.model import modelfile
from edgerad.core.model.scorer import OnnxScorer, score_features
from edgerad.core.model.self_check import SelfCheck, self_check_features
from edgerad.core.offline.exported import from_export, has_model_form
from edgerad.core.offline.graph import IR_VERSION
from edgerad.core.offline.recipe import Recipe
from edgerad.core.offline.task import offline_half
from edgerad.core.registry import plugins
from edgerad.core.roles.classifier import Classifier

CHECKED_ROWS = 256  # about how many rows the graph and the estimator are compared on


def in_model_form(recipe: Recipe, fitted: Fitted, data: TrainingSet, rows: Array) -> Fitted:
    """A plugin may return an export as it is: with labels first, or both classes' scores for one."""
    fitted.graph.ir_version = min(fitted.graph.ir_version, IR_VERSION)
    if type(recipe.new_stage("classifier")).load is not Classifier.load:
        return fitted  # its own board half reads the graph
    if has_model_form(fitted.graph) and not (
        data.one_score and OnnxScorer(fitted.graph.SerializeToString())(rows[:1]).shape[1] == 2
    ):
        return fitted
    with naming(f"the graph of the classifier {recipe.classifier['name']}"):
        adapted = from_export(fitted.graph, data, fitted.predict)
    return replace(fitted, graph=adapted.graph, predict=adapted.predict)


def as_saved(values: Any) -> Any:
    """As a model file gives them back, with lists for arrays."""
    return json.loads(json.dumps(values, default=lambda value: value.tolist()))


def board_scorer(recipe: Recipe, fitted: Fitted) -> Callable[[Array], Array]:
    fitted.graph.ir_version = min(fitted.graph.ir_version, IR_VERSION)
    return recipe.new_stage("classifier").load(OnnxScorer(fitted.graph.SerializeToString()))


def checked_scorer(recipe: Recipe, fitted: Fitted, features: Array) -> Callable[[Array], Array]:
    """The board's scorer for this fit, having compared it with the estimator on some of `features`."""
    scorer = board_scorer(recipe, fitted)
    rows = features[:: max(1, len(features) // CHECKED_ROWS)]
    found, expected = scorer(rows), np.reshape(fitted.predict(rows), (len(rows), -1))
    margin = fitted.tolerance * max(np.ptp(expected), 1e-6)
    # A row on a boundary of a tree or a cluster may fall either way in float32.
    if found.shape != expected.shape or (np.abs(found - expected) <= margin).all(1).mean() < 0.99:
        raise ModelError(
            f"the graph of the classifier {recipe.classifier['name']} disagrees with its estimator, so no "
            "model was saved; choose another classifier or report this to its plugin's author"
        )
    return scorer


def model_bytes(
    recipe: Recipe, fitted: Fitted, scorer: Callable[[Array], Array], header: dict[str, Any]
) -> bytes:
    import onnx

    frame = offline_half(recipe.task).self_check_values(recipe)
    task = plugins().task(recipe.task)
    features = self_check_features(task, recipe.new_stage("extractor"), frame, header["input"])
    scores = score_features(scorer, features) if task.scores_rows else scorer(features)
    proto = onnx.ModelProto()
    proto.CopyFrom(fitted.graph)
    proto.producer_name, proto.producer_version, proto.doc_string = "edgerad", "", recipe.description
    proto.graph.name = recipe.name  # skl2onnx names its graphs at random
    for node in proto.graph.node:
        del node.metadata_props[:]  # PyTorch leaves stack traces there, with the paths of the user's files
    operator_sets = sorted({(entry.domain, entry.version) for entry in proto.opset_import})
    del proto.opset_import[:]
    proto.opset_import.extend(onnx.helper.make_opsetid(*entry) for entry in operator_sets)
    metadata = {
        modelfile.FORMAT_KEY: str(modelfile.FORMAT_VERSION),
        modelfile.HEADER_KEY: json.dumps(as_saved(header)),
        modelfile.REFERENCE_KEY: SelfCheck(frame, features, scores).to_text(),
    }
    onnx.helper.set_model_props(proto, metadata)
    return modelfile.sealed(proto.SerializeToString())

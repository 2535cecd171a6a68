"""Turns a fitted classifier into the bytes of a model file, once its graph has been checked."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.training import Fitted
from edgerad.errors import ModelError
from edgerad.model import modelfile
from edgerad.model.scorer import OnnxScorer, score_features
from edgerad.model.self_check import SelfCheck, self_check_features
from edgerad.offline.graph import IR_VERSION
from edgerad.offline.recipe import Recipe

CHECKED_ROWS = 256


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

    frame = recipe.job.offline().self_check_values(recipe)
    features = self_check_features(recipe.job, recipe.new_stage("extractor"), frame, header["input"])
    scores = score_features(scorer, features) if recipe.job.scores_rows else scorer(features)
    proto = onnx.ModelProto()
    proto.CopyFrom(fitted.graph)
    proto.producer_name, proto.producer_version, proto.doc_string = "edgerad", "", recipe.description
    proto.graph.name = recipe.name  # skl2onnx names its graphs at random
    operator_sets = sorted({(entry.domain, entry.version) for entry in proto.opset_import})
    del proto.opset_import[:]
    proto.opset_import.extend(onnx.helper.make_opsetid(*entry) for entry in operator_sets)
    metadata = {
        modelfile.FORMAT_KEY: str(modelfile.FORMAT_VERSION),
        modelfile.HEADER_KEY: json.dumps(header, default=lambda value: value.tolist()),
        modelfile.REFERENCE_KEY: SelfCheck(frame, features, scores).to_text(),
    }
    onnx.helper.set_model_props(proto, metadata)
    return modelfile.sealed(proto.SerializeToString())

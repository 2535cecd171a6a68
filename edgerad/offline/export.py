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
from edgerad.model.self_check import Reference, reference_features
from edgerad.offline.graph import IR_VERSION
from edgerad.offline.recipe import Recipe

CHECKED_ROWS = 256


def checked_scorer(recipe: Recipe, fitted: Fitted, features: Array) -> Callable[[Array], Array]:
    """The board's scorer for this fit, having compared it with the estimator on some of `features`."""
    fitted.graph.ir_version = min(fitted.graph.ir_version, IR_VERSION)
    scorer = recipe.new_stage("classifier").load(OnnxScorer(fitted.graph.SerializeToString()))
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

    extractor = recipe.new_stage("extractor")
    frame = _reference_chip() if recipe.task == "sar" else _reference_pulses(recipe, extractor.min_cells)
    features = reference_features(extractor, frame, header["input"])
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
        modelfile.REFERENCE_KEY: Reference(frame, features, score_features(scorer, features)).to_text(),
    }
    onnx.helper.set_model_props(proto, metadata)
    return modelfile.sealed(proto.SerializeToString())


def _reference_pulses(recipe: Recipe, min_cells: int) -> Array:
    """Two windows of noise that grows with range, with an offset, and a tone in one cell."""
    pulses, cells = recipe.window + recipe.hop, max(12, min_cells)
    iq = np.random.default_rng(0).normal(3, np.linspace(5, 15, cells)[:, None], (pulses, cells, 2))
    phase = 0.7 * np.arange(pulses)
    iq[:, cells // 2] += 20 * np.c_[np.cos(phase), np.sin(phase)]
    return iq.round().astype(np.int8)


def _reference_chip() -> Array:
    """Speckle round a bright oblong."""
    pixels = np.random.default_rng(0).rayleigh(10, (72, 72))
    pixels[30:44, 24:50] *= 5
    return pixels.clip(0, 255).astype(np.uint8)

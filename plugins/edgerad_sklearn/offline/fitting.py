"""Fits a scikit-learn classifier to a training set, and exports it with its scaling as one graph."""

import logging
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from edgerad import Array, Fitted, InputError, ModelError, OnnxScorer, TrainingSet, UsageError
from edgerad.offline import OPSET, from_export

log = logging.getLogger("edgerad")

EXAMPLES_PER_COMPONENT = 3  # PCA keeps at most one component for this many examples

# Their log odds are exported: these do not saturate, and skl2onnx gets two-class LDA's probabilities wrong.
LINEAR = LogisticRegression, LinearDiscriminantAnalysis


def fit_estimator(estimator: Any, data: TrainingSet, components: int, scaling: str, most: int) -> Fitted:
    rows, truth = _drawn(data, most)
    steps = []
    if rows.shape[1] > components:
        # Scaled, as many components as examples would put every example equally far from every other.
        count = min(components, max(1, len(rows) // EXAMPLES_PER_COMPONENT))
        steps.append(PCA(count, svd_solver="randomized"))
    if scaling != "none":
        steps.append(StandardScaler() if scaling == "standard" else MinMaxScaler(clip=True))
    pipeline = make_pipeline(*steps, estimator)
    _fit(pipeline, rows, truth, data)
    use_probabilities = hasattr(estimator, "predict_proba") and not isinstance(estimator, LINEAR)
    if not use_probabilities and not hasattr(estimator, "decision_function"):
        raise UsageError(f"{type(estimator).__name__} gives labels only as it is set; make it give scores")
    predict = pipeline.predict_proba if use_probabilities else pipeline.decision_function
    fitted = from_export(_export(pipeline, rows.shape[1]), data, predict)
    return replace(fitted, notes={"estimator": type(estimator).__name__, "examples": len(rows)})


def _drawn(data: TrainingSet, most: int) -> tuple[Array, Array]:
    """At most `most` examples of each class, in their order."""
    rows, truth = data.rows()
    rng, kept = np.random.default_rng(data.seed), []
    for index, name in enumerate(data.classes):
        own = np.flatnonzero(truth == index)
        if not len(own):
            remedy = "label one, or use --classifier ocsvm" if name == "target" else "add some"
            raise InputError(f"this classifier needs examples of every class, and has no {name}; {remedy}")
        kept.append(rng.permutation(own)[:most])
    chosen = np.sort(np.concatenate(kept))
    return rows[chosen], truth[chosen].astype(np.int64)  # few of the converters' operators take int8


def _fit(pipeline: Any, rows: Array, truth: Array, data: TrainingSet) -> None:
    name = type(pipeline[-1]).__name__
    try:
        parameters = pipeline.get_params()
        seeds = [key for key in parameters if key.endswith("__random_state") and parameters[key] is None]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pipeline.set_params(**dict.fromkeys(seeds, data.seed)).fit(rows, truth)
    except (AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"{name} cannot be fitted ({_gist(error)}); change the classifier's options"
        ) from error
    if not data.is_fold:
        for message in dict.fromkeys(_gist(warning.message) for warning in caught):
            log.warning("%s: %s", name, message)


def _export(pipeline: Any, feature_count: int) -> onnx.ModelProto:
    estimator = pipeline[-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # skl2onnx reads attributes that are being retired
            model = convert_sklearn(
                pipeline,
                initial_types=[("features", FloatTensorType([None, feature_count]))],
                target_opset={"": OPSET, "ai.onnx.ml": 3},
                # Without an entry of its own, LinearSVC is handed an option that its converter refuses.
                options={id(estimator): {"raw_scores": True} if isinstance(estimator, LINEAR) else {}},
            )
        OnnxScorer(model.SerializeToString())  # a few converters use operators that onnxruntime lacks
        return model
    except Exception as error:  # its converters' errors share no base class
        raise ModelError(
            f"skl2onnx cannot convert {type(estimator).__name__} ({_gist(error)}); choose another classifier"
        ) from error


def _gist(problem: object) -> str:
    return " ".join(str(problem).split("\n")[0].split(";")[0].split())[:200].rstrip(".")

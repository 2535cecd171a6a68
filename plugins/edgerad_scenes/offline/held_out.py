"""Scores a detector on labelled scenes that it did not learn from, for the choice of its threshold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from edgerad import (
    Array,
    Classifier,
    Examples,
    Fitted,
    LabelledScene,
    Model,
    OnnxScorer,
    Pipeline,
    SceneSet,
    box_overlap,
    progress,
)
from edgerad_scenes.boxes import SCORE

LEAST_OVERLAP = 0.5  # of a box with the target that it finds


def fitted_detector(
    stage: Classifier,
    model: onnx.ModelProto,
    data: SceneSet,
    unseen: Sequence[LabelledScene],
    classes: Sequence[str],
    spacing_m: float = 0,
    **notes: Any,
) -> Fitted:
    """`classes` names the indices that the model gives. Finer pixels are averaged to `spacing_m`."""
    find = stage.load(OnnxScorer(model.SerializeToString()))
    held_out = [
        _judged(find(data.features_of(scene.tile())), scene.boxes)
        for scene in (whole.reduced_to(spacing_m) for whole in progress(unseen, "Calibrating", len(unseen)))
    ]
    before = [_judged(_found_by(data.start, scene), scene.boxes) for scene in unseen] if data.start else []
    return Fitted(model, find, {"classes": list(classes), **notes}, held_out=held_out, held_out_before=before)


def _found_by(model: Model, labelled: LabelledScene) -> Array:
    (targets,) = Pipeline(model).run(labelled.scene)
    return np.c_[targets.boxes, targets.columns["score"]]


def _judged(boxes: Array, targets: Array) -> Examples:
    """Each box's score, true where it is the best on a target of any class; then 0 for each missed target."""
    boxes = boxes[np.argsort(-boxes[:, SCORE], kind="stable")]
    free, true = np.ones(len(targets), bool), np.zeros(len(boxes), int)
    for index, overlaps in enumerate(box_overlap(boxes[:, None], targets[None])):
        if (overlaps * free).max(initial=0) >= LEAST_OVERLAP:
            free[(overlaps * free).argmax()], true[index] = False, 1
    scores = np.r_[boxes[:, SCORE], np.zeros(free.sum())]
    return Examples(scores[:, None], np.r_[true, np.ones(free.sum(), int)])

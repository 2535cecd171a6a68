"""Fits scaling, fusion and EOCSVM to a training set, and exports them as one graph."""

from typing import Any

import numpy as np
import onnx
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edgerad import CLUTTER, TARGET, Array, Fitted, InputError, TrainingSet
from edgerad.offline import OPSET, Graph
from edgerad_sea.paper.offline.eocsvm import EnsembleOneClassSVM
from edgerad_sea.paper.offline.projection import MetricProjection

FEWEST_CLUTTER_WINDOWS = 50
FEWEST_TARGET_WINDOWS = 4
CLUSTER_COUNTS = (1, 2, 3, 4, 6, 8)  # the values of K in the table of Pd and Pf against K
SWEEP_FITTED_SHARE = 0.7  # of the clutter fits that table's machines, and the rest gives their Pf


def fit_detector(data: TrainingSet, columns: list[int], fusion: Any, ensemble: EnsembleOneClassSVM) -> Fitted:
    """Standardise these columns on the clutter, fuse them if `fusion` is given, and learn the clutter."""
    rows, truth = data.rows()
    _check_counts(truth, needs_targets=isinstance(fusion, MetricProjection))
    is_clutter = truth == CLUTTER
    scaler = StandardScaler()
    if columns != list(range(rows.shape[1])):
        scaler = make_column_transformer((scaler, columns))
    steps = [scaler.fit(rows[is_clutter])]
    if fusion is not None:
        steps.append(fusion.fit(scaler.transform(rows), truth))
    front = make_pipeline(*steps)
    fused = front.transform(rows)
    ensemble.fit(fused[is_clutter])
    notes: dict[str, Any] = {
        "clusters": len(ensemble.machines_),
        "support_vectors": sum(len(machine.support_) for machine in ensemble.machines_),
        "reassignment_rounds": ensemble.n_iter_,
        "labels_settled": ensemble.converged_,
    }
    if isinstance(fusion, MetricProjection):
        notes["loss"] = [round(loss, 4) for loss in fusion.loss_curve_]
    if ensemble.n_clusters > 1 and not data.is_fold:
        sweep = _rates_by_cluster_count(ensemble, fused[is_clutter], fused[truth == TARGET])
        notes["tables"] = {"The machines' own decision against K, on training data": sweep}
    graph = _one_graph(make_pipeline(*steps, ensemble), rows.shape[1])
    return Fitted(graph, lambda features: -ensemble.decision_function(front.transform(features)), notes)


def _check_counts(truth: Array, needs_targets: bool) -> None:
    clutter, targets = np.count_nonzero(truth == CLUTTER), np.count_nonzero(truth == TARGET)
    if clutter < FEWEST_CLUTTER_WINDOWS:
        raise InputError(
            f"only {clutter} windows of clutter are left to fit, of {FEWEST_CLUTTER_WINDOWS} needed; "
            "give a longer capture or more cells"
        )
    if needs_targets and targets < FEWEST_TARGET_WINDOWS:
        raise InputError(
            f"metric learning needs {FEWEST_TARGET_WINDOWS} windows labelled as a target, and has {targets}; "
            "label a target, or learn from clutter alone with --classifier ocsvm or the recipe sea"
        )


def _rates_by_cluster_count(
    ensemble: EnsembleOneClassSVM, clutter: Array, targets: Array
) -> list[dict[str, Any]]:
    """The paper's way to steer Pf: no threshold, only K. Pf is that of the later, unfitted clutter."""
    fitted, unseen = np.split(clutter, [int(SWEEP_FITTED_SHARE * len(clutter))])
    table = []
    for count in CLUSTER_COUNTS:
        machines = clone(ensemble).set_params(n_clusters=count).fit(fitted)
        pd, pf = (_share_outside(machines, rows) for rows in (targets, unseen))
        table.append({"K": count, "clusters left": len(machines.machines_), "Pd": pd, "Pf": pf})
    return table


def _share_outside(machines: EnsembleOneClassSVM, rows: Array) -> float | None:
    thinned = rows[:: 1 + len(rows) // 20_000]
    return round(float(np.mean(machines.predict(thinned) == -1)), 4) if len(rows) else None


def _one_graph(pipeline: Any, feature_count: int) -> onnx.ModelProto:
    """Features in; `score`, which is higher for a target, and `fused` out."""
    features = [("features", FloatTensorType([None, feature_count]))]
    model = convert_sklearn(pipeline, initial_types=features, target_opset={"": OPSET, "ai.onnx.ml": 3})
    fused = next(node.input[0] for node in model.graph.node if node.op_type == "Transpose")
    graph = Graph()
    named = graph.include(model, "features")
    return graph.model(feature_count, score=graph("Neg", named("scores")), fused=named(fused))

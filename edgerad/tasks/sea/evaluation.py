"""A sea model's detections beside the labels of captures."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import CLUTTER, TARGET, Capture
from edgerad.model.loading import Model
from edgerad.offline.evaluation.measures import block_rate, detection_measures, separability
from edgerad.pipeline.inference import judged
from edgerad.support.tables import Estimate, Table

BLOCK_S = 4.0  # longer than the sea's texture, and a detector's memory, stay alike
KEPT_FEATURES = 20_000  # rows of each class


@dataclass(frozen=True)
class SeaOutcome:
    """One capture's verdicts and truth, each (window, cell), with a sample of each class's named features."""

    capture: Capture
    time_s: Array
    truth: Array
    score: Array
    detected: Array
    target_features: Array
    clutter_features: Array
    seconds: float  # of processor time

    @property
    def name(self) -> str:
        return self.capture.name

    def scores_of(self, label: int) -> Array:
        return self.score[self.truth == label]

    def block_sums(self, flags: Array) -> Array:
        """(window, cell) flags, counted over all cells for each block of time."""
        block = ((self.time_s - self.time_s[0]) // BLOCK_S).astype(int)
        return np.add.reduceat(flags.sum(1), np.unique(block, return_index=True)[1])

    def counts(self) -> Array:
        """(block, 4): hits, misses, false alarms, quiet clutter. Unscored clutter is left out."""
        target, clutter = self.truth == TARGET, (self.truth == CLUTTER) & np.isfinite(self.score)
        kinds = (group & said for group in (target, clutter) for said in (self.detected, ~self.detected))
        return np.stack([self.block_sums(kind) for kind in kinds], 1)


def sea_outcome(model: Model, capture: Capture) -> SeaOutcome:
    width = len(model.new_extractor().feature_names)
    clutter_step = 1 + capture.pulse_count // model.hop * capture.cell_count // KEPT_FEATURES
    parts, seconds, started = [], 0.0, time.process_time()
    for verdicts in judged(model, capture):
        seconds += time.process_time() - started
        grid = verdicts.grid
        assert grid is not None
        truth, features = capture.truth(grid), verdicts.features[..., :width]
        sound = np.isfinite(features).all(-1)
        verdict = verdicts.columns["score"].astype(np.float32), verdicts.columns["detected"]
        kept = (
            features[sound & (truth == TARGET)],
            features[sound & (truth == CLUTTER)][::clutter_step].copy(),
        )
        parts.append((grid.first_pulses / capture.radar.prf_hz, truth, *verdict, *kept))
        started = time.process_time()
    time_s, truth, score, detected, target, clutter = map(np.concatenate, zip(*parts, strict=True))
    target = target[:: 1 + len(target) // KEPT_FEATURES]
    return SeaOutcome(capture, time_s, truth, score, detected, target, clutter, seconds)


def asked_pfa(model: Model) -> float:
    return float(model.new_decision().options().get("pfa", 0.01))


def detection_figures(outcomes: Sequence[SeaOutcome], pfa: float) -> dict[str, Estimate]:
    """The paper's five measures, pooled, and Pd with each capture's threshold moved to give `pfa` on it."""
    blocks = np.concatenate([outcome.counts() for outcome in outcomes])
    hits = np.concatenate([_hits_at_equal_pf(outcome, pfa) for outcome in outcomes])
    return detection_measures(blocks) | {"pd_at_equal_pf": block_rate(hits, blocks[:, :2].sum(1))}


def sea_tables(model: Model, outcomes: Sequence[SeaOutcome]) -> list[Table]:
    pfa = asked_pfa(model)
    groups = [(outcome.name, [outcome]) for outcome in outcomes]
    if len(outcomes) > 1:
        groups.append(("pooled", list(outcomes)))
    note = f"Pf {pfa:g} was asked. In brackets: 95% intervals, from a bootstrap over blocks of {BLOCK_S:g} s."
    tables = [
        Table(
            "Detection", [{"input": name, **detection_figures(group, pfa)} for name, group in groups], note
        ),
        Table(
            "Counts of windows",
            [{"input": name, **_totals(group)} for name, group in groups],
            "An unscored target counts as a miss; unscored clutter and affected cells count as neither.",
        ),
    ]
    separable = [{"input": o.name, **g} for o in outcomes if (g := _separabilities(model, o))]
    return tables + [Table("Separability G", separable)] * bool(separable)


def fused_features(model: Model, features: Array) -> Array | None:
    """What the graph's `fused` output makes of these features, if it has one."""
    return model.graph(features, "fused") if "fused" in model.graph.outputs and features.size else None


def feature_groups(model: Model) -> list[list[int]]:
    """The columns that the classifier fuses together, where its option `groups` names them."""
    names = list(model.new_extractor().feature_names)
    groups = model.header["stages"]["classifier"]["options"].get("groups", ())
    return [[names.index(name) for name in group] for group in groups if set(group) <= set(names)]


def _hits_at_equal_pf(outcome: SeaOutcome, pfa: float) -> Array:
    clutter = outcome.scores_of(CLUTTER)
    clutter = clutter[np.isfinite(clutter)]
    threshold = np.quantile(clutter, 1 - pfa, method="higher") if len(clutter) else np.inf
    return outcome.block_sums((outcome.truth == TARGET) & (outcome.score > threshold))


def _totals(outcomes: Sequence[SeaOutcome]) -> dict[str, Any]:
    hits, misses, alarms, quiet = sum(outcome.counts().sum(0) for outcome in outcomes).tolist()  # type: ignore[union-attr]
    return {
        "targets": hits + misses,
        "hits": hits,
        "clutter": alarms + quiet,
        "false_alarms": alarms,
        "unscored": sum(int(np.isnan(outcome.score).sum()) for outcome in outcomes),
    }


def _separabilities(model: Model, outcome: SeaOutcome) -> dict[str, float]:
    target, clutter = outcome.target_features, outcome.clutter_features
    if min(len(target), len(clutter)) < 2 or not target.size:
        return {}
    names = model.new_extractor().feature_names
    found = {
        "+".join(names[column] for column in group): separability(target[:, group], clutter[:, group])
        for group in feature_groups(model)
    }
    fused_target, fused_clutter = fused_features(model, target), fused_features(model, clutter)
    if fused_target is not None and fused_clutter is not None:
        found["fused"] = separability(fused_target, fused_clutter)
    return found | {"all features": separability(target, clutter)}

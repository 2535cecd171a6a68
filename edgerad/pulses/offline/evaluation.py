"""A sea model's detections beside the labels of captures."""

import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from edgerad.core import Array, EdgeradError, Inference, Model, Pipeline, Table, expanded
from edgerad.core.offline import Contest, Evaluation
from edgerad.pulses.captures.finding import pairs_once
from edgerad.pulses.data.capture import CLUTTER, TARGET, Capture
from edgerad.pulses.offline.measures import detected_at, detection_measures, separability
from edgerad.pulses.offline.overlap import share_pulses, stretch_of
from edgerad.pulses.reporting import judged
from edgerad.pulses.task import SeaTask
from edgerad.shared.offline.measures import block_rate

BLOCK_S = 4.0  # a bootstrap block: longer than the correlation of the sea's texture and a detector's memory
KEPT_FEATURES = 20_000  # rows of each class that are kept for separability and scatter plots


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

    def shows(self, pfa: float) -> bool:
        """Whether there is clutter enough for one false alarm at this rate."""
        return bool(np.isfinite(self.scores_of(CLUTTER)).sum() * pfa >= 1)

    def block_sums(self, flags: Array) -> Array:
        """(window, cell) flags, counted over all cells for each block of time."""
        block = ((self.time_s - self.time_s[0]) // BLOCK_S).astype(int)
        return np.add.reduceat(flags.sum(1), np.unique(block, return_index=True)[1])

    def counts(self) -> Array:
        """(block, 4): hits, misses, false alarms, quiet clutter. Unscored clutter is left out."""
        target, clutter = self.truth == TARGET, (self.truth == CLUTTER) & np.isfinite(self.score)
        kinds = (group & said for group in (target, clutter) for said in (self.detected, ~self.detected))
        return np.stack([self.block_sums(kind) for kind in kinds], 1)


class SeaEvaluation(Evaluation[SeaOutcome]):
    headings: ClassVar = {
        "pd": "Pd",
        "pf": "Pf",
        "f1": "F1",
        "equal_pf": "equal Pf",
        "pd_at_equal_pf": "Pd at equal Pf",
        "false_alarms": "false alarms",
    }

    def measure(self) -> dict[str, Table]:
        asked = self.model.new_decision().options().get("pfa")
        groups = [(outcome.name, [outcome]) for outcome in self.outcomes]
        groups += [("pooled", self.outcomes)] * (len(groups) > 1)
        tables = {
            "detection": Table(
                "Detection",
                [{"input": name, **detection_figures(group, self.pfa)} for name, group in groups],
                (f"Pf {asked:g} was asked. " if asked else "")
                + f"In brackets: 95% intervals, from a bootstrap over blocks of {BLOCK_S:g} s.",
            ),
            "counts": Table(
                "Counts of windows",
                [{"input": name, **_totals(group)} for name, group in groups],
                "An unscored target counts as a miss; unscored clutter and affected cells count as neither.",
            ),
        }
        if rows := [{"input": o.name, **g} for o in self.outcomes if (g := _separabilities(self.model, o))]:
            tables["separability"] = Table("Separability G", rows)
        return tables

    @classmethod
    def summary(cls, evaluations: Sequence[Self]) -> dict[str, Any]:
        outcomes = [outcome for evaluation in evaluations for outcome in evaluation.outcomes]
        seconds = sum(o.seconds for o in outcomes) / sum(o.score.size for o in outcomes)
        return {**detection_figures(outcomes, evaluations[0].pfa), "us_per_frame": seconds * 1e6}

    @classmethod
    def figures(cls, evaluations: Mapping[str, Self]) -> Iterator[Any]:
        from edgerad.pulses.offline.figures import figures

        return figures(evaluations)

    def tallies(self) -> dict[Hashable, tuple[float, float]]:
        tallies: dict[Hashable, tuple[float, float]] = {}
        for outcome in self.outcomes:
            for block, (hits, targets) in enumerate(_at_equal_pf(outcome, self.pfa)):
                tallies[outcome.name, outcome.capture.pulse_count, block] = hits, targets
        return tallies

    @classmethod
    def contest(cls, evaluations: Sequence[Self]) -> Contest:
        note = "Every candidate's threshold is moved to give that Pf on each capture; --pfa chooses another."
        pfa = evaluations[0].pfa
        short = {o.name: None for each in evaluations for o in each.outcomes if not o.shows(pfa)}
        if short:
            note += f" Left out, as that Pf needs {1 / pfa:,.0f} windows of clutter: {', '.join(short)}."
        return Contest(f"Pd at Pf {pfa:g}", [each.tallies() for each in evaluations], note)

    def inputs(self, given: Sequence[Any]) -> list[Capture]:
        return [outcome.capture for outcome in self.outcomes]


def evaluate_captures(inference: Inference, data: Sequence[Any]) -> SeaEvaluation:
    model = inference.model
    inputs = expanded(pairs_once(data), partial(SeaTask().find, options=inference.read_options))
    results = inference.workers.map(partial(_outcome_or_error, inference), inputs)
    evaluation = SeaEvaluation(model, results)
    for capture in evaluation.inputs(data):
        if any(map(partial(share_pulses, stretch_of(capture)), model.header["training"]["data"])):
            evaluation.warn_of_training_data(capture.name)
    return evaluation


def _outcome_or_error(inference: Inference, item: Any) -> SeaOutcome | EdgeradError:
    try:
        return sea_outcome(inference.model, inference.opened(item[0] if isinstance(item, tuple) else item))
    except EdgeradError as error:
        return error


def sea_outcome(model: Model, capture: Capture) -> SeaOutcome:
    width = len(model.new_extractor().feature_names)
    clutter_step = 1 + capture.pulse_count // model.expects["hop"] * capture.cell_count // KEPT_FEATURES
    parts, seconds, started = [], 0.0, time.process_time()
    for verdicts in judged(Pipeline(model), capture):
        seconds += time.process_time() - started
        grid = verdicts.grid
        truth, features = capture.truth(grid), verdicts.features[..., :width]
        sound = np.isfinite(features).all(-1)
        verdict = verdicts.columns["score"].astype(np.float32), verdicts.columns["detected"]
        kept = (
            features[sound & (truth == TARGET)],
            features[sound & (truth == CLUTTER)][::clutter_step].copy(),
        )
        parts.append((grid.first_pulses / capture.radar.pulses_per_s, truth, *verdict, *kept))
        started = time.process_time()
    time_s, truth, score, detected, target, clutter = map(np.concatenate, zip(*parts, strict=True))
    target = target[:: 1 + len(target) // KEPT_FEATURES]
    return SeaOutcome(capture, time_s, truth, score, detected, target, clutter, seconds)


def detection_figures(outcomes: Sequence[SeaOutcome], pfa: float) -> dict[str, Any]:
    """The paper's five measures, pooled, and Pd with each capture's threshold moved to give `pfa` on it."""
    blocks = np.concatenate([outcome.counts() for outcome in outcomes])
    at_equal_pf = block_rate(*np.concatenate([_at_equal_pf(outcome, pfa) for outcome in outcomes]).T)
    return {**detection_measures(blocks), "equal_pf": pfa, "pd_at_equal_pf": at_equal_pf}


def feature_groups(model: Model) -> list[list[int]]:
    """The columns of each group of features that the classifier's diagnostics name."""
    names, groups = list(model.new_extractor().feature_names), model.diagnostics().groups
    return [[names.index(name) for name in group] for group in groups if set(group) <= set(names)]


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
    if output := model.diagnostics().output:
        found[output] = separability(model.graph(target, output), model.graph(clutter, output))
    return found | {"all features": separability(target, clutter)}


def _at_equal_pf(outcome: SeaOutcome, pfa: float) -> Array:
    """(block, 2): hits and targets. A capture that cannot show this rate counts for nothing."""
    is_target = (outcome.truth == TARGET) & outcome.shows(pfa)
    hits = np.zeros(outcome.truth.shape, np.float32)
    hits[is_target] = detected_at(pfa, outcome.score[is_target], outcome.scores_of(CLUTTER))
    return np.stack([outcome.block_sums(hits), outcome.block_sums(is_target)], 1, dtype=np.float64)

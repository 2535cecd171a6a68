"""A detector's boxes beside the labels of scenes."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from edgerad.core import (
    Array,
    EdgeradError,
    Inference,
    Model,
    Pipeline,
    Records,
    Rules,
    Table,
    batches,
    log,
    naming,
    progress,
)
from edgerad.core.offline import Contest, Evaluation
from edgerad.images.data.scenes import LabelledScene
from edgerad.images.data.targets import CORNERS
from edgerad.images.scene_picture import greys
from edgerad.images.scenes.dataset import entries_of, labelled, scene_key
from edgerad.images.scenes.matching import FALSE, OVERLAPS, matches, precision_curve
from edgerad.shared.offline.measures import block_rate, jackknifed

# As in COCO, only the best boxes of a class in an image count. All do where it has over half as many targets.
MOST_BOXES = 100
MOST_PICTURED = 16  # misses in a gallery or on a terminal, and as many false alarms
SCORES = np.arange(1, 20) / 20  # the thresholds that are tabulated
SCENES_FOR_WORKER = 8  # sent to a worker at a time
CUT_OUT_SIDE, CUT_OUT_ROOM = 96, 24  # pixels kept of a mistake for the report, and at least shown around it


class Mistake(NamedTuple):
    scene: str
    label: str
    box: Array
    score: float | None  # of a miss: that of a box on it which was too weak to be reported
    cut_out: Sequence[Array] = ()  # grey pixels, and in them this box, the labels and the model's boxes


class Matched(NamedTuple):
    """One class in one scene."""

    targets: int
    scores: Array  # (box,), best first
    detected: Array  # (box,)
    taken: Array  # (overlap, box), from `matches`

    def best(self) -> tuple[Array, Array]:
        """The scores and matches of the boxes that count towards average precision."""
        most = MOST_BOXES if 2 * self.targets <= MOST_BOXES else None
        return self.scores[:most], self.taken[:, :most]


@dataclass(frozen=True)
class SceneOutcome:
    name: str
    classes: Mapping[str, Matched]
    misses: Sequence[Mistake]
    false_alarms: Sequence[Mistake]
    pixels: int
    seconds: float
    trained_on: bool

    def counts(self, label: str | None = None) -> Array:
        """Hits, misses and false alarms, of one class or of all."""
        counts = np.zeros(3, int)
        for part in (part for name, part in self.classes.items() if label in (None, name)):
            reported = part.taken[0, part.detected]
            counts += (reported >= 0).sum(), part.targets - (reported >= 0).sum(), (reported == FALSE).sum()
        return counts


class SceneEvaluation(Evaluation[SceneOutcome]):
    headings: ClassVar = {
        "ap": "AP",
        "ap50": "AP50",
        "ap75": "AP75",
        "f1": "F1",
        "false_alarms": "false alarms",
        "min_score": "least score",
        "in_use": "in use",
        "ns_per_pixel": "nanoseconds a pixel",
    }

    @property
    def min_score(self) -> float | None:
        """The threshold in use, if the decision has one of that name."""
        decision = self.model.new_decision()
        given = decision.options().get("min_score")
        return decision.calibration.get("min_score") if given is None else float(given)

    @classmethod
    def contest(cls, evaluations: Sequence[Self]) -> Contest:
        """By AP50, which no threshold moves, over the scenes that every candidate could judge."""
        names = set.intersection(*({outcome.name for outcome in each.outcomes} for each in evaluations))
        alike = [[outcome for outcome in each.outcomes if outcome.name in names] for each in evaluations]
        if not any(part.targets for outcome in alike[0] for part in outcome.classes.values()):
            return Contest("AP50", [{}] * len(alike))
        return Contest("AP50", [jackknifed(partial(_ap50, own), len(own)) for own in alike])

    def measure(self) -> dict[str, Table]:
        outcomes = self.outcomes
        note = (
            "AP is COCO's average precision, over overlaps from 0.5 to 0.95, with weak candidates counted. "
            "The rest are of the boxes that reach the least score, at an overlap of 0.5. "
            "In brackets: 95% intervals."
        )
        overall = {"scenes": len(outcomes), "min_score": self.min_score, **_figures(outcomes)}
        tables = {"detection": Table("Detection", [overall], note)}
        scores = np.union1d(SCORES, [self.min_score or SCORES[0]])
        columns = {"min_score": scores, **by_score(outcomes, scores), "in_use": scores == self.min_score}
        rows = list(Records("", {name: column.tolist() for name, column in columns.items()}))
        tables["scores"] = Table("By score", rows, "To use another threshold, give --set min_score=SCORE.")
        if len(labels := _labels(outcomes)) > 1:
            tables["classes"] = Table("Each class", [{"class": c, **_figures(outcomes, c)} for c in labels])
        for key, (title, note, mistakes) in self.mistakes().items():
            rows = [
                {
                    "scene": m.scene,
                    "label": m.label,
                    **dict(zip(CORNERS, _whole(m.box), strict=True)),
                    "score": m.score,
                }
                for m in mistakes
            ]
            if rows:
                tables[key] = Table(title, rows, note, most_printed=MOST_PICTURED)
        return tables

    def mistakes(self) -> dict[str, tuple[str, str, list[Mistake]]]:
        """A title, a note and every case, the worst first, for the misses and for the false alarms."""
        misses = [mistake for outcome in self.outcomes for mistake in outcome.misses]
        alarms = [mistake for outcome in self.outcomes for mistake in outcome.false_alarms]
        weak = "A score is that of a box on it that was too weak to report."
        return {
            "misses": ("Misses", f"The largest first. {weak}", _largest(misses)),
            "false_alarms": ("False alarms", "The surest first.", _surest(alarms)),
        }

    @classmethod
    def summary(cls, evaluations: Sequence[Self]) -> dict[str, Any]:
        outcomes = [outcome for evaluation in evaluations for outcome in evaluation.outcomes]
        figures = _figures(outcomes)
        speed = 1e9 * sum(o.seconds for o in outcomes) / sum(o.pixels for o in outcomes)
        shown = {name: figures[name] for name in ("ap", "ap50", "precision", "recall", "f1")}
        min_score = evaluations[0].min_score if len(evaluations) == 1 else None
        return shown | {"min_score": min_score, "ns_per_pixel": speed}

    @classmethod
    def figures(cls, evaluations: Mapping[str, Self]) -> Iterator[Any]:
        from edgerad.images.scenes.figures import figures

        return figures(evaluations)


def precision_curves(
    outcomes: Sequence[SceneOutcome], label: str | None = None, overlaps: int | None = None
) -> Array | None:
    """(overlap, recall) at the first `overlaps`, of one class or averaged over those that have targets."""
    curves = []
    for name in [label] if label else _labels(outcomes):
        parts = [outcome.classes[name] for outcome in outcomes if name in outcome.classes]
        if count := sum(part.targets for part in parts):
            scores, taken = map(np.hstack, zip(*(part.best() for part in parts), strict=True))
            curves.append([precision_curve(scores, row, count) for row in taken[:overlaps]])
    return np.mean(curves, 0) if curves else None


def by_score(outcomes: Sequence[SceneOutcome], least: Array) -> dict[str, Array]:
    """The figures of all classes together at each of these thresholds."""
    parts = [part for outcome in outcomes for part in outcome.classes.values()]
    scores = np.hstack([np.empty(0, np.float32), *(part.scores for part in parts)])
    taken, targets = np.hstack([[], *(part.taken[0] for part in parts)]), sum(part.targets for part in parts)
    hits, alarms = (
        own.sum() - np.searchsorted(np.sort(scores[own]), least.astype(scores.dtype))
        for own in (taken >= 0, taken == FALSE)
    )
    return {
        "precision": np.where(hits + alarms, hits / np.maximum(hits + alarms, 1), None),
        "recall": hits / max(targets, 1),
        "f1": 2 * hits / np.maximum(hits + alarms + targets, 1),
        "misses": targets - hits,
        "false_alarms": alarms,
    }


def _ap50(outcomes: Sequence[SceneOutcome], chosen: Array) -> float:
    curves = precision_curves([*compress(outcomes, chosen)], overlaps=1)
    return 0.0 if curves is None else float(curves.mean())


def _labels(outcomes: Sequence[SceneOutcome]) -> list[str]:
    return sorted({label for outcome in outcomes for label in outcome.classes})


def _figures(outcomes: Sequence[SceneOutcome], label: str | None = None) -> dict[str, Any]:
    hits, misses, alarms = np.transpose([outcome.counts(label) for outcome in outcomes])
    curves = precision_curves(outcomes, label)
    levels = {"ap": OVERLAPS > 0, "ap50": np.isclose(OVERLAPS, 0.5), "ap75": np.isclose(OVERLAPS, 0.75)}
    return {
        "targets": int((hits + misses).sum()),
        **{name: None if curves is None else float(curves[rows].mean()) for name, rows in levels.items()},
        "precision": block_rate(hits, hits + alarms),
        "recall": block_rate(hits, hits + misses),
        "f1": block_rate(2 * hits, 2 * hits + misses + alarms),
        "misses": int(misses.sum()),
        "false_alarms": int(alarms.sum()),
    }


def evaluate_scenes(inference: Inference, data: Sequence[Any]) -> SceneEvaluation:
    entries = entries_of(data, inference.read_options)
    shares = batches(entries, SCENES_FOR_WORKER)
    results = inference.workers.chain(partial(_outcomes, inference.model), shares)
    evaluation = SceneEvaluation(inference.model, progress(results, "Evaluating", len(entries)))
    if seen := next((outcome.name for outcome in evaluation.outcomes if outcome.trained_on), None):
        evaluation.warn_of_training_data(seen)
    missed = {miss.label for outcome in evaluation.outcomes for miss in outcome.misses}
    if strange := sorted(missed - set(inference.model.classes)):
        log.warning("%s knows no class %s, so those are all missed", inference.model.id, ", ".join(strange))
    return evaluation


def _outcomes(model: Model, entries: Sequence[object]) -> Iterator[SceneOutcome | EdgeradError]:
    for entry in entries:
        try:
            truth = labelled(entry)
            with naming(truth.name):
                yield _outcome(model, truth)
        except EdgeradError as error:
            yield error


def _outcome(model: Model, truth: LabelledScene) -> SceneOutcome:
    scene, started_s = truth.scene, time.process_time()
    with closing(Rules(scene.rules or ())) as rules:
        (found,) = Pipeline(model).run(scene)
        found = found.left_by(rules)
    seconds = time.process_time() - started_s
    labels, crowd_labels = (
        np.array([_spelt(label, model.classes) for label in part], object)
        for part in (truth.labels, truth.crowd_labels)
    )
    order = np.argsort(-found.columns["score"], kind="stable")
    classes, misses, alarms, shown = {}, [], [], [np.empty((0, 4))]
    for label in sorted({*labels, *found.columns["label"]}):
        targets, own = truth.boxes[labels == label], order[found.columns["label"][order] == label]
        boxes, scores, detected = found.boxes[own], found.columns["score"][own], found.detected[own]
        taken = matches(boxes, targets, truth.crowds[crowd_labels == label])
        part = classes[label] = Matched(len(targets), scores, detected, taken)
        weak = dict(zip(taken[0].tolist(), part.scores.tolist(), strict=True))
        shown.append(boxes[detected | (taken[0] >= 0)])
        for index in np.setdiff1d(np.arange(len(targets)), taken[0, part.detected]).tolist():
            misses.append(Mistake(scene.name, label, targets[index], weak.get(index)))
        for index in np.flatnonzero(part.detected & (taken[0] == FALSE)).tolist():
            alarms.append(Mistake(scene.name, label, boxes[index], float(scores[index])))
    return SceneOutcome(
        scene.name,
        classes,
        _with_cut_outs(_largest(misses), truth, np.vstack(shown)),
        _with_cut_outs(_surest(alarms), truth, np.vstack(shown)),
        scene.shape[0] * scene.shape[1],
        seconds,
        scene_key(scene) in model.header["training"].get("some_scenes", "").split(),
    )


def _spelt(label: str, classes: Sequence[str]) -> str:
    """As the model spells it. YOLO labels that come without names stand for its classes in order."""
    known = {f"class {n}": name for n, name in enumerate(classes)}
    known |= {name.casefold(): name for name in classes}
    return label if label in classes else known.get(label.casefold(), label)


def _largest(misses: Sequence[Mistake]) -> list[Mistake]:
    return sorted(misses, key=lambda miss: -(miss.box[2:] - miss.box[:2]).prod())


def _surest(alarms: Sequence[Mistake]) -> list[Mistake]:
    return sorted(alarms, key=lambda alarm: -(alarm.score or 0))


def _whole(box: Array) -> list[int]:
    return box.round().astype(int).tolist()


def _with_cut_outs(mistakes: list[Mistake], truth: LabelledScene, boxes: Array) -> list[Mistake]:
    """Only the worst of a scene can be among the worst of all."""
    scene = truth.scene
    for place, mistake in enumerate(mistakes[:MOST_PICTURED]):
        left, top, right, bottom = _whole(np.clip(mistake.box, 0, np.subtract(scene.shape[::-1] * 2, 1)))
        rows, columns = scene.around((slice(top, bottom + 1), slice(left, right + 1)), CUT_OUT_ROOM)
        step = -(-max(rows.stop - rows.start, columns.stop - columns.start) // CUT_OUT_SIDE)
        pixels = greys(scene, scene.read(rows, columns)[::step, ::step]).copy()
        moved = (
            (b - (columns.start, rows.start) * 2) / step for b in (mistake.box[None], truth.boxes, boxes)
        )
        inside = (b[((b[:, 2:] > 0) & (b[:, :2] < pixels.shape[::-1])).all(1)] for b in moved)
        mistakes[place] = mistake._replace(cut_out=(pixels, *inside))
    return mistakes

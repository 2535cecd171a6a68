"""From training chips to a fitted graph, with scores of held-out aspects for the decision to calibrate on."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from edgerad import Array, Chip, Examples, Fitted, InputError, OnnxScorer, TrainingSet, UsageError, progress
from edgerad_sar.classifiers import SvmKsrcFusion, VehicleEnsemble
from edgerad_sar.offline.copies import Changes, copies
from edgerad_sar.offline.folds import aspect_deg, aspect_folds
from edgerad_sar.offline.graph import Graph, graph_of

FOLDS = 4
COPIES_PER_ROOT_CHIP, MOST_ENSEMBLE_COPIES = 2_000, 150_000

Copies = Iterable[tuple[Array, list[Chip]]]  # a few at a time, with the indices of their originals


class Estimator(Protocol):
    def scores(self, rows: Array, /) -> Array: ...

    def emit_scores(self, graph: Graph, rows: str) -> str: ...


@dataclass(frozen=True)
class Rows:
    """The features of the training chips and of their copies. The other arrays are (row,)."""

    features: Array  # (row, feature), float16
    truth: Array
    fold: Array
    mirrored: Array
    copied: Array

    def where(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))


def fit_svm_ksrc(stage: SvmKsrcFusion, data: TrainingSet) -> Fitted:
    from edgerad_sar.offline.fusion import SvmKsrc

    parameters: dict[str, Any] = {name: getattr(stage, name, data.seed) for name in SvmKsrc().get_params()}
    rows = training_rows(data, stage.mirror)

    def fit(rows: Rows) -> SvmKsrc:
        return SvmKsrc(**parameters).fit(rows.features, rows.truth)

    return _fitted(fit(rows), rows, fit)


def fit_ensemble(stage: VehicleEnsemble, data: TrainingSet) -> Fitted:
    from edgerad_sar.offline.ensemble import Ensemble

    span_deg = (stage.min_depression_deg, stage.max_depression_deg)
    if span_deg[0] > span_deg[1]:
        raise UsageError("min_depression_deg is above max_depression_deg; swap them")
    changes = Changes(mirror=0.5 * stage.mirror, depressions_deg=span_deg)
    total = stage.effort * min(COPIES_PER_ROOT_CHIP * math.sqrt(len(data.chips)), MOST_ENSEMBLE_COPIES)
    count = math.ceil(total / len(data.chips))

    def copies_of(chips: Sequence[Chip]) -> Copies:
        made = copies(chips, count, changes, stage.window_px, stage.depression_deg, data.seed)
        return progress(made, "Making copies", count * len(chips), lambda some: len(some[0]))

    rows = training_rows(data, stage.mirror, copies_of)

    def fit(rows: Rows) -> Ensemble:
        return Ensemble(stage, rows.features, rows.truth, rows.copied, np.random.default_rng(data.seed))

    def fit_briefly(rows: Rows) -> Ensemble:
        """With a share of the copies, so that all the folds together take as long as the final fit."""
        return fit(rows.where(~rows.copied | (np.arange(len(rows.truth)) % (FOLDS - 1) == 0)))

    ensemble = fit(rows)
    notes = {"copies_of_each_chip": count, "loss": ensemble.network.losses}
    return replace(_fitted(ensemble, rows, fit_briefly), notes=notes, tolerance=1e-2)


def training_rows(
    data: TrainingSet, mirror: bool, copies_of: Callable[[Sequence[Chip]], Copies] = lambda chips: ()
) -> Rows:
    """The chips, their mirror images and their copies, without those that show no vehicle."""
    originals = data.sequences[0].values
    usable = np.flatnonzero(np.isfinite(originals).all(1))
    chips, truth = [data.chips[index] for index in usable.tolist()], data.chip_classes[usable]
    counts = np.bincount(truth, minlength=len(data.classes))
    if counts.min() < 2:
        lacking = data.classes[int(counts.argmin())]
        raise InputError(
            f"too few chips of the class {lacking!r} show anything above the ground; "
            "leave it out, as bare ground is called unknown anyway, or set extractor.min_contrast=0"
        )
    parts = [(np.arange(len(chips)), originals[usable].astype(np.float16))]
    if mirror:
        mirrored = data.features_of_chips([Chip(chip.pixels[:, ::-1]) for chip in chips])
        parts.append((np.arange(len(chips)), mirrored.astype(np.float16)))
    for sources, some in copies_of(chips):
        parts.append((sources, data.features_of_chips(some).astype(np.float16)))
    sources, features = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    folds = aspect_folds(aspect_deg(chips), truth, FOLDS)
    round_ = np.arange(len(sources)) // len(chips)
    rows = Rows(features, truth[sources], folds[sources], (round_ == 1) & mirror, round_ > mirror)
    return rows.where(np.isfinite(features).all(1))


def _fitted(estimator: Estimator, rows: Rows, fit: Callable[[Rows], Estimator]) -> Fitted:
    """A copy stays in its original's fold, so no held-out chip has been seen in any form."""
    width, held_out = rows.features.shape[1], []
    folds = np.unique(rows.fold)
    for fold in progress(folds, "Calibrating", len(folds)):
        graph = graph_of(fit(rows.where(rows.fold != fold)).emit_scores, width)
        unseen = rows.where((rows.fold == fold) & ~rows.mirrored & ~rows.copied)
        scorer = OnnxScorer(graph.SerializeToString())
        batches = np.array_split(unseen.features.astype(np.float32), 1 + len(unseen.truth) // 128)
        held_out.append(Examples(np.concatenate([scorer(batch) for batch in batches]), unseen.truth))
    return Fitted(graph_of(estimator.emit_scores, width), estimator.scores, held_out=held_out)

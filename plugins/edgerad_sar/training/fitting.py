"""From training chips to a fitted graph, with scores of held-out aspects for the decision to calibrate on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Protocol, Self

import numpy as np

from edgerad import Array, ChipSet, Examples, Fitted, InputError, OnnxScorer, progress
from edgerad.offline import Graph, graph_of
from edgerad_sar.copying import Copying
from edgerad_sar.training.copies import Changes, copies
from edgerad_sar.training.decoys import decoys
from edgerad_sar.training.folds import aspect_deg, aspect_folds

FOLDS = 4
NO_CLASS = -1  # the truth of a decoy


class Estimator(Protocol):
    def scores(self, rows: Array, /) -> Array: ...

    def emit_scores(self, graph: Graph, rows: str) -> str: ...


@dataclass(frozen=True)
class Rows:
    """The features of the training chips and of their copies. The other arrays are (row,)."""

    features: Array  # (row, feature), float16
    truth: Array
    fold: Array
    original: Array  # true for a chip as it was given
    copied: Array  # true for an altered copy or a decoy; a mirror image is neither original nor copied

    def where(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))


def training_rows(data: ChipSet, stage: Copying, changes: Changes, count: int, decoy_count: int = 0) -> Rows:
    """The chips, their mirror images, and copies and decoys of each, without those that show no vehicle."""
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
    everyone, changes = np.arange(len(chips)), replace(changes, mirror=0.5 * stage.mirror)
    measured = [(everyone, originals[usable])]
    if stage.mirror:
        mirrored = [replace(chip, pixels=chip.pixels[:, ::-1]) for chip in chips]
        measured.append((everyone, data.features_of_chips(mirrored)))
    how = changes, stage.window_px, data.expects["depression_deg"], data.seed
    # A decoy's index is that of its original, plus the number of chips.
    false = ((indices + len(chips), some) for indices, some in decoys(chips, decoy_count, *how))
    made = chain(copies(chips, count, *how), false)
    parts = chain(measured, ((indices, data.features_of_chips(some)) for indices, some in made))
    total = (len(measured) + count + decoy_count) * len(chips)
    features, end = np.empty((total, originals.shape[1]), np.float16), 0
    sources, places = list[Array](), list[Array]()
    for indices, values in progress(parts, "Making copies", total, lambda part: len(part[0])):
        shown = np.isfinite(values).all(1)
        features[end : (end := end + shown.sum())] = values[shown]
        sources.append(indices[shown])
        places.append(np.full(shown.sum(), len(places)))
    (is_decoy, source), part = np.divmod(np.concatenate(sources), len(chips)), np.concatenate(places)
    folds = aspect_folds(aspect_deg(chips), truth, FOLDS)
    classes = np.where(is_decoy, NO_CLASS, truth[source])
    return Rows(features[:end], classes, folds[source], part == 0, part >= len(measured))


def cross_fitted(
    estimator: Estimator, rows: Rows, fit: Callable[[Array], Estimator], enough: float
) -> Fitted:
    """Holds out fold after fold, until `enough` chips are scored. A copy stays in its original's fold.

    `fit` is given the indices of the rows that it may use.
    """
    width, held_out = rows.features.shape[1], []
    folds, sizes = np.unique(rows.fold[rows.original], return_counts=True)
    folds = folds[: np.searchsorted(sizes.cumsum(), enough) + 1]
    for fold in progress(folds, "Calibrating", len(folds)):
        graph = graph_of(fit(np.flatnonzero(rows.fold != fold)).emit_scores, width)
        unseen = rows.where((rows.fold == fold) & rows.original)
        scorer = OnnxScorer(graph.SerializeToString())
        batches = np.array_split(unseen.features.astype(np.float32), 1 + len(unseen.truth) // 128)
        held_out.append(Examples(np.concatenate([scorer(batch) for batch in batches]), unseen.truth))
    return Fitted(graph_of(estimator.emit_scores, width), estimator.scores, held_out=held_out)

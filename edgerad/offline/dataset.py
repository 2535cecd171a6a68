"""Gathers training data, extracts its features and cuts it into folds that share no sample."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.training import Examples, TrainingSet
from edgerad.data.windows import WindowGrid
from edgerad.errors import InputError, naming
from edgerad.offline.overlap import chip_key
from edgerad.offline.recipe import Recipe
from edgerad.pipeline.features import check_radar, chip_features, never_arrived, window_features
from edgerad.roles.reader import ReadOptions
from edgerad.sources import find_captures, find_chips, one_spelling, open_capture, open_chip, pairs_once
from edgerad.support.progress import progress
from edgerad.support.workers import Workers
from edgerad.tasks.sea.windowing import Windower

log = logging.getLogger("edgerad")

Data = Sequence[str | PathLike[str] | Capture | tuple[Chip, str]]

MAX_SAMPLES = 2**29
MIN_WINDOWS_IN_FOLD = 8
MIN_CHIPS_IN_CLASS = 3


def gather(
    recipe: Recipe, data: Data, read_options: ReadOptions | None = None, workers: Workers | None = None
) -> TrainingSet:
    """Open every input and check that together they are enough for the recipe."""
    extractor = recipe.new_stage("extractor")
    empty = TrainingSet(
        task=recipe.task,
        classes=("clutter", "target"),
        seed=recipe.seed,
        feature_names=extractor.feature_names,
        features_of_capture=partial(_sequences, recipe),
        features_of_chips=partial(chip_features, extractor),
        workers=workers or Workers(),
    )
    if not data:
        raise InputError("there is no training data; give at least one input")
    if recipe.task == "sar":
        return _with_chips(empty, data)
    captures = open_captures(data, read_options)
    _check_captures(recipe, captures)
    return replace(empty, captures=captures)


def open_captures(data: Data, read_options: ReadOptions | None = None) -> list[Capture]:
    captures = []
    for item in pairs_once(data):
        if isinstance(item, tuple):
            raise InputError("a sea recipe takes captures, not SAR chips; use a sar recipe")
        if isinstance(item, Capture):
            captures.append(item)
        else:
            captures += [open_capture(path, read_options) for path in find_captures(Path(item))]
    return captures


def folds(data: TrainingSet, count: int) -> Iterator[tuple[TrainingSet, TrainingSet]]:
    """(to fit, held out) for each of `count` blocks: of each capture's time, or of each class's chips.

    Blocks are consecutive, since neighbours in time or in aspect angle are nearly copies of each other.
    """
    for fold in range(count):
        if data.task == "sar":
            held = np.zeros(len(data.chips), bool)
            for index in range(len(data.classes)):
                held[np.array_split(np.flatnonzero(data.chip_classes == index), count)[fold]] = True
            if held.any():
                yield _some_chips(data, ~held), _some_chips(data, held)
            continue
        fit, held_out = [], []
        for capture in data.captures:
            start, stop = (pulse_at(capture, share / count) for share in (fold, fold + 1))
            fit += [capture.between(capture.first_pulse, start), capture.between(stop, capture.stop_pulse)]
            held_out.append(capture.between(start, stop))
        yield replace(data, captures=[c for c in fit if c.segments]), replace(data, captures=held_out)


def pulse_at(capture: Capture, share: float) -> int:
    """The pulse that has `share` of the stored pulses before it."""
    left = round(share * capture.pulse_count)
    for segment in capture.segments:
        if left < segment.pulse_count:
            return segment.first_pulse + left
        left -= segment.pulse_count
    return capture.stop_pulse


def _some_chips(data: TrainingSet, chosen: Array) -> TrainingSet:
    chips = [data.chips[index] for index in np.flatnonzero(chosen).tolist()]
    return replace(data, chips=chips, chip_classes=data.chip_classes[chosen])


def _check_captures(recipe: Recipe, captures: Sequence[Capture]) -> None:
    extractor = recipe.new_stage("extractor")
    needed = recipe.folds * (recipe.window + MIN_WINDOWS_IN_FOLD * recipe.hop)
    for capture in captures:
        with naming(capture.name):
            check_radar(extractor, captures[0].radar.prf_hz, capture.radar, capture.cell_count)
            if capture.pulse_count < needed:
                raise InputError(
                    f"{capture.pulse_count} pulses are too few to train on; record {needed} or more, "
                    "or leave this capture out"
                )
    samples = sum(c.pulse_count * c.cell_count for c in captures) * recipe.window // recipe.hop
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{captures[0].name}: the training windows hold {samples:,} samples, past the limit of "
            f"{MAX_SAMPLES:,}; train on a shorter stretch or with a longer hop"
        )


def labelled_chips(data: Data, workers: Workers | None = None) -> list[tuple[Chip, str]]:
    """Each chip once: a repeat would be both fitted and held out, and so flatter the calibration."""
    labelled: list[tuple[Chip, str, str]] = []
    for item in data:
        if isinstance(item, Capture):
            raise InputError(f"{item.name}: a sar recipe takes chips, not captures; use a sea recipe")
        if isinstance(item, tuple):
            labelled.append((*item, f"chip {len(labelled)}"))
            continue
        entries = find_chips(Path(item), labelled=True)
        chips = (workers or Workers()).map(open_chip, [entry.path for entry in entries])
        for chip, entry in zip(progress(chips, "Reading chips", len(entries)), entries, strict=True):
            labelled.append((chip, str(entry.label), str(entry.path)))
    kept: dict[str | int, tuple[Chip, str, str]] = {}
    labels = one_spelling(label for _, label, _ in labelled)
    for place, ((chip, _, name), label) in enumerate(zip(labelled, labels, strict=True)):
        _, first_label, first = kept.setdefault(chip_key(chip) or place, (chip, label, name))
        if label != first_label:
            raise InputError(
                f"{name}: it is labelled {label!r}, but the same pixels are labelled {first_label!r} "
                f"in {first}; remove the wrong one"
            )
    if len(kept) < len(labelled):
        log.info("%s: left out %d chips that repeat others", data_name(data), len(labelled) - len(kept))
    return [(chip, label) for chip, label, _ in kept.values()]


def data_name(data: Data) -> str:
    """What a message calls these chips."""
    return "the chips" if isinstance(data[0], tuple) else str(data[0])


def _with_chips(empty: TrainingSet, data: Data) -> TrainingSet:
    chips, labels = zip(*labelled_chips(data, empty.workers), strict=True)
    classes, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    with naming(data_name(data)):
        if len(classes) < 2:
            raise InputError(f"there is only the class {labels[0]!r}; give chips of two classes or more")
        if counts.min() < MIN_CHIPS_IN_CLASS:
            raise InputError(
                f"the class {str(classes[counts.argmin()])!r} has too few chips ({counts.min()}); "
                f"give it {MIN_CHIPS_IN_CLASS} or more, or leave it out"
            )
    return replace(empty, classes=classes.tolist(), chips=chips, chip_classes=indices)


def _sequences(recipe: Recipe, capture: Capture) -> list[Examples]:
    """The capture's features, as the pipeline would extract them, for each unbroken stretch of it."""
    extractor, windower = recipe.new_stage("extractor"), Windower(recipe.window, recipe.hop)
    stretches: list[list[tuple[WindowGrid, Array | None]]] = []
    with naming(capture.name):
        for block in capture.blocks():
            if not windower.continues(block):
                extractor.reset()
                stretches.append([])
            for windows in windower.push(block):
                features = None if never_arrived(windows) else window_features(extractor, windows)
                stretches[-1].append((windows.grid, features))
    return [_joined(capture, runs) for runs in stretches if any(features is not None for _, features in runs)]


def _joined(capture: Capture, runs: list[tuple[WindowGrid, Any]]) -> Examples:
    grids = [grid for grid, _ in runs]
    width = next(features.shape[-1] for _, features in runs if features is not None)
    features = [np.full((*g.faults.shape, width), np.nan, np.float32) if f is None else f for g, f in runs]
    grid = replace(
        grids[0],
        faults=np.concatenate([grid.faults for grid in grids]),
        lost_share=np.concatenate([grid.lost_share for grid in grids]),
    )
    return Examples(np.concatenate(features), capture.truth(grid), grid)

"""Captures as training data: opened, checked, and turned into features."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, Examples, Extraction, InputError, log, naming
from edgerad.core.offline import Data, Recipe
from edgerad.pulses.captures.finding import find_captures, open_capture, pairs_once
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.data.windows import WindowGrid, joined_measurements
from edgerad.pulses.offline.overlap import share_pulses, stretch_of
from edgerad.pulses.task import SeaTask
from edgerad.pulses.windowing.rates import NEAR_RATIO, check_radar
from edgerad.shared.read_options import ReadOptions

MAX_SAMPLES = 2**29  # in all training windows together, which bounds time and memory
MIN_WINDOWS_IN_FOLD = 8  # a capture too short to give each fold this many is refused


def open_captures(data: Data, read_options: ReadOptions | None = None) -> list[Capture]:
    captures = []
    for item in pairs_once(data):
        if isinstance(item, tuple):
            raise InputError("a sea recipe takes captures, not SAR chips; use a sar recipe")
        if isinstance(item, Capture):
            captures.append(item)
        else:
            captures += [open_capture(path, read_options) for path in find_captures(Path(item), read_options)]
    return captures


def pulse_at(capture: Capture, share: float) -> int:
    """The pulse that has `share` of the stored pulses before it."""
    left = round(share * capture.pulse_count)
    for segment in capture.segments:
        if left < segment.pulse_count:
            return segment.first_pulse + left
        left -= segment.pulse_count
    return capture.stop_pulse


def check_captures(recipe: Recipe, captures: Sequence[Capture]) -> None:
    extractor, prf_hz = recipe.new_stage("extractor"), captures[0].radar.prf_hz
    needed = _fewest_pulses(recipe)
    for capture in captures:
        with naming(capture.name):
            check_radar(extractor, prf_hz, recipe.framing.window, capture.radar, capture.cell_count)
            if not 1 / NEAR_RATIO <= capture.radar.prf_hz / prf_hz <= NEAR_RATIO:
                raise InputError(
                    f"its PRF is {capture.radar.prf_hz:g} Hz, far from the first capture's {prf_hz:g} Hz; "
                    "train a model on captures of this PRF alone"
                )
            if capture.pulse_count < needed:
                raise InputError(
                    f"{capture.pulse_count} pulses are too few to train on; record {needed} or more, "
                    "or leave this capture out"
                )
    stored = sum(capture.pulse_count * capture.cell_count for capture in captures)
    samples = stored * recipe.framing.window // recipe.framing.hop
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{captures[0].name}: the training windows hold {samples:,} samples, past the limit of "
            f"{MAX_SAMPLES:,}; train on a shorter stretch or with a longer hop"
        )


def without_repeats(recipe: Recipe, captures: Sequence[Capture]) -> list[Capture]:
    """Each pulse once, or it would be both fitted and held out. A labelled or longer capture keeps it."""
    stretches, kept = [stretch_of(capture) for capture in captures], dict[int, Capture]()
    for index in sorted(range(len(captures)), key=lambda at: _claim(captures[at]), reverse=True):
        capture = captures[index]
        shift = capture.first_pulse - stretches[index]["first_pulse"]
        for other in (at for at in kept if share_pulses(stretches[index], stretches[at])):
            before = capture.between(0, stretches[other]["first_pulse"] + shift)
            after = capture.between(stretches[other]["stop_pulse"] + shift, capture.stop_pulse)
            capture = replace(capture, segments=[*before.segments, *after.segments])
            log.info("%s: it shares pulses with %s, and they are used once", capture.name, kept[other].name)
        if capture.pulse_count >= _fewest_pulses(recipe):
            kept[index] = capture
    return [kept[index] for index in sorted(kept)]


def _claim(capture: Capture) -> tuple[bool, int]:
    return any(span.label != "lost" for span in capture.spans), capture.pulse_count


def _fewest_pulses(recipe: Recipe) -> int:
    return recipe.folds * (recipe.framing.window + MIN_WINDOWS_IN_FOLD * recipe.framing.hop)


def sequences(recipe: Recipe, capture: Capture) -> list[Examples]:
    """The capture's features for each unbroken stretch of it."""
    expects = {"prf_hz": capture.radar.prf_hz, "window": recipe.framing.window, "hop": recipe.framing.hop}
    extraction = Extraction(SeaTask(), recipe.new_stage("extractor"), expects)
    stretches: list[list[tuple[WindowGrid, Array | None]]] = []
    with naming(capture.name):
        for block in capture.blocks():
            if not extraction.framer.continues(block):
                stretches.append([])
            stretches[-1] += ((windows.grid, features) for windows, features in extraction.push(block))
    return [_joined(capture, runs) for runs in stretches if any(features is not None for _, features in runs)]


def _joined(capture: Capture, runs: list[tuple[WindowGrid, Any]]) -> Examples:
    grids = [grid for grid, _ in runs]
    width = next(features.shape[-1] for _, features in runs if features is not None)
    features = [np.full((*g.faults.shape, width), np.nan, np.float32) if f is None else f for g, f in runs]
    grid = replace(
        grids[0],
        faults=np.concatenate([grid.faults for grid in grids]),
        lost_share=np.concatenate([grid.lost_share for grid in grids]),
        measured=joined_measurements(grids),
    )
    return Examples(np.concatenate(features), capture.truth(grid), grid)

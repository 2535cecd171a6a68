"""Fits the line network to recorded clutter, synthetic targets and any labelled ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from edgerad import CLUTTER, TARGET, Array, Capture, CaptureSet, Examples, Fitted, InputError, OnnxScorer
from edgerad_sea.trackbefore.dwell import dwell_of, ideal_pulses
from edgerad_sea.trackbefore.offline.graph import line_graph
from edgerad_sea.trackbefore.offline.network import LineNetwork, patches
from edgerad_sea.trackbefore.offline.targets import Visits, usual_rms
from edgerad_sea.trackbefore.paths import follow_paths
from edgerad_sea.trackbefore.site import is_land
from edgerad_sea.trackbefore.threshold import near_targets

_CLUTTER_PER_TARGET = 10  # examples of clutter that are drawn for each synthetic target
_LABELLED_SHARE = 0.1  # one labelled target is one kind of target, and must not crowd out the others
_HOST_SHARE = 0.25  # of the cells get synthetic targets: few enough to leave the usual spectrum as it is
_PLAIN_EVIDENCE = 5.0  # log odds x seconds that mark an unlabelled target; lower would leave out odd clutter
_SHORTEST_DWELL = 0.6  # of the ideal one. In less, the sea's spikes are lines, and Pf cannot be held
_MOST_PASSES = 200  # over one excerpt, each with new synthetic targets
_EXCERPT_PULSES, _EXCERPT_SAMPLES, _MOST_EXCERPTS = 2**16, 2**23, 48  # bound the time and memory


@dataclass(frozen=True)
class _Patches:
    """Patches of one excerpt, each with the window and the cell that it came from."""

    values: Array
    windows: Array
    cells: Array

    def where(self, usable: Array) -> Array:
        return self.values[usable[self.windows, self.cells]]


def fit_lines(data: CaptureSet, units: int, examples: int, leave_out_lines: bool) -> Fitted:
    """Fit twice. The first network finds targets that nobody labelled, and the Doppler of labelled ones."""
    rng = np.random.default_rng(data.seed)
    excerpts = list(_excerpts(data))
    for _, clean in excerpts:
        _check_dwell(clean)
    windows = sum(int(_clutter_of(clean).sum()) for _, clean in excerpts)
    if not windows:
        raise InputError(
            "no window of clutter to learn from; give a longer capture with cells free of targets"
        )
    drawn = [_draw(data, capture, clean, examples / windows, rng) for capture, clean in excerpts]

    usable = [_clutter_of(clean) for _, clean in excerpts]
    network = LineNetwork.fit(*_gather(drawn, usable), units, rng)
    labelled, unlabelled = [], 0
    for (_, clean), clutter in zip(excerpts, usable, strict=True):
        assert clean.grid is not None
        log_ratios = np.stack([network(window) for window in clean.values])
        scores, states, *_ = follow_paths(log_ratios, clean.grid, {})
        is_target = (clean.truth == TARGET) & ~np.isnan(scores)
        labelled.append(patches(clean.values[is_target], states[is_target]))
        suspect = clutter & near_targets(scores, clean.grid, _PLAIN_EVIDENCE)
        if leave_out_lines and suspect.sum() < 0.9 * clutter.sum():
            unlabelled += int(suspect.sum())
            clutter &= ~suspect

    real = rng.permutation(np.concatenate(labelled))[: round(examples * _LABELLED_SHARE)]
    clutter, synthetic = _gather(drawn, usable)
    if unlabelled or len(real):
        network = LineNetwork.fit(clutter, np.concatenate([synthetic, real]), units, rng)
    notes = {
        "clutter_windows": windows - unlabelled,
        "windows_left_out_near_targets": unlabelled,
        "synthetic_target_windows": len(synthetic),
        "labelled_target_windows": len(real),
    }
    graph = line_graph(network)
    # About a hundred weights cannot learn their data by heart, so all of it serves for calibration too.
    scorer = OnnxScorer(graph.SerializeToString())
    scored = [replace(sequence, values=_log_ratios(scorer, sequence.values)) for sequence in data.sequences]
    return Fitted(graph, network, notes, held_out=scored)


def _log_ratios(scorer: OnnxScorer, spectra: Array) -> Array:
    """(window, cell, bin) -> (window, cell, state), NaN where the spectrum is."""
    log_ratios = np.stack([scorer(window) for window in spectra])
    log_ratios[np.isnan(spectra[..., 0])] = np.nan
    return log_ratios


def _check_dwell(clean: Examples) -> None:
    grid = clean.grid
    assert grid is not None
    least = math.ceil(_SHORTEST_DWELL * ideal_pulses(grid.radar))
    if grid.length < least and grid.hop > grid.length:
        raise InputError(
            f"a window of {grid.length} pulses cannot tell the sea from a target, and a hop of {grid.hop} "
            f"skips those that could; give a window of {least} or more, or a hop of {grid.length} or less"
        )


def _excerpts(data: CaptureSet) -> Iterator[tuple[Capture, Examples]]:
    """Stretches without gaps, with their features, spread over the data and bounded in size and number."""
    spans = []
    for capture in data.captures:
        longest = min(_EXCERPT_PULSES, max(_EXCERPT_SAMPLES // capture.cell_count, 2**13))
        for _, first, count in capture.segments:
            edges = np.linspace(first, first + count, math.ceil(count / longest) + 1).astype(int).tolist()
            spans += [(capture, start, stop) for start, stop in pairwise(edges)]
    for capture, start, stop in spans[:: math.ceil(len(spans) / _MOST_EXCERPTS) or 1]:
        part = capture.between(start, stop)
        for clean in data.features_of_capture(part):
            yield part, clean


def _clutter_of(clean: Examples) -> Array:
    assert clean.grid is not None
    return (clean.truth == CLUTTER) & ~np.isnan(clean.values[..., 0]) & ~is_land(clean.grid)


def _draw(
    data: CaptureSet, capture: Capture, clean: Examples, per_window: float, rng: np.random.Generator
) -> tuple[list[_Patches], list[_Patches]]:
    """Patches of clutter and of synthetic targets, about `per_window` of the latter to a clutter window."""
    grid = clean.grid
    assert grid is not None
    dwell = dwell_of(grid)
    starts = grid.first_pulses - grid.first_pulse
    span = capture.between(grid.first_pulse, grid.first_pulse + starts[-1] + grid.length)
    iq = np.concatenate([block.iq for block in span.blocks()])
    samples = np.ascontiguousarray(iq, np.float32).view(np.complex64)[..., 0]
    rms = usual_rms(samples, dwell.pulses)
    usable = _clutter_of(clean)
    wanted = math.ceil(per_window * usable.sum())
    clutter, targets = [], []
    for _ in range(_MOST_PASSES):
        if wanted <= 0:
            break
        hosts = rng.permutation(grid.cell_count)[: math.ceil(_HOST_SHARE * grid.cell_count)]
        visits = Visits.draw(len(samples), len(hosts), dwell, grid.radar, rng)
        altered = samples.copy()
        altered[:, hosts] += visits.echo() * rms[hosts]
        features = data.features_of_capture(Capture.from_array(altered, grid.radar))[0].values
        states = visits.states(starts + grid.length - dwell.pulses, dwell)[: len(features)]
        sound = (states >= 0) & (usable[: len(features)] & ~np.isnan(features[..., 0]))[:, hosts]
        windows, host = rng.permutation(np.argwhere(sound))[:wanted].T
        chosen, cells = states[windows, host], hosts[host]
        targets.append(_Patches(patches(features[windows, cells], chosen), windows, cells))
        # Clutter is taken at the same Dopplers, so that only the line tells the classes apart.
        windows, cells = rng.choice(np.argwhere(usable), _CLUTTER_PER_TARGET * len(chosen)).T
        same = np.repeat(chosen, _CLUTTER_PER_TARGET)
        clutter.append(_Patches(patches(clean.values[windows, cells], same), windows, cells))
        wanted -= len(chosen)
    return clutter, targets


def _gather(drawn: list[tuple[list[_Patches], list[_Patches]]], usable: list[Array]) -> tuple[Array, Array]:
    """The patches of clutter and of targets that lie in usable windows."""
    pairs = list(zip(drawn, usable, strict=True))
    clutter = [part.where(mask) for (parts, _), mask in pairs for part in parts]
    targets = [part.where(mask) for (_, parts), mask in pairs for part in parts]
    return np.concatenate(clutter), np.concatenate(targets)

"""Trains several recipes or classifiers on the same splits and measures them side by side."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad.data.capture import Capture
from edgerad.data.pulses import Task
from edgerad.errors import EdgeradError, InputError, UsageError, naming
from edgerad.model.loading import Model
from edgerad.offline.dataset import (
    MIN_CHIPS_IN_CLASS,
    Data,
    data_name,
    gather,
    labelled_chips,
    open_captures,
    pulse_at,
)
from edgerad.offline.evaluation.evaluate import Evaluation, evaluate
from edgerad.offline.overlap import chip_key, share_pulses, stretch_of
from edgerad.offline.recipe import Recipe
from edgerad.offline.training import fit_model
from edgerad.roles.reader import ReadOptions
from edgerad.sources import find_chips, open_chip
from edgerad.support.progress import progress
from edgerad.support.tables import Table
from edgerad.support.workers import Workers
from edgerad.tasks.sar.evaluation import of_trained_classes, recognition_figures
from edgerad.tasks.sea.evaluation import asked_pfa, detection_figures

log = logging.getLogger("edgerad")

TRAINING_SHARE = 0.7


class Split(NamedTuple):
    name: str
    train: Data
    test: Data


@dataclass
class Comparison:
    """For each candidate's name, its evaluation on each split that it could be trained on."""

    results: dict[str, dict[str, Evaluation]]
    errors: list[EdgeradError]

    def evaluations(self) -> dict[str, Evaluation]:
        """Every evaluation, named for its candidate and, where there are several, its split."""
        return {
            f"{name}, {split}" if len(by_split) > 1 else name: evaluation
            for name, by_split in self.results.items()
            for split, evaluation in by_split.items()
        }

    def table(self, title: str = "Comparison") -> Table:
        rows = []
        for name, by_split in self.results.items():
            groups = {split: [evaluation] for split, evaluation in by_split.items()}
            if len(groups) > 1:
                groups["pooled"] = list(by_split.values())
            rows += [{"model": name, "data": split, **_figures(group)} for split, group in groups.items()]
        frame = "one window of one cell, or one chip without its decoding"
        return Table(title, rows, f"In brackets: 95% intervals. A frame is {frame}.")


def make_splits(
    task: Task, data: Data, test: Data = (), *, each: bool = False, read_options: ReadOptions | None = None
) -> list[Split]:
    """Train on `data` and test on `test` or, without it, on the last 30% of each capture or class.

    With `each`, every capture gets a model of its own, and the test captures pair with them in order.
    """
    if task == "sar":
        if each:
            raise UsageError("--each is for sea captures; leave it out for SAR chips")
        return [Split("test", _chips_apart(data, test), test) if test else _split_chips(data)]
    training = open_captures(data, read_options)
    testing = open_captures(test, read_options)
    if not testing:
        cuts = [(capture, pulse_at(capture, TRAINING_SHARE)) for capture in training]
        testing = [capture.between(cut, capture.stop_pulse) for capture, cut in cuts]
        training = [capture.between(capture.first_pulse, cut) for capture, cut in cuts]
    if not each:
        return [_captures_apart("test" if test else "last 30%", training, testing)]
    if len(training) != len(testing):
        raise UsageError(f"{len(training)} training captures and {len(testing)} to test; give one for each")
    return [_captures_apart(held.name, [fit], [held]) for fit, held in zip(training, testing, strict=True)]


def compare(
    candidates: Mapping[str, Recipe | Model],
    splits: Sequence[Split],
    workers: Workers | None = None,
    *,
    noise: bool = False,
) -> Comparison:
    """A recipe is trained on each split; a model is measured as it is."""
    trials = [(name, candidate, split) for name, candidate in candidates.items() for split in splits]
    results = (workers or Workers()).map(partial(_trial, noise), trials)
    comparison = Comparison({}, [])
    for (name, _, split), result in zip(trials, progress(results, "Comparing", len(trials)), strict=True):
        errors = [result] if isinstance(result, EdgeradError) else result.errors
        comparison.errors += [error for error in errors if str(error) not in map(str, comparison.errors)]
        if isinstance(result, Evaluation) and (result.captures or result.chips):
            comparison.results.setdefault(name, {})[split.name] = result
    return comparison


def domain_variants(recipe: Recipe) -> dict[str, Recipe]:
    """The recipe on time-only, frequency-only and fused features, if its classifier can choose."""
    if "features" not in recipe.new_stage("classifier").options():
        return {}
    only = {
        f"{domain} only": replace(recipe, classifier=recipe.classifier | {"features": domain})
        for domain in ("time", "frequency")
    }
    return only | {"fused": recipe}


def _captures_apart(name: str, training: list[Capture], testing: list[Capture]) -> Split:
    fitted = [stretch_of(capture) for capture in training]
    for held in testing:
        stretch = stretch_of(held)
        for capture, other in zip(training, fitted, strict=True):
            if share_pulses(stretch, other):
                raise InputError(
                    f"{held.name}: its pulses are also trained on, in {capture.name}; test on another "
                    "capture, or give this one alone, and its last 30% is held out"
                )
    return Split(name, training, testing)


def _chips_apart(data: Data, test: Data) -> Data:
    """The training data, without any chip that is also tested on."""
    tested = {chip_key(item[0]) for item in test if isinstance(item, tuple)}
    for item in test:
        if not isinstance(item, tuple | Capture):
            for entry in find_chips(Path(item)):
                with suppress(EdgeradError):  # the evaluation reports it
                    tested.add(chip_key(open_chip(entry.path)))
    tested.discard(None)
    chips = labelled_chips(data)
    apart = [pair for pair in chips if chip_key(pair[0]) not in tested]
    if not apart:
        raise InputError(
            f"{data_name(data)}: all its chips are also tested on; test on others, or leave out --test"
        )
    if len(apart) < len(chips):
        log.warning(
            "%s: left %d chips out of training, as they are also tested on",
            data_name(data),
            len(chips) - len(apart),
        )
    return apart


def _split_chips(data: Data) -> Split:
    chips = labelled_chips(data)
    labels = np.array([label for _, label in chips])
    training = np.zeros(len(chips), bool)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if (count := round(TRAINING_SHARE * len(own))) < MIN_CHIPS_IN_CLASS:
            raise InputError(
                f"{data_name(data)}: the class {str(label)!r} has too few chips ({len(own)}) to train on "
                f"{MIN_CHIPS_IN_CLASS} and test on the rest; add chips, or give --test"
            )
        training[own[:count]] = True
    train, test = ([chips[i] for i in np.flatnonzero(side).tolist()] for side in (training, ~training))
    return Split("last 30%", train, test)


def _trial(noise: bool, trial: tuple[str, Recipe | Model, Split]) -> Evaluation | EdgeradError:
    name, candidate, split = trial
    if isinstance(candidate, Recipe):
        try:
            with naming(name):
                candidate = fit_model(candidate, gather(candidate, split.train))
        except EdgeradError as error:
            return error
    return evaluate(candidate, split.test, noise=noise)


def _figures(evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    model = evaluations[0].model
    if model.task == "sea":
        captures = [outcome for evaluation in evaluations for outcome in evaluation.captures]
        figures = detection_figures(captures, asked_pfa(model))
        seconds = sum(o.seconds for o in captures) / sum(o.score.size for o in captures)
    else:
        chips = [outcome for evaluation in evaluations for outcome in evaluation.chips]
        figures = recognition_figures(of_trained_classes(model, chips))
        seconds = sum(outcome.seconds for outcome in chips) / len(chips)
    size_mb = max(len(evaluation.model.content) for evaluation in evaluations) / 1e6
    return {**figures, "size_mb": size_mb, "us_per_frame": seconds * 1e6}

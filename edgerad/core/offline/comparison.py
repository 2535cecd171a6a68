"""Trains several recipes or classifiers on the same splits and measures them side by side."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from edgerad.core.errors import EdgeradError, naming
from edgerad.core.model.loading import Model
from edgerad.core.offline.evaluation import Evaluation, evaluate
from edgerad.core.offline.ranking import Place, Tallies, ranked, verdict_table
from edgerad.core.offline.recipe import Recipe, recipe_of
from edgerad.core.offline.task import Data, Split, offline_half
from edgerad.core.offline.training import fit_model, gather
from edgerad.core.pipeline.inference import Inference
from edgerad.core.support.progress import progress
from edgerad.core.support.tables import Table
from edgerad.core.support.workers import Workers

log = logging.getLogger("edgerad")

_HEADINGS = {"size_mb": "size, MB", "us_per_frame": "microseconds a frame"}


@dataclass
class Comparison:
    """For each candidate's name, its evaluation on each split that it could be trained on."""

    results: dict[str, dict[str, Evaluation[Any]]]
    errors: list[EdgeradError]

    def evaluations(self) -> dict[str, Evaluation[Any]]:
        """Every evaluation, named for its candidate and, where there are several, its split."""
        return {
            f"{name}, {split}" if len(by_split) > 1 else name: evaluation
            for name, by_split in self.results.items()
            for split, evaluation in by_split.items()
        }

    def ranking(self) -> list[Place]:
        """The best first. Empty where the data holds nothing to rank by."""
        return ranked({name: _tallies(by_split) for name, by_split in self.results.items()})

    def verdict(self) -> Table:
        return verdict_table(self.ranking(), next(iter(self.evaluations().values())).ranked_by)

    def table(self, title: str = "Comparison", *, leads: bool = False) -> Table:
        """Every figure, with the best candidate first. `leads` adds the verdict's columns."""
        rows, places = [], {place.name: place for place in self.ranking()}
        for name in {**places, **self.results}:
            by_split = self.results[name]
            groups = {split: [evaluation] for split, evaluation in by_split.items()}
            if len(groups) > 1:
                groups["pooled"] = list(by_split.values())
            rows += [{"model": name, "data": split, **_figures(group)} for split, group in groups.items()]
            if leads and name in places:
                rows[-1] |= {"rank": [*places].index(name) + 1, "lead": places[name].lead}
        frame = "what one record is about, without its decoding"
        headings = {**next(iter(self.evaluations().values())).headings, **_HEADINGS}
        return Table(title, rows, f"In brackets: 95% intervals. A frame is {frame}.", headings)


def make_splits(
    task: str, data: Data, test: Data = (), *, each: bool = False, read_options: Any = None
) -> list[Split]:
    """Train on `data` and test on `test` or, without it, on the last 30% of each recording or class.

    With `each`, every input gets a model of its own, and the test inputs pair with them in order.
    """
    return offline_half(task).splits(data, test, each, read_options)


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
        if isinstance(result, Evaluation) and result.outcomes:
            comparison.results.setdefault(name, {})[split.name] = result
    return comparison


def classifier_variants(recipe: Recipe) -> dict[str, Recipe]:
    """The recipe with each set of options that its classifier's diagnostics ask to have compared."""
    variants = recipe.new_stage("classifier").diagnostics().variants
    return {
        name: replace(recipe, classifier=recipe.classifier | changes) for name, changes in variants.items()
    }


def variants_table(inference: Inference, data: Data, train: Data) -> Table | None:
    """The classifier's variants, trained on `train` or else on a part of `data`, and tested on `data`."""
    model, diagnostics = inference.model, inference.model.diagnostics()
    if not diagnostics.variants:
        return None
    try:
        sides = (train, data) if train else (data, ())
        splits = make_splits(model.task, *sides, read_options=inference.read_options)
        comparison = compare(classifier_variants(recipe_of(model)), splits, inference.workers)
        if comparison.errors:
            raise comparison.errors[0]
    except EdgeradError as error:
        if train:
            raise
        log.warning("%s were not compared: %s", diagnostics.variants_title.lower(), error)
        return None
    trained_on = "the training data" if train else "the first 70% of each recording"
    return comparison.table(f"{diagnostics.variants_title}, each trained afresh on {trained_on}")


def _trial(noise: bool, trial: tuple[str, Recipe | Model, Split]) -> Evaluation[Any] | EdgeradError:
    name, candidate, split = trial
    if isinstance(candidate, Recipe):
        try:
            with naming(name):
                candidate = fit_model(candidate, gather(candidate, split.train), judged=False)
        except EdgeradError as error:
            return error
    return evaluate(candidate, split.test, noise=noise)


def _tallies(by_split: Mapping[str, Evaluation[Any]]) -> Tallies:
    return {
        (split, part): counts for split, found in by_split.items() for part, counts in found.tallies().items()
    }


def _figures(evaluations: Sequence[Evaluation[Any]]) -> dict[str, Any]:
    figures = evaluations[0].summary(evaluations)
    size_mb = max(len(evaluation.model.content) for evaluation in evaluations) / 1e6
    return {**figures, "size_mb": size_mb}

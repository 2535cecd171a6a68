"""Trains several recipes or classifiers on the same splits and measures them side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any

from edgerad.core.errors import EdgeradError, log, naming
from edgerad.core.model.loading import Model
from edgerad.core.offline.evaluation import MOST_PANELS, USUAL_PFA, Evaluation, evaluate
from edgerad.core.offline.ranking import Place, ranked, verdict_table
from edgerad.core.offline.recipe import Recipe, recipe_of
from edgerad.core.offline.task import Data, Split, offline_half
from edgerad.core.offline.training import fit_model, gather
from edgerad.core.pipeline.inference import Inference, listed
from edgerad.core.support.progress import progress
from edgerad.core.support.tables import Table
from edgerad.core.support.workers import Workers

_HEADINGS = {"size_mb": "size, MB", "us_per_frame": "microseconds a frame"}
_ONE_SEED = "The intervals leave out the luck of training; for recipes, --seeds N measures it."
BySplit = dict[str, Evaluation[Any]]
Trial = tuple[str, Recipe | Model, Split, int]  # a candidate by name, a split, and what is added to its seed


@dataclass
class Comparison:
    """For each candidate's name, its evaluation on each split that it could be trained on."""

    results: dict[str, BySplit]
    errors: list[EdgeradError]
    reseeded: dict[str, dict[int, BySplit]] = field(default_factory=dict)  # a recipe's, with further seeds

    def evaluations(self) -> dict[str, Evaluation[Any]]:
        """The best first, each named for its candidate and, where there are several, its split."""
        return {
            f"{name}, {split}" if len(self.results[name]) > 1 else name: evaluation
            for name in self._best_first()
            for split, evaluation in self.results[name].items()
        }

    def ranking(self) -> list[Place]:
        """The best first. Empty where the data holds nothing to rank by."""
        return self._standing[0]

    def verdict(self) -> Table:
        return verdict_table(*self._standing)

    def table(self, title: str = "Comparison", *, leads: bool = False) -> Table:
        """Every figure, with the best candidate first. `leads` adds the verdict's columns."""
        rows, (places, measure, _) = [], self._standing
        for (rank, name), place in zip_longest(enumerate(self._best_first(), 1), places):
            for by_split in self._runs(name):
                groups = {split: [evaluation] for split, evaluation in by_split.items()}
                if len(groups) > 1:
                    groups["pooled"] = list(by_split.values())
                for split, group in groups.items():
                    seed = {"seed": group[0].model.header["training"]["seed"]} if self.reseeded else {}
                    rows.append({"model": name, "data": split, **seed, **_figures(group)})
            if leads and place:
                rows[-1] |= {"rank": rank, "ranked_by": measure, "rate": place.rate, "lead": place.lead}
        frame = "what one record is about, without its decoding"
        headings = {**next(iter(self.evaluations().values())).headings, **_HEADINGS}
        return Table(title, rows, f"In brackets: 95% intervals. A frame is {frame}.", headings)

    def details(self) -> list[Table]:
        """The best candidates' own tables, for a report."""
        return [
            replace(table, title=f"{table.title}: {name}", headings={**found.headings, **table.headings})
            for name, found in [*self.evaluations().items()][:MOST_PANELS]
            for table in found.measures.values()
        ]

    def _runs(self, name: str) -> list[BySplit]:
        return [self.results[name], *self.reseeded.get(name, {}).values()]

    def _best_first(self) -> list[str]:
        return [place.name for place in self.ranking()] or [*self.results]

    @cached_property
    def _standing(self) -> tuple[list[Place], str, list[str]]:
        """The places, the heading of what they go by, and notes on that."""
        runs = [(name, run, dict[Any, Any]()) for name in self.results for run in self._runs(name)]
        contests = []
        for split in runs[0][1] if runs else ():
            if all(split in by_split for _, by_split, _ in runs):
                contests.append(runs[0][1][split].contest([by_split[split] for _, by_split, _ in runs]))
                for (_, _, tallies), found in zip(runs, contests[-1].tallies, strict=True):
                    tallies |= {(split, part): counts for part, counts in found.items()}
        by_name = {name: [tallies for own, _, tallies in runs if own == name] for name in self.results}
        measure = " and ".join(dict.fromkeys(contest.measure for contest in contests))
        seeds = "The intervals hold the spread over seeds." if self.reseeded else _ONE_SEED
        notes = [*dict.fromkeys(contest.note for contest in contests), seeds]
        return ranked(by_name) if contests else [], measure, notes


def make_splits(
    task: str, data: Data, test: Data = (), *, each: bool = False, read_options: Any = None
) -> list[Split]:
    """Train on `data` and test on `test` or, without it, on the last 30% of each recording or class.

    With `each`, every input gets a model of its own, and the test inputs pair with them in order.
    """
    splits = offline_half(task).splits(listed(data), listed(test), each, read_options)
    return [split._replace(read_options=read_options) for split in splits]


def compare(
    candidates: Mapping[str, Recipe | Model],
    splits: Sequence[Split],
    workers: Workers | None = None,
    *,
    noise: bool = False,
    seeds: int = 1,
    pfa: float | None = None,
) -> Comparison:
    """A recipe is trained on each split, with `seeds` seeds from its own. A model is measured as it is.

    Detectors are ranked at the false-alarm rate `pfa`, by default 0.01.
    """
    trials = [
        (name, candidate, split, further)
        for name, candidate in candidates.items()
        for further in range(seeds if isinstance(candidate, Recipe) else 1)
        for split in splits
    ]
    results = (workers or Workers()).map(partial(_tried, noise, pfa or USUAL_PFA), trials)
    comparison = Comparison({}, [])
    shown = progress(results, "Comparing", len(trials))
    for (name, _, split, further), result in zip(trials, shown, strict=True):
        errors = [result] if isinstance(result, EdgeradError) else result.errors
        comparison.errors += [error for error in errors if str(error) not in map(str, comparison.errors)]
        if isinstance(result, Evaluation) and result.outcomes:
            if further:
                comparison.reseeded.setdefault(name, {}).setdefault(further, {})[split.name] = result
            else:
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
        variants, pfa = classifier_variants(recipe_of(model)), model.decision_options.get("pfa")
        comparison = compare(variants, splits, inference.workers, pfa=pfa)
        if comparison.errors:
            raise comparison.errors[0]
    except EdgeradError as error:
        if train:
            raise
        log.warning("%s were not compared: %s", diagnostics.variants_title.lower(), error)
        return None
    trained_on = "the training data" if train else "the first 70% of each recording"
    return comparison.table(f"{diagnostics.variants_title}, each trained afresh on {trained_on}")


def _tried(noise: bool, pfa: float, trial: Trial) -> Evaluation[Any] | EdgeradError:
    name, candidate, split, further_seed = trial
    if isinstance(candidate, Recipe):
        recipe = replace(candidate, seed=(candidate.seed + further_seed) % 2**32)
        try:
            with naming(name):
                data = gather(recipe, split.train, split.read_options)
                candidate = fit_model(recipe, data, judged=False)
        except EdgeradError as error:
            return error
    return evaluate(candidate, split.test, split.read_options, noise=noise and not further_seed, pfa=pfa)


def _figures(evaluations: Sequence[Evaluation[Any]]) -> dict[str, Any]:
    figures = evaluations[0].summary(evaluations)
    size_mb = max(len(evaluation.model.content) for evaluation in evaluations) / 1e6
    return {**figures, "size_mb": size_mb}

"""`edgerad compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edgerad.core.cli.common import Failures, Format, Jobs, Pfa, Scheduler, Settings, print_tables
from edgerad.core.cli.evaluate import LabelledData, Report, listed, made_with, report_writer
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.cli.train import Seed, recipe_settings
from edgerad.core.errors import UsageError, log
from edgerad.core.model.loading import Model, load_model
from edgerad.core.registry import plugins
from edgerad.core.support.workers import Workers

if TYPE_CHECKING:
    from edgerad.core.offline.recipe import Recipe


@with_task_flags("recipe", "read")
def compare(
    data: LabelledData,
    recipes: Annotated[
        list[str] | None,
        typer.Option("--recipe", "-r", metavar="RECIPE", help="Train this recipe. Repeatable."),
    ] = None,
    classifiers: Annotated[
        list[str] | None,
        typer.Option(
            "--classifier",
            "-c",
            metavar="NAME",
            help="Also train the first recipe with this classifier, or with `all`.",
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="MODEL", help="Also measure this trained model."),
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DATA", help="Test on this, and not on the last 30% of each recording or class."
        ),
    ] = None,
    each: Annotated[bool, typer.Option("--each", help="Train on each recording by itself.")] = False,
    report: Report = None,
    output_format: Format = "table",
    pfa: Pfa = None,
    seed: Seed = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            min=1, max=100, metavar="N", help="Train each recipe with N seeds, and count their spread."
        ),
    ] = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    flags: TaskFlags,
) -> None:
    """Train and measure recipes or classifiers on the same splits.

    A candidate takes options of its own after a colon, as in -c cart:depth=5 or -r sea:window=256,seed=1.

    Example: edgerad compare pier.sigmf-meta -r dml-eocsvm -r sea -c cart -c svm --report pier.html
    """
    from edgerad.core import offline

    write_report = report_writer(report, [*data, *(test or []), *(models or []), *(recipes or [])])
    changes = recipe_settings(pfa, seed, settings)
    to_train = {name: offline.load_recipe(name, None, changes, flags.framing) for name in recipes or []}
    if recipes:
        first = to_train[recipes[0]]
        changes |= flags.framing(plugins().task(first.task))
        to_train |= _with_classifiers(recipes[0], first, classifiers or [], changes)
    elif classifiers:
        raise UsageError("--classifier swaps a recipe's classifier; add --recipe")
    candidates = to_train | _models(models or [], changes, alone=not recipes)
    tasks = {candidate.task for candidate in candidates.values()}
    if len(tasks) != 1:
        raise UsageError("give --recipe or --model at least once, all for the same task")
    task = flags.checked_task(tasks.pop())
    read_options = flags.options(task, "read")
    if recipes:
        splits = offline.make_splits(task.name, data, test or [], each=each, read_options=read_options)
        tested = listed(test) if test else "the last 30% of it, which was held out"
        about = f"Recipes were trained on {listed(data)}. Tested on {tested}."
    else:
        if seeds or flags.framing(task):
            raise UsageError("--seeds and a recipe's flags need something to train; add --recipe")
        if test:
            log.warning("%s: it is not used, as nothing is trained; --test is scored", listed(data))
        parts = {str(path): [path] for path in test or data} if each else {"all": test or data}
        splits = [offline.Split(name, (), part, read_options) for name, part in parts.items()]
        about = f"Tested on {listed(test or data)}."
    if recipes and test:  # a second path after one --test is trained on
        log.info("training on %s; testing on %s", listed(data), listed(test))
    equal_pfa = changes.get("decision.pfa", changes.get("pfa"))
    comparison = offline.compare(
        candidates, splits, Workers(jobs, scheduler), noise=bool(report), seeds=seeds or 1, pfa=equal_pfa
    )
    failures = Failures()
    failures.report(comparison.errors)
    if comparison.results:
        tables = [comparison.verdict(), comparison.table()]
        print_tables(tables if output_format == "table" else [comparison.table(leads=True)], output_format)
        if write_report:
            options = made_with(settings, flags.given, pfa=pfa, seed=seed, seeds=seeds, each=each or None)
            write_report(
                "Comparison", [about, options], tables + comparison.details(), comparison.evaluations()
            )
    failures.exit()


def _with_classifiers(
    given: str, recipe: "Recipe", classifiers: list[str], changes: dict[str, Any]
) -> dict[str, "Recipe"]:
    """The recipe that was `given`, with each of these in the place of its own classifier."""
    from edgerad.core.offline.recipe import ROLES, classifiers_for, load_recipe, with_own_settings

    if "all" in classifiers:
        classifiers = classifiers_for(recipe) + [word for word in classifiers if word != "all"]
    source, stated = with_own_settings(given)
    shared = {k: v for k, v in (changes | stated).items() if not k.startswith("classifier.")}
    recipes = {}
    for word in classifiers:
        name, own = with_own_settings(word)
        own = {k if k.split(".")[0] in ROLES else f"classifier.{k}": v for k, v in own.items()}
        recipes[f"{given}+{word}"] = load_recipe(source, name, shared | own)
    return recipes


def _models(words: list[str], changes: dict[str, Any], alone: bool) -> dict[str, Model]:
    """Only a trained model's decision can change. Beside recipes, the other changes are theirs."""
    from edgerad.core.offline.recipe import with_own_settings

    shared = {key: value for key, value in changes.items() if alone or key.startswith("decision.")}
    if words and (others := changes.keys() - shared.keys() - {"seed"}):
        log.warning(
            "%s: a trained model keeps its own, so only the recipes change", ", ".join(sorted(others))
        )
    models = {}
    for word in words:
        name, own = with_own_settings(word)
        options = {key.removeprefix("decision."): value for key, value in (*shared.items(), *own.items())}
        models[f"{word} (as trained)"] = load_model(name, **options)
    return models

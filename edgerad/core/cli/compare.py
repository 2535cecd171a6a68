"""`edgerad compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edgerad.core.cli.common import Failures, Format, Jobs, Pfa, Scheduler, Settings, print_tables
from edgerad.core.cli.evaluate import LabelledData, Report, listed, report_writer
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.cli.train import Seed, recipe_settings
from edgerad.core.errors import UsageError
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
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    flags: TaskFlags,
) -> None:
    """Train and measure recipes or classifiers on the same splits.

    Example: edgerad compare pier.sigmf-meta -r dml-eocsvm -r sea -c cart -c svm --report pier.html
    """
    from edgerad.core import offline

    write_report = report_writer(report, [*data, *(test or []), *(models or []), *(recipes or [])])
    changes = recipe_settings(pfa, seed, settings)
    if recipes:
        changes |= flags.values(plugins().task(offline.load_recipe(recipes[0]).task), "recipe")
    candidates: dict[str, Recipe | Model] = {**_recipes(recipes or [], classifiers or [], changes)}
    for name in models or []:
        candidates[f"{name} (as trained)"] = load_model(name, **({} if pfa is None else {"pfa": pfa}))
    tasks = {candidate.task for candidate in candidates.values()}
    if len(tasks) != 1:
        raise UsageError("give --recipe or --model at least once, all for the same task")
    flags.check(task := plugins().task(tasks.pop()))
    splits = offline.make_splits(
        task.name, data, test or [], each=each, read_options=flags.options(task, "read")
    )
    comparison = offline.compare(candidates, splits, Workers(jobs, scheduler), noise=report is not None)
    failures = Failures()
    failures.report(comparison.errors)
    if comparison.results:
        tables = [comparison.verdict(), comparison.table()]
        print_tables(tables if output_format == "table" else [comparison.table(leads=True)], output_format)
        if write_report:
            tested = listed(test) if test else "the last 30% of it, which was held out"
            write_report(
                "Comparison",
                f"Trained on {listed(data)}. Tested on {tested}.",
                tables,
                comparison.evaluations(),
            )
    failures.exit()


def _recipes(names: list[str], classifiers: list[str], changes: dict[str, Any]) -> dict[str, "Recipe"]:
    from edgerad.core.offline.recipe import classifiers_for, load_recipe

    recipes = {name: load_recipe(name, settings=changes) for name in names}
    if classifiers and not names:
        raise UsageError("--classifier swaps a recipe's classifier; add --recipe")
    if "all" in classifiers:
        classifiers = classifiers_for(recipes[names[0]])
    shared = {key: value for key, value in changes.items() if not key.startswith("classifier.")}
    return recipes | {f"{names[0]}+{name}": load_recipe(names[0], name, shared) for name in classifiers}

"""`edgerad train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.core.cli.common import Jobs, Pfa, Scheduler, Settings
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.errors import log
from edgerad.core.support.options import parse_settings
from edgerad.core.support.workers import Workers

Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds every random choice.")]


@with_task_flags("recipe", "read")
def train(
    recipe: Annotated[
        str, typer.Argument(help="A TOML file, or a name such as sea, dml-eocsvm, sar, svm-ksrc.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    data: Annotated[
        list[Path] | None, typer.Argument(metavar="DATA...", help="Labelled files, folders or lists.")
    ] = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Swap the recipe's classifier.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Go on from this trained model, such as ships."),
    ] = None,
    pfa: Pfa = None,
    seed: Seed = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    flags: TaskFlags,
) -> None:
    """Train a recipe and write one ONNX model file.

    Example: edgerad train dml-eocsvm pier.sigmf-meta --window 512 -o pier.onnx
    """
    from edgerad.core.offline.recipe import load_recipe
    from edgerad.core.offline.training import train_and_save

    changes = recipe_settings(pfa, seed, settings) | ({"start": start} if start else {})
    chosen = load_recipe(recipe, classifier, changes, flags.framing)
    read_options = flags.options(flags.checked_task(chosen.task), "read")
    model = train_and_save(chosen, recipe, data or [], output, read_options, Workers(jobs, scheduler))
    log.info("wrote %s: %s, %.2f MB", output, model.id, len(model.content) / 1e6)
    if model.header["training"].get("bad_inputs"):
        raise typer.Exit(1)


def recipe_settings(pfa: float | None, seed: int | None, settings: list[str] | None) -> dict[str, Any]:
    named = {"decision.pfa": pfa, "seed": seed}
    return parse_settings(settings or []) | {key: value for key, value in named.items() if value is not None}

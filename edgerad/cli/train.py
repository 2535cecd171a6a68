"""`edgerad train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad import api
from edgerad.cli.common import Jobs, Pfa, Scheduler, Settings, log
from edgerad.roles.reader import ReadOptions, with_read_options
from edgerad.support.options import parse_settings
from edgerad.support.workers import Workers

Window = Annotated[int | None, typer.Option(metavar="N", help="Pulses in a window.")]
Hop = Annotated[int | None, typer.Option(metavar="N", help="Pulses from one window to the next.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds every random choice.")]


@with_read_options
def train(
    recipe: Annotated[
        str, typer.Argument(help="A TOML file, or a name such as sea, dml-eocsvm, sar, svm-ksrc.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DATA...",
            help="Captures; chips in class folders or a CSV list; or scenes labelled as VOC, COCO or YOLO.",
        ),
    ] = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Swap the recipe's classifier.")
    ] = None,
    window: Window = None,
    hop: Hop = None,
    pfa: Pfa = None,
    seed: Seed = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Train a recipe and write one ONNX model file.

    Example: edgerad train dml-eocsvm pier.sigmf-meta --window 512 -o pier.onnx
    """
    changes = recipe_settings(window, hop, pfa, seed, settings)
    model = api.train(
        recipe,
        data or [],
        output,
        classifier=classifier,
        settings=changes,
        read_options=read_options,
        workers=Workers(jobs, scheduler),
    )
    log.info("wrote %s: %s, %.2f MB", output, model.id, len(model.content) / 1e6)
    if model.header["training"].get("bad_inputs"):
        raise typer.Exit(1)


def recipe_settings(
    window: int | None, hop: int | None, pfa: float | None, seed: int | None, settings: list[str] | None
) -> dict[str, Any]:
    named = {"window": window, "hop": hop, "decision.pfa": pfa, "seed": seed}
    return parse_settings(settings or []) | {key: value for key, value in named.items() if value is not None}

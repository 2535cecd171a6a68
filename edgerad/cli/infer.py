"""`edgerad infer`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from edgerad.cli.common import (
    Everything,
    Failures,
    Jobs,
    ModelName,
    Pfa,
    Scheduler,
    Settings,
    decision_options,
)
from edgerad.errors import UsageError
from edgerad.model.loading import load_model
from edgerad.pipeline.inference import Inference
from edgerad.registry import plugins
from edgerad.roles.reader import ReadOptions, with_read_options
from edgerad.support.workers import Workers


@with_read_options
def infer(
    model: ModelName,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Captures, chips, scenes, folders or lists.")
    ],
    output_format: Annotated[
        Literal["table", "jsonl", "csv", "geojson"], typer.Option("--format", help="How records are printed.")
    ] = "table",
    everything: Everything = False,
    tracks: Annotated[
        bool,
        typer.Option("--tracks", help="Print tracks, not detections; --set tracker.KEY=VALUE tunes them."),
    ] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png|FOLDER", help="Draw a scene with a box round each of its targets."),
    ] = None,
    explain: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Draw each chip as the model saw it, and what decided."),
    ] = None,
    pfa: Pfa = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Run a model on captures, SAR chips or scenes.

    Example: edgerad infer sea pier.sigmf-meta --pfa 0.001 --format jsonl
    """
    if tracks and everything:
        raise UsageError("--tracks and --all print different records; choose one")
    options = decision_options(pfa, settings)
    tracking = {
        key.removeprefix("tracker."): options.pop(key) for key in [*options] if key.startswith("tracker.")
    }
    if tracking and not tracks:
        raise UsageError("tracker options do nothing without --tracks; add it")
    loaded, workers = load_model(model, **options), Workers(jobs, scheduler)
    tracker = tracking if tracks else None
    inference = Inference(loaded, read_options, workers, everything, tracker, explain=explain)
    results = inference.records(inputs, picture)
    sink, failures = plugins().create("sink", output_format, {}), Failures()
    sink.open()
    with closing(sink):
        for records in failures.sifted(results):
            sink.write(records)
    failures.exit()

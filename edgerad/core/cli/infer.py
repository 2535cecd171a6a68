"""`edgerad infer`."""

from contextlib import closing
from typing import Annotated, Any, Literal

import typer

from edgerad.core.cli.common import (
    Everything,
    Failures,
    Jobs,
    ModelName,
    Pfa,
    RulesFile,
    Scheduler,
    Settings,
    add_settings,
    decision_options,
)
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.errors import UsageError
from edgerad.core.model.loading import load_model
from edgerad.core.pipeline.inference import Inference
from edgerad.core.pipeline.rules import Rules, rule_tables
from edgerad.core.registry import plugins
from edgerad.core.support.workers import Workers


@with_task_flags("infer", "read")
def infer(
    model: ModelName,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders or lists.")],
    output_format: Annotated[
        Literal["table", "jsonl", "csv", "geojson"], typer.Option("--format", help="How records are printed.")
    ] = "table",
    everything: Everything = False,
    tracks: Annotated[
        bool,
        typer.Option("--tracks", help="Print tracks, not detections; --set tracker.KEY=VALUE tunes them."),
    ] = False,
    rules_file: RulesFile = None,
    alarms: Annotated[bool, typer.Option("--alarms", help="Print the alarms that the rules raise.")] = False,
    pfa: Pfa = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    flags: TaskFlags,
) -> None:
    """Run a model on files.

    Example: edgerad infer sea pier.sigmf-meta --pfa 0.001 --format jsonl
    """
    alarms_only, tracks = alarms and not tracks, tracks or alarms
    if tracks and everything:
        raise UsageError(
            f"--{'alarms' if alarms else 'tracks'} and --all print different records; choose one"
        )
    changes: dict[str, dict[str, Any]] = {"decision": {}, "tracker": {}}
    add_settings(changes, decision_options(pfa, settings))
    loaded, tracking = load_model(model, **changes["decision"]).with_input_options(changes["tracker"])
    if tracking and not tracks:
        raise UsageError("tracker options do nothing without --tracks; add it")
    workers = Workers(jobs, scheduler)
    task = flags.checked_task(loaded.task)
    read_options, tracker = flags.options(task, "read"), tracking if tracks else None
    sink, failures = plugins().create("sink", output_format, {}), Failures()
    with closing(Rules(rule_tables(rules_file))) as rules:
        if alarms and not any("alarm" in rule.gives for rule in rules.rules):
            raise UsageError("--alarms needs a rule that raises some; give --rules a file with a zone")
        options = flags.options(task, "infer")
        inference = Inference(loaded, read_options, workers, everything, tracker, options, rules)
        results = inference.records(inputs)
        sink.open()
        with closing(sink):
            for records in failures.sifted(results):
                if records.kind == "alarm" or not alarms_only:
                    sink.write(records)
    failures.exit()

"""`edgerad run`."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from edgerad.core.cli.common import Everything, Pfa, RulesFile, Settings, add_settings
from edgerad.core.errors import UsageError, log, naming
from edgerad.core.pipeline.rules import rule_tables
from edgerad.core.roles.reader import RADAR_HELP
from edgerad.core.sinks import parse_sink
from edgerad.core.sinks.status import countings
from edgerad.core.support.options import parse_settings

Source = Annotated[
    str | None,
    typer.Option(
        metavar="SCHEME://ADDRESS",
        help="The live input: - for standard input, or folder://PATH. [default: udp://127.0.0.1:4991]",
    ),
]
RadarFile = Annotated[Path | None, typer.Option("--radar", metavar="FILE", help=RADAR_HELP)]
Control = Annotated[
    str | None, typer.Option(metavar="PATH", help="The socket at which `run` takes commands.")
]
_POLL_S = 0.1


def run(
    model: Annotated[
        str | None,
        typer.Argument(metavar="MODEL", help="A model file, or a bundled one such as sea or ships."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="A file of settings, which the flags override.")
    ] = None,
    source: Source = None,
    radar: RadarFile = None,
    output_format: Annotated[
        Literal["table", "jsonl", "csv", "geojson", "none"] | None,
        typer.Option("--format", help="How records are printed. [default: table, unless there are sinks]"),
    ] = None,
    everything: Everything = False,
    records: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KINDS",
            help="The kinds of record to print: alarm, track, status or a task's own, such as window.",
        ),
    ] = None,
    sink: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=WHERE[,KEY=VALUE]", help="Send records there, as jsonl=FILE or mqtt=HOST."
        ),
    ] = None,
    rules_file: RulesFile = None,
    pfa: Pfa = None,
    settings: Settings = None,
    clips: Annotated[str | None, typer.Option(metavar="FOLDER", help="Keep a clip of each alarm.")] = None,
    view: Annotated[bool, typer.Option("--view", help="Serve the live view at 127.0.0.1:8991.")] = False,
    view_at: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve the view at this address.")
    ] = None,
    control: Control = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="This unit's name, for records, topics and metrics.")
    ] = None,
) -> None:
    """Run a model on a live stream, until SIGTERM or Ctrl-C.

    Example: edgerad run sea --source udp://127.0.0.1:4991 --format jsonl --records track
    """
    from edgerad.core.live.runtime import Runtime
    from edgerad.core.live.service import background_log, prompt_exit, stop_signals
    from edgerad.core.live.settings import RunSettings

    if config is None and model is not None and model.endswith(".toml"):
        config, model = Path(model), None
    if model is None and config is None:
        raise UsageError("there is no model to run; give MODEL or --config FILE.toml")
    given: dict[str, Any] = {"model": model, "source": source, "pfa": pfa, "control": control, "unit": unit}
    given["radar"] = radar and str(radar)
    given["rules"] = rules_file and rule_tables(rules_file)
    given["view"] = view_at or view or None
    given["sinks"] = [*map(parse_sink, sink or [])]
    changes = {key: value for key, value in given.items() if value is not None}
    changes |= {"decision": {}, "tracker": {}, "clips": {"folder": clips} if clips else {}}
    plain = [declared.name for declared in RunSettings.declared_options()]
    add_settings(changes, parse_settings(settings or []), plain)
    chosen = RunSettings.from_options(changes) if config is None else RunSettings.from_file(config, changes)
    if output_format != "none" and (output_format or everything or records or not chosen.sinks):
        kinds = {"records": ",".join(records)} if records else {}
        chosen.sinks.append({"name": output_format or "table", "all": everything, **kinds})
    with stop_signals() as caught, prompt_exit(), background_log():
        with naming(config) if config else nullcontext(), Runtime(chosen) as runtime:
            while not caught and runtime.wait(_POLL_S):
                pass
        totals = [name for counting in countings() for name in counting.totals]
        log.info("stopped: %s", counted(runtime.status(), *totals, "tracks", "alarms", "clips"))


def counted(counts: Mapping[str, Any], *first: str) -> str:
    """The counts named, and those of any trouble, leaving out the zeros."""
    trouble = [counting.lost for counting in countings()]
    trouble += ("malformed", "shed_blocks", "refused_frames", "dropped_records")
    named = [f"{name.replace('_', ' ')} {counts[name]:,}" for name in (*first, *trouble) if counts.get(name)]
    return ", ".join(named) or "no frame arrived"

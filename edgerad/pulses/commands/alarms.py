"""`edgerad alarms`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.core import InputError, Records, log, plugins
from edgerad.core.cli import Failures, Format


def alarms(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="The folder of clips. [default: where `run` keeps its state]"),
    ] = None,
    output_format: Format = "table",
) -> None:
    """List the alarms that `edgerad run` has kept, oldest first, each with its picture and its clip.

    Example: edgerad alarms clips
    """
    from edgerad.core.live import usual_state_folder
    from edgerad.pulses.live.alarms import ENDING, read_alarms

    folder, failures = folder or usual_state_folder(), Failures()
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; name the one that `run` had for its clips")
    found = [*failures.sifted(read_alarms(sorted(folder.rglob(f"*{ENDING}"), key=lambda path: path.name)))]
    rows = [*map(_summary, found)] if output_format == "table" else found
    names = dict.fromkeys(name for row in rows for name in row)
    records = Records.from_dicts("alarm", [names | row for row in rows])
    plugins().create("sink", output_format, {}).write(records)
    if not found:
        log.info("%s holds no alarm", folder)
    failures.exit()


def _summary(alarm: dict[str, Any]) -> dict[str, Any]:
    moment = alarm.get("utc_s") and f"{datetime.fromtimestamp(alarm['utc_s'], UTC):%Y-%m-%d %H:%M:%S}"
    lasted_s = alarm.get("cleared_s") and round(alarm["cleared_s"] - alarm["time_s"])
    shown = {name: alarm.get(name) for name in ("zone", "track", "range_m", "range_rate_m_s")}
    files = {name: alarm[name] for name in ("picture", "clip")}
    return {"raised_utc": moment, **shown, "lasted_s": lasted_s, **files}

"""`edgerad record`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from edgerad.core.cli.run import RadarFile, Source, counted
from edgerad.core.errors import log


def record(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the recordings go.")],
    source: Source = None,
    radar: RadarFile = None,
    seconds: Annotated[float | None, typer.Option(min=0.001, help="Stop after this much stream.")] = None,
    quota_mb: Annotated[
        int, typer.Option(min=1, metavar="MB", help="Stop when the folder holds this much.")
    ] = 2000,
) -> None:
    """Record a live stream. It needs no model, and never deletes a file.

    Example: edgerad record pier --source udp://127.0.0.1:4991 --seconds 600
    """
    from edgerad.core.live.recorder import Recorder
    from edgerad.core.live.service import stop_signals
    from edgerad.core.roles.source import DEFAULT_SOURCE

    recorder = Recorder(folder, quota_mb, seconds or math.inf)
    with stop_signals() as caught:
        counts = recorder.run(source or DEFAULT_SOURCE, lambda: caught, radar)
    first, *others = recorder.paths
    log.info("wrote %s%s (%s)", first, f" and {len(others)} more" * bool(others), counted(counts, "packets"))

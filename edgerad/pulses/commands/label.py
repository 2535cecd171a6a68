"""`edgerad label`."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.core import UsageError, with_flags
from edgerad.core.cli import table
from edgerad.pulses.captures.finding import open_capture, open_raw_file
from edgerad.pulses.captures.labels import Label, relabel
from edgerad.pulses.commands.inspection import label_rows
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.raw.labels import relabel_raw
from edgerad.shared.read_options import ReadOptions

Start = Annotated[
    float | None,
    typer.Option("--from", metavar="SECONDS", help="Start at this time, as `time_s` in records."),
]
Stop = Annotated[
    float | None, typer.Option("--to", metavar="SECONDS", help="Stop at this time. [default: the end]")
]


def _cells(description: str) -> Any:
    return typer.Option(metavar="CELLS", help=description)


@with_flags("read_options", ReadOptions, "sea")
def label(
    path: Annotated[Path, typer.Argument(metavar="CAPTURE", help="A SigMF capture; any format, to list.")],
    target: Annotated[list[str] | None, _cells("Cells that hold a target, from 0: 6, 5-8 or 5,7.")] = None,
    affected: Annotated[list[str] | None, _cells("Cells that a target spills into: neither class.")] = None,
    remove: Annotated[list[str] | None, _cells("Cells to make clutter again, or 'all'.")] = None,
    start_s: Start = None,
    stop_s: Stop = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Mark or remove targets in a capture, for training, and list its labels.

    Example: edgerad label pier.sigmf-meta --target 6 --affected 5-8 --from 10 --to 42.5
    """
    capture = open_capture(path, read_options)
    # In this order a target wins over the spill round it.
    given: dict[Label | None, list[str] | None] = {None: remove, "affected": affected, "target": target}
    if changes := [(name, run) for name, texts in given.items() for run in parse_cells(texts, capture)]:
        pulses = pulses_between(capture, start_s, stop_s)
        if raw := open_raw_file(path, read_options):
            relabel_raw(path, capture, raw.timeline, changes, pulses)
        else:
            relabel(path, capture, changes, pulses)
        capture = open_capture(path, read_options)
    elif start_s is not None or stop_s is not None:
        raise UsageError("--from and --to name no cells; add --target, --affected or --remove")
    print("\n".join(table(label_rows(capture))) or "no labels: all of it counts as clutter")


def parse_cells(texts: list[str] | None, capture: Capture) -> list[range]:
    runs = []
    for part in (part.strip() for text in texts or [] for part in text.split(",")):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        run = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not (run or part == "all"):
            raise UsageError(f"{part!r} names no cells; give numbers such as 6, 5-8 or 5,7")
        runs.append(run or range(capture.cell_count))
    return runs


def pulses_between(capture: Capture, start_s: float | None, stop_s: float | None) -> range:
    given = [time_s for time_s in (start_s, stop_s) if time_s is not None]
    if not all(0 <= time_s < math.inf for time_s in given) or given != sorted(set(given)):
        raise UsageError("--from and --to are seconds from 0; give a start that is before the end")
    first, stop = (
        default if time_s is None else round(min(time_s * capture.radar.pulses_per_s, capture.stop_pulse))
        for time_s, default in ((start_s, 0), (stop_s, capture.stop_pulse))
    )
    return range(first, stop)

"""`edgerad sim raw`."""

import logging
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edgerad import UsageError, naming
from edgerad_sim.commands import ENDLESS_S, check_destination, shown
from edgerad_sim.link import Link, with_link

log = logging.getLogger("edgerad")


@with_link
def raw(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="FRONT-END", help="fmcw, fmcw-real, chirp, code, sdr, ti, ti-four-lane or infineon."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FOLDER", help="Write the samples and their description."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Send in real time, to what --source would name.")
    ] = None,
    condition: Annotated[str, typer.Option(metavar="NAME", help="The sea, as for `sim sea`.")] = "moderate",
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="CELL[,DB[,M/S[,FROM[,TO]]]]", help="A target, as for `sim sea`."),
    ] = None,
    clutter_only: Annotated[bool, typer.Option("--clutter-only", help="No targets.")] = False,
    seconds: Annotated[
        float | None,
        typer.Option(min=0.1, max=ENDLESS_S, help="How long: by default 20, or endless with --to."),
    ] = None,
    cells: Annotated[int | None, typer.Option(help="The range cells that hold sea.")] = None,
    *,
    link: Link,
) -> None:
    """Simulate a front-end's raw samples, for --radar.

    Example: edgerad sim raw ti -o harbour --seconds 10
    """
    from edgerad_sim.raw.kinds import named_front_end
    from edgerad_sim.raw.wire import send_raw

    check_destination(output, to, link)
    if target and clutter_only:
        raise UsageError("--clutter-only allows no --target; choose one")
    changes = {} if cells is None else {"cells": cells}
    front_end = named_front_end(kind, condition, [] if clutter_only else target, link.seed, **changes)
    if output is None:
        watch = partial(shown, to=to, seconds=seconds)
        count = send_raw(front_end, seconds or ENDLESS_S, str(to), link, watch)
        log.info("sent %d packets to %s", count, to)
        return
    with naming(output):
        output.mkdir(parents=True, exist_ok=True)
        if any(output.iterdir()):
            raise UsageError("it is not empty; name a new folder")
        samples = front_end.write(output, seconds or 20)
        log.info("wrote %s, for --radar %s", samples, front_end.describe(output))

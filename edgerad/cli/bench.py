"""`edgerad bench`."""

import inspect
from typing import Annotated

import typer

from edgerad.cli.common import Format, ModelName, print_tables
from edgerad.cli.run import RadarFile
from edgerad.data.pulses import MAX_CELLS
from edgerad.errors import UsageError
from edgerad.model.loading import load_model


def bench(
    model: ModelName = "sea",
    cells: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_CELLS, metavar="N", help="Time only a stream of N range cells."),
    ] = None,
    prf: Annotated[
        float | None,
        typer.Option(min=1, max=1e6, metavar="HZ", help="The stream's PRF. [default: the model's]"),
    ] = None,
    side: Annotated[
        int | None,
        typer.Option(
            min=16,
            max=4096,
            metavar="PIXELS",
            help="The side of a SAR chip, or of a scene's tiles. [default: 128, 1536]",
        ),
    ] = None,
    radar: RadarFile = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=600, help="How long each trial lasts.")] = 2.0,
    output_format: Format = "table",
) -> None:
    """Say how many range cells, SAR chips or pixels of a scene this machine keeps up with. Needs no data.

    Example: edgerad bench sea --prf 2000
    """
    loaded = load_model(model)
    capacity = loaded.job.part("capacity")
    given = {
        name: value
        for name, value in {"cells": cells, "prf": prf, "side": side, "radar": radar}.items()
        if value
    }
    for name in given.keys() - inspect.signature(capacity).parameters.keys():
        raise UsageError(f"{model} takes {loaded.job.takes}, which have no --{name}; leave it out")
    print_tables(capacity(loaded, seconds, **given), output_format)

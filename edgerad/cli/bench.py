"""`edgerad bench`."""

from typing import Annotated

import typer

from edgerad.cli.common import Format, ModelName, print_tables
from edgerad.data.pulses import MAX_CELLS
from edgerad.errors import UsageError
from edgerad.model.loading import load_model


def bench(
    model: ModelName = "sea",
    cells: Annotated[
        int | None, typer.Option(min=1, max=MAX_CELLS, metavar="N", help="Time this size of stream alone.")
    ] = None,
    prf: Annotated[
        float | None,
        typer.Option(min=1, max=1e6, metavar="HZ", help="The stream's PRF. [default: the model's]"),
    ] = None,
    side: Annotated[
        int | None, typer.Option(min=16, max=1024, metavar="PIXELS", help="A SAR chip's side. [default: 128]")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=600, help="The length of each trial.")] = 2.0,
    output_format: Format = "table",
) -> None:
    """Say how many range cells, or SAR chips a second, this machine keeps up with. Needs no data.

    Example: edgerad bench sea --prf 2000
    """
    from edgerad.deploy.capacity import sar_capacity, sea_capacity

    loaded = load_model(model)
    if side if loaded.task == "sea" else cells or prf:
        raise UsageError(f"{model} is a {loaded.task} model; --cells and --prf are for sea, --side for sar")
    if loaded.task == "sea":
        print_tables(sea_capacity(loaded, prf or loaded.prf_hz, seconds, cells), output_format)
    else:
        print_tables(sar_capacity(loaded, side or 128, seconds), output_format)

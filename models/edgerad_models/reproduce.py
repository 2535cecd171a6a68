"""`edgerad reproduce`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from edgerad import EdgeradError, ReadOptions, Workers, with_read_options


@with_read_options
def reproduce(
    paper: Annotated[Literal["sea", "sar"], typer.Argument(help="Which paper.")],
    folder: Annotated[Path, typer.Argument(help="The IPIX records, or the MSTAR Phoenix files.")],
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Spread the work over processes.")] = 1,
    *,
    read_options: ReadOptions,
) -> None:
    """Run a paper's experiments on its original files.

    Example: edgerad reproduce sea ipix/ --polarisation HH
    """
    from edgerad_models.papers import sar_tables, sea_tables

    workers, status = Workers(jobs), 0
    results = sea_tables(folder, read_options, workers) if paper == "sea" else sar_tables(folder, workers)
    for result in results:
        if isinstance(result, EdgeradError):
            logging.getLogger("edgerad").error("%s", result)
            status = 1
        else:
            print(result.text(), flush=True)
    raise typer.Exit(status)

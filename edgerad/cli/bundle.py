"""`edgerad bundle`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from edgerad.cli.common import ModelName, log
from edgerad.model.loading import load_model


def bundle(
    model: ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder to fill.")],
    python: Annotated[str, typer.Option(metavar="3.N", help="The board's Python version.")] = "3.11",
    machine: Annotated[Literal["aarch64", "x86_64"], typer.Option(help="Its processor.")] = "aarch64",
    extra: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add an extra, such as mqtt.")
    ] = None,
    projects: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="PATH", help="Add a plugin, or edgerad itself, from a folder or wheel."
        ),
    ] = None,
) -> None:
    """Gather the wheels, a model, a systemd unit and an installer for a board with no network.

    Example: edgerad bundle pier.onnx -o pier-board --extra mqtt
    """
    from edgerad.deploy.bundle import Board, write_bundle

    write_bundle(load_model(model), output, Board(machine, python), extra or [], projects or [])
    size_mb = sum(path.stat().st_size for path in output.rglob("*")) / 1e6
    log.info("wrote %s (%.0f MB); copy it to the board and run `sudo sh install.sh` in it", output, size_mb)

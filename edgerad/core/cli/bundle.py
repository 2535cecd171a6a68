"""`edgerad bundle`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from edgerad.core.cli.common import ModelName
from edgerad.core.cli.run import RadarFile
from edgerad.core.errors import log
from edgerad.core.model.loading import load_model

DEBIAN_PYTHONS = "3.11", "3.13"  # of Debian 12 and 13, and so of Raspberry Pi OS


def bundle(
    model: ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder to fill.")],
    python: Annotated[
        list[str] | None,
        typer.Option(metavar="3.N", help="A board's Python version. Repeatable; by default 3.11 and 3.13."),
    ] = None,
    machine: Annotated[Literal["aarch64", "x86_64"], typer.Option(help="The board's processor.")] = "aarch64",
    extra: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add an extra, such as notify or mqtt.")
    ] = None,
    projects: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="PATH", help="Add a plugin, or edgerad itself, from a folder or wheel."
        ),
    ] = None,
    radar: RadarFile = None,
) -> None:
    """Gather the wheels, a model, a systemd unit and an installer for a board with no network.

    Example: edgerad bundle pier.onnx -o pier-board --extra mqtt
    """
    from edgerad.core.deploy.bundle import write_bundle
    from edgerad.core.deploy.wheels import Board

    boards = [Board(machine, version) for version in dict.fromkeys(python or DEBIAN_PYTHONS)]
    write_bundle(load_model(model), output, boards, extra or [], projects or [], radar)
    size_mb = sum(path.stat().st_size for path in output.rglob("*")) / 1e6
    log.info("wrote %s (%.0f MB); copy it to the board and run `sudo sh install.sh` in it", output, size_mb)

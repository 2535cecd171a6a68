"""A simulated radar front-end for edgerad: seeded seas, SAR chips and scenes, on disk or on the wire."""

from typing import TYPE_CHECKING

from edgerad import hookimpl

if TYPE_CHECKING:
    import typer


@hookimpl
def register_commands(app: "typer.Typer") -> None:
    from edgerad_sim.commands import demo, sim

    app.command()(demo)
    app.add_typer(sim, name="sim")

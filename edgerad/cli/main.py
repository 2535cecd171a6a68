"""The `edgerad` command: its subcommands, its messages and its exit status."""

import logging
import sys
from typing import Annotated

import typer

from edgerad.cli.bench import bench
from edgerad.cli.bundle import bundle
from edgerad.cli.common import log
from edgerad.cli.compare import compare
from edgerad.cli.convert import convert
from edgerad.cli.evaluate import evaluate
from edgerad.cli.infer import infer
from edgerad.cli.inspect import inspect
from edgerad.cli.label import label
from edgerad.cli.plugins import list_plugins
from edgerad.cli.record import record
from edgerad.cli.run import run
from edgerad.cli.swap import swap
from edgerad.cli.train import train
from edgerad.errors import EdgeradError, UsageError
from edgerad.registry import plugins
from edgerad.sinks.text import printable


class OneLine(logging.Handler):
    """Writes each message as one line, to whatever standard error is at that moment."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"edgerad: {printable(record.getMessage())}", file=sys.stderr)


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_overview)
    app.command()(train)
    app.command()(infer)
    app.command()(run)
    app.command()(swap)
    app.command()(record)
    app.command("eval")(evaluate)
    app.command()(compare)
    app.command()(inspect)
    app.command()(convert)
    app.command()(label)
    app.command()(bench)
    app.command()(bundle)
    app.command("plugins")(list_plugins)
    plugins().add_commands(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    log.handlers = [OneLine()]
    log.setLevel(logging.INFO)
    try:
        build_app()(arguments, prog_name="edgerad")
    except (EdgeradError, OSError) as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("edgerad", version("edgerad"))
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find small targets in sea clutter, and recognise SAR chips.

    Example: edgerad demo
    """

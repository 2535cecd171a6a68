"""The `edgerad` command: its subcommands, its messages and its exit status."""

import atexit
import errno
import gc
import io
import logging
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from edgerad.core.cli.task_flags import GroupedHelp
from edgerad.core.errors import EdgeradError, UsageError, log
from edgerad.core.registry import plugins
from edgerad.core.support.text import printable
from edgerad.core.support.workers import keep_freed_memory

# Each command's module and function, in the order of --help.
COMMANDS = {
    "train": ("train", "train"),
    "infer": ("infer", "infer"),
    "eval": ("evaluate", "evaluate"),
    "compare": ("compare", "compare"),
    "run": ("run", "run"),
    "status": ("status", "status"),
    "swap": ("status", "swap"),
    "rollback": ("status", "rollback"),
    "record": ("record", "record"),
    "inspect": ("inspect", "inspect"),
    "bench": ("bench", "bench"),
    "bundle": ("bundle", "bundle"),
    "plugins": ("plugins", "list_plugins"),
}


class OneLine(logging.Handler):
    """Writes each message as one line, to whatever standard error is at that moment."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"edgerad: {printable(record.getMessage())}", file=sys.stderr)


def build_app(only: str = "") -> typer.Typer:
    """Every command or, if `only` names one, as few others as may be, so that it starts sooner."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_overview)
    if only not in COMMANDS:
        plugins().add_commands(app)
    others = [each.name or getattr(each.callback, "__name__", "") for each in app.registered_commands]
    if only in (*others, *(group.name for group in app.registered_groups)):
        return app
    plugin_commands, app.registered_commands = app.registered_commands, []
    for name in [only] if only in COMMANDS else COMMANDS:
        module, function = COMMANDS[name]
        app.command(name, cls=GroupedHelp)(getattr(import_module(f"edgerad.core.cli.{module}"), function))
    app.registered_commands += plugin_commands
    return app


def main(arguments: list[str] | None = None) -> None:
    log.handlers = [OneLine()]
    log.setLevel(logging.INFO)
    atexit.register(gc.freeze)  # spares the interpreter a last search of everything that was imported
    gc.set_threshold(20_000)  # and spares it many searches while the rest is imported
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")  # for labels that the terminal cannot show
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    words = sys.argv[1:] if arguments is None else arguments
    try:
        build_app(*words[:1])(words, prog_name="edgerad")
    except EdgeradError as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        full = error.errno == errno.ENOSPC
        log.error("%s", "the output's disk is full; free some space or write elsewhere" if full else error)
        sys.exit(1)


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
    """Train radar models, and run them on files or on a live stream.

    Example: edgerad demo
    """

"""`edgerad status` and `edgerad rollback`, which speak to a running `edgerad run`."""

import json
from typing import Annotated, Literal

import typer

from edgerad.core.cli.common import log
from edgerad.core.cli.run import Control
from edgerad.core.support.text import printable, shown


def status(
    control: Control = None,
    output_format: Annotated[
        Literal["table", "jsonl"], typer.Option("--format", help="How the status is printed.")
    ] = "table",
) -> None:
    """Print the status of a running `edgerad run`. The exit status is 0 only while its state is ok.

    Example: edgerad status --format jsonl
    """
    from edgerad.core.live.control import request

    found = request(control, "status")
    lines = (f"{name:16} {printable(shown(value))}" for name, value in found.items() if value)
    print(json.dumps(found) if output_format == "jsonl" else "\n".join(lines))
    raise typer.Exit(int(found["state"] != "ok"))


def rollback(control: Control = None) -> None:
    """Return a running `edgerad run` to the model before, and keep to that until the file is replaced.

    Example: edgerad rollback
    """
    from edgerad.core.live.control import request

    log.info("the model is now %s", request(control, "rollback")["model"])

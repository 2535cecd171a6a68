"""`edgerad status`, `swap` and `rollback`, which speak to a running `edgerad run`."""

import json
from typing import Annotated, Literal

import typer

from edgerad.core.cli.common import ModelName, Pfa, Settings, decision_options
from edgerad.core.cli.run import Control
from edgerad.core.errors import log, naming
from edgerad.core.model import modelfile
from edgerad.core.model.loading import model_path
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


def swap(model: ModelName, control: Control = None, pfa: Pfa = None, settings: Settings = None) -> None:
    """Change the model of a running `edgerad run`, without losing a window.

    The change lasts until `run` ends. To keep it, replace the file that `run` was started with instead.

    Example: edgerad swap pier.onnx --pfa 0.001
    """
    from edgerad.core.live.control import request

    with naming(model):
        content = modelfile.read_bytes(model_path(model))
    reply = request(control, "swap", content, name=model, options=decision_options(pfa, settings))
    log.info("the model is now %s", reply["model"])
